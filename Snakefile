# prepare → embed → run → aggregate → notebooks → report
#
# snakemake --profile workflow/profiles/local --config study=quick data=DIR out=DIR

from snakemake.utils import min_version

min_version("9.27")


include: "workflow/rules/common.smk"


workdir: str(plan.folder)


report: "workflow/report/workflow.rst"


include: "workflow/rules/prepare.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/draw.smk"


rule all:
    default_target: True
    input:
        "report.html",
        receipts("audit", ["passed"] if plan.jobs else []),
