"""What the Snakefile calls. It joins the study to the analysis."""
