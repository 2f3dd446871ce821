"""`selfcond generate`."""
