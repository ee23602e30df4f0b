"""From records to tables, verdicts, figures and the report. Nothing here imports torch."""
