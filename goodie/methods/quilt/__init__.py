"""Quilt: this project's own method, and no part of the paper. docs/quilt.md has the maths."""
