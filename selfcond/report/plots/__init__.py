"""Figures. matplotlib takes a second to import, so these are imported where they are drawn."""
