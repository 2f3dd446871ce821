"""Score, detect, generate: what is done to one unit of work, wherever that runs."""
