"""Finished trials: their columns, `runs.csv` and the store."""
