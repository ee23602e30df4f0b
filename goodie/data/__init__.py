"""Graphs, their loaders, and the protocol's splits and masks."""
