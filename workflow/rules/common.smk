# The plan, and what every rule shares.

import shlex
import sys

from snakemake.settings.types import DeploymentMethod

from goodie import allocator
from goodie.analysis.catalog import by_notebook
from goodie.errors import UserError
from goodie.paths import NOTEBOOKS, PACKAGE, ROOT
from goodie.study.folder import STAMP
from goodie.study.launch import plan_for_snakemake

try:
    plan = plan_for_snakemake(config, dry_run=workflow.output_settings.dryrun)
except UserError as error:
    print(f"Error: {error}", file=sys.stderr)
    sys.exit(2)

ENVIRONMENT = str(ROOT / "envs" / "environment.yaml")
IMAGE = config.get("container", str(ROOT / "goodie.sif"))
DEPLOYMENT = workflow.deployment_settings.deployment_method
DRAWING_CODE = sorted(str(file) for file in (PACKAGE / "analysis").glob("*.*"))


# Snakemake refuses an image's path that has a space, even when no job runs in the image.
container: IMAGE if DeploymentMethod.APPTAINER in DEPLOYMENT else None


wildcard_constraints:
    name="[^/]+",


def receipts(stage, names):
    return [f"{plan.steps}/{stage}/{name}" for name in names]


def receipt(stage):
    return receipts(stage, ["{name}"])[0]


def step(_):
    """The command that does a stage: under conda or Apptainer with their Python, else with ours."""
    python = "python" if DEPLOYMENT else sys.executable
    variables = {"PYTHONPATH": PACKAGE.parent} | allocator.GLIBC
    words = ["env", *(f"{name}={value}" for name, value in variables.items())]
    return shlex.join([*words, python, "-m", "goodie", "step", f"{plan.steps}/plan.pickle"])


def memory(jobs):
    return lambda wildcards, attempt: jobs[wildcards.name].megabytes(attempt)


def minutes(jobs):
    return lambda wildcards, attempt: jobs[wildcards.name].minutes(attempt)


def longest_first(wildcards):
    return round(plan.jobs[wildcards.name].seconds)


def embeddings_for(wildcards):
    needed = plan.jobs[wildcards.name].needs
    return receipts("embed", [name for name in needed if name in plan.embeddings])


def reported(output):
    """An output's files. The first goes into `snakemake --report`."""
    shown, *others = output.files
    caption = str(ROOT / "workflow" / "report" / "output.rst")
    labels = {"title": output.title}
    return [report(shown, caption=caption, category=output.kind.title(), labels=labels), *others]
