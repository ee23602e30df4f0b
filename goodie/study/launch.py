"""The start of a run, shared by `goodie reproduce` and by plain `snakemake`."""

import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from goodie.files import write_text
from goodie.study import folder as study_folder
from goodie.study.cost import duration, trial_seconds
from goodie.study.plan import PLAN_VARIABLE, Plan, make_plan
from goodie.study.records import read_runs
from goodie.study.request import Request
from goodie.study.store import DamagedRecordError
from goodie.study.study import load_study


def begin(request: Request, dry_run: bool) -> tuple[Plan, int | None]:
    """The plan and, unless it is a dry run, the lock on a folder that is ready for it."""
    study = load_study(request.study, request.data)
    folder = request.out / study.name
    if dry_run or not folder.exists():  # a mistake is found before anything is written
        plan = make_plan(request, study, dry_run)
        if dry_run:
            return plan, None
    held = study_folder.lock(folder)
    plan = make_plan(request, study, dry_run)
    _clear_leftovers(folder)
    _update_store(plan)
    records = list(plan.inventory().done.values())
    runs = folder / "runs.csv"
    if not (
        runs.exists() and (folder / study_folder.STAMP).exists() and read_runs(runs) == records
    ):
        study_folder.mark_changed(folder)
    os.environ[PLAN_VARIABLE] = str(plan.save(plan.path))
    return plan, held


def plan_for_snakemake(config: Mapping[str, Any], dry_run: bool) -> Plan:
    """The plan of the run that started this process, or else a new one."""
    if saved := os.environ.get(PLAN_VARIABLE):
        return Plan.load(Path(saved))
    return begin(Request.of(config), dry_run)[0]


def _clear_leftovers(folder: Path) -> None:
    """Holding the lock proves that these belong to no live run. Outputs are never half written."""
    logs = (folder / "logs" / name for name in ("prepare", "embed", "run", "trials"))
    markers = (folder / ".snakemake" / name for name in ("locks", "incomplete"))
    for path in (*logs, *markers, *(plan.parent for plan in folder.glob("steps/*/plan.pickle"))):
        shutil.rmtree(path, ignore_errors=True)
    (folder / "logs" / "snakemake.log").unlink(missing_ok=True)
    for draft in folder.rglob(".draft-*"):
        draft.unlink()


def _update_store(plan: Plan) -> None:
    store = plan.store
    records, projections = study_folder.written(plan.folder)
    for record in records:
        with suppress(DamagedRecordError):
            if store.get(record["key"]) is None:
                store.put(record)
        if record["key"] in projections and not store.projection_path(record["key"]).exists():
            write_text(store.projection_path(record["key"]), projections[record["key"]])
    retired = {"damaged": plan.damaged, "stale": plan.stale if plan.request.retrain_stale else []}
    for reason, keys in retired.items():
        for key in keys:
            with suppress(FileNotFoundError):  # another study's run got there first
                store.set_aside(key, reason)


def describe(plan: Plan) -> list[str]:
    """What will run, for a person to read first."""
    trials, study = plan.selected, plan.study
    axes: dict[str, list[Any]] = {
        "datasets": [trial.dataset.name for trial in trials],
        "methods": [trial.method.name for trial in trials],
        "masks": [trial.mask for trial in trials],
        "missing rates": sorted(f"{t.missing_rate:.12g}" for t in trials if t.mask),
        "seeds": [str(trial.seed) for trial in trials],
    }
    lines = [f"Study {study.name}" + (f": {study.description}" if study.description else "")]
    for name, values in axes.items():
        if listed := ", ".join(filter(None, dict.fromkeys(values))):
            lines.append(f"  {name:<14} {listed}")
    for name, dataset in {trial.dataset.name: trial.dataset for trial in plan.pending}.items():
        lines += [f"  {name}: {note}" for note in dataset.notes]
    left = len(plan.pending)
    lines.append(f"{len(trials):,} trials: {len(trials) - left:,} done, {left:,} to train.")
    if left:
        seconds = sum(map(trial_seconds, plan.pending)) + sum(
            j.seconds for j in plan.embeddings.values()
        )
        jobs = len(plan.jobs) + len(plan.embeddings)
        lines.append(
            f"Training takes roughly {duration(seconds)} of one CPU core, in {jobs:,} jobs. "
            "Start-up and drawing come on top."
        )
    lines += [
        f"The record {plan.store.record_path(key)} is damaged and will be retrained."
        for key in plan.damaged
    ]
    if plan.stale and not plan.request.retrain_stale:
        lines.append(
            f"{len(plan.stale):,} records were made from other source code and are reused. "
            "--retrain-stale trains them again."
        )
    return lines
