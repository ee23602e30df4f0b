# The workflow is in workflow/, where the Snakemake workflow catalog looks for it.


include: "workflow/Snakefile"


workflow.default_target = "all"  # an included file can't set it
