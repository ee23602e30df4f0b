"""Quilt for links."""
