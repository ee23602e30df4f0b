"""The paper: its published numbers, its figures and tables, its claims and our verdicts."""
