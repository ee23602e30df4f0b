"""What a person reads before a run, and after one that left gaps."""

from collections.abc import Iterable
from pathlib import Path

from goodie.spec.settings import counted, spell
from goodie.spec.trial import Trial, spell_seeds
from goodie.study.blocks import members, on_disk
from goodie.study.cost import duration, embedding_seconds
from goodie.study.equivalents import distinct
from goodie.study.plan import Plan

FAILURES_SHOWN = 20


def describe(plan: Plan) -> str:
    trials, study, left = plan.selected, plan.study, plan.pending
    axes: dict[str, Iterable[str | None]] = {
        "datasets": (trial.dataset.name for trial in trials),
        "methods": (one.name for trial in trials for one in trial.listed),
        "masks": (trial.condition.mask for trial in trials),
        "missing rates": map(spell, sorted({t.missing_rate or 0.0 for t in trials if t.mask})),
        "seeds": [spell_seeds(trial.seed for trial in trials)],
    }
    axes["label budgets"] = [
        "; ".join(filter(None, dict.fromkeys(str(t.dataset.budget) for t in trials)))
    ]
    axes["candidates"] = _candidates(plan)
    lines = [f"Study {study.name}" + (f": {about}" if (about := study.file.description) else "")]
    for name, values in axes.items():
        if listed := ", ".join(filter(None, dict.fromkeys(values))):
            lines.append(f"  {name:<14} {listed}")
    for name in dict.fromkeys(trial.dataset.name for trial in left):
        lines += [f"  {name}: {note}" for note in plan.datasets[name].notes]
    lines += plan.notes
    count, left = len(plan.counted(trials)), plan.counted(left)
    lines.append(f"{count:,} trials: {count - len(left):,} done, {len(left):,} to train.")
    lines += _estimate(plan, left) if left else []
    for key in sorted(plan.damaged):
        lines.append(f"The record {plan.store.record_path(key)} is damaged and will be retrained.")
    if not plan.request.retrain_stale and (stale := sum(map(plan.is_stale, trials))):
        lines.append(
            f"{stale:,} records were made from other source code, which may give other numbers, "
            "and are reused. --retrain-stale trains them again."
        )
    return "\n".join(lines)


def _estimate(plan: Plan, left: list[Trial]) -> list[str]:
    walks = {(t.dataset.name, t.method.embedding, t.seed) for t in left if t.method.embedding}
    times = {trial: plan.seconds(trial) for trial in distinct(left)}
    seconds = sum(embedding_seconds(plan.datasets[name]) for name, *_ in walks)
    seconds += sum(filter(None, times.values()))
    jobs = counted(len(walks) + len(plan.blocks), "job")
    unknown = ", ".join(dict.fromkeys(t.method.name for t, time in times.items() if time is None))
    if unknown and not seconds:
        return [f"Training runs in {jobs}. There is no time estimate yet for {unknown}."]
    line = f"Training takes roughly {duration(seconds)} of one CPU core, in {jobs}."
    lines = [f"{line} Start-up and drawing add to that."]
    return (
        [*lines, f"The estimate leaves out {unknown}, which has not run here yet."]
        if unknown
        else lines
    )


def _candidates(plan: Plan) -> list[str]:
    """How many each method's search has, so that an uneven budget shows before the run."""
    counts = {
        one.name: len(trial.search.candidates)
        for trial in plan.declared.trials
        if trial.search
        for one in trial.listed
    }
    return [f"{name} {counts.get(name, 'none')}" for name in plan.study.about.methods if counts]


def failures(plan: Plan, asked: list[Trial]) -> str:
    """A line for each of these trials that has no record, with where to read why."""
    logs = on_disk(plan.folder.path / "logs" / "cells", ".all.log").items()
    jobs = {trial: log for block, log in logs for trial in members(plan.conditions, block)}
    lines, missing = [], plan.unfinished(asked)
    missing.sort(key=lambda trial: bool(trial.search))
    for trial in missing[:FAILURES_SHOWN]:
        log: Path | None = plan.folder.trial_log(trial)
        if trial.search:
            lines.append(f"{trial}: waits for the candidates of its search")
            continue
        if (
            not plan.folder.trial_log(trial).exists()
            or (plan.folder.live("running") / trial.identity).exists()
        ):
            log = jobs.get(trial)
        lines.append(f"{trial}: see {log}" if log else f"{trial}: never started")
    more = [f"… and {len(missing) - len(lines):,} more"] if len(missing) > len(lines) else []
    return (
        "\n  ".join([f"{len(missing):,} trials have no result:", *lines, *more]) if missing else ""
    )
