"""The method itself: scores, the passes that they ask for, and the loop that has an engine answer them."""
