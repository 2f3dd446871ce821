"""`selfcond score`."""
