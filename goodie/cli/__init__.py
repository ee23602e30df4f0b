"""The `goodie` command."""
