# What every rule shares. Reading it changes no file.

import re
from pathlib import Path

from snakemake.settings.types import DeploymentMethod

from goodie import allocator
from goodie.analysis.outputs import by_notebook
from goodie.paths import NOTEBOOKS, PACKAGE, ROOT
from goodie.study.blocks import Block
from goodie.study.plan import Plan
from goodie.study.request import Request
from goodie.workflow.dag import Dag
from goodie.workflow.deployment import apptainer_flags
from goodie.workflow.run import Run, one_message, outputs

allocator.exit_quickly()

if Path("config/config.yaml").exists() and Path("workflow/Snakefile").exists():

    configfile: "config/config.yaml"


with one_message():
    plan = Plan(Request.of(config))
    dag, OUTPUTS = Dag(plan, workflow), outputs(plan.study)
    plan.arrived
hooks = Run(plan, dag.asked)

BLOCK = Block("{task}", "{dataset}", "{mask}", "{rate}", "{seeds}")
ENVIRONMENT = str(ROOT / "envs" / "environment.yaml")
DEPLOYMENT = workflow.deployment_settings.deployment_method
DRAWING_CODE = sorted(str(file) for file in (PACKAGE / "analysis").glob("*.*"))

if DeploymentMethod.APPTAINER in DEPLOYMENT and workflow.is_main_process:  # its jobs inherit them
    workflow.deployment_settings.apptainer_args += f" {apptainer_flags(plan)}"


# Snakemake refuses an image's path that has a space, even when no job runs in the image.
container: str(plan.request.container) if DeploymentMethod.APPTAINER in DEPLOYMENT else None


wildcard_constraints:
    dataset="|".join(map(re.escape, plan.datasets)),
    seeds=r"[\d,-]+",


def step(wildcards):
    return dag.command(bool(DEPLOYMENT))


def history(wildcards, output):
    """Snakemake deletes a job's log before each attempt. This one keeps them all."""
    name = Path(output[0]).relative_to(dag.folder.path).with_suffix(".all.log")
    return dag.path(f"logs/{name}")


def reported(output):
    """An output's files. The first goes into `snakemake --report`."""
    shown, *others = map(dag.path, output.files)
    caption = str(ROOT / "workflow" / "report" / "output.rst")
    labels = {"title": output.title}
    return [report(shown, caption=caption, category=output.kind.title(), labels=labels), *others]
