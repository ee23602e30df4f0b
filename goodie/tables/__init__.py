"""A user's files → typed columns → a graph with encoded features."""
