"""Finding, reading and checking the user's tables."""
