"""A user's files or frames → typed columns → a graph with encoded features, and back."""
