# What every rule shares. Reading it changes no file.

import json
import re
from pathlib import Path

from snakemake.settings.types import DeploymentMethod

from goodie.analysis.outputs import by_execution, by_series
from goodie.paths import NOTEBOOKS, PACKAGE, ROOT
from goodie.study.blocks import Block
from goodie.workflow.attach import attach

if Path("config/config.yaml").exists() and Path("workflow/Snakefile").exists():

    configfile: "config/config.yaml"


dag, OUTPUTS = attach(workflow, config)
plan, path = dag.plan, dag.path  # paths are in the study's folder

ENVIRONMENT = str(ROOT / "envs" / "environment.yaml")
DEPLOYMENT = workflow.deployment_settings.deployment_method
DRAWING_CODE = sorted(
    str(file) for layer in ("analysis", "paper") for file in (PACKAGE / layer).glob("*.*")
)


# Snakemake refuses an image's path that has a space, even when no job runs in the image.
container: str(plan.request.container) if DeploymentMethod.APPTAINER in DEPLOYMENT else None


wildcard_constraints:
    dataset="|".join(map(re.escape, plan.datasets)),
    seeds=r"[\d,+-]+",


def step(wildcards):
    return dag.command(bool(DEPLOYMENT))


def cards(file):
    """Each run tries its cards anew."""
    return [] if plan.request.device == "cpu" else dag.inputs(file, lambda wildcards: False)


def history(wildcards, output):
    """Snakemake deletes a job's log before each attempt. This one keeps them all."""
    name = Path(output[0]).relative_to(dag.folder.path).with_suffix(".all.log")
    return path(f"logs/{name}")


def reported(output):
    """An output's files. The first goes into `snakemake --report`."""
    shown, *others = map(path, output.files)
    caption = str(ROOT / "workflow" / "report" / "output.rst")
    labels = {"title": ": ".join(filter(None, [output.appendix, output.title]))}
    return [report(shown, caption=caption, category=output.kind.title(), labels=labels), *others]
