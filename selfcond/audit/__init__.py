"""A whole conference: from its reviews to a short list, and clearing up afterwards."""
