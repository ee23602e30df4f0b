"""The published rivals of GOODIE, and controls."""
