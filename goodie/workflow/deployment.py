"""What a job in a conda environment or an Apptainer image needs of the host."""

import os
import shlex
from pathlib import Path

from goodie.data.download import download_folder
from goodie.errors import UserError
from goodie.paths import PACKAGE, ROOT
from goodie.study.plan import Plan


def package_link(plan: Plan) -> Path:
    """Alone in its folder, so that jobs run the host's goodie with none of the host's libraries."""
    return plan.folder.live("python") / PACKAGE.name


def variables(plan: Plan) -> dict[str, object]:
    """Apptainer's home is the working folder, so the cache has to be named."""
    return {"PYTHONPATH": package_link(plan).parent, "GOODIE_CACHE": download_folder().absolute()}


def apptainer_flags(plan: Plan) -> str:
    """Snakemake mounts only the working folder, and passes no card in."""
    request, trials = plan.request, (*plan.study.trials, *plan.study.shown)
    files = {request.study, *(trial.method.file for trial in trials)}
    files |= {file for one in plan.datasets.values() for file in one.source.files(request.data)}
    folders = {request.out, request.data or download_folder().absolute(), PACKAGE, ROOT}
    # A dataset's file may be a link to elsewhere.
    folders |= {place.parent for file in files if file.exists() for place in (file, file.resolve())}
    words = ["--nv"] if request.device != "cpu" else []
    for folder in sorted(one for one in folders if folders.isdisjoint(one.parents)):
        quoted = str(folder).replace('"', '""')  # a line of CSV; --bind would split at , and :
        words += ["--mount", f'type=bind,"source={quoted}","destination={quoted}"']
    return shlex.join(words)


def lay_out(plan: Plan) -> None:
    """Apptainer refuses to mount a folder that is missing."""
    if os.pathsep in str(plan.folder.path):
        raise UserError(
            f"The colon in {plan.folder.path} would split a job's PYTHONPATH. Rename it."
        )
    if not plan.request.data:
        download_folder().mkdir(parents=True, exist_ok=True)
    (link := package_link(plan)).parent.mkdir(parents=True)
    link.symlink_to(PACKAGE)
