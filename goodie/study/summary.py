"""What a person reads before a run, and after one that left gaps."""

from collections.abc import Iterable

from goodie.spec.settings import spell
from goodie.spec.trial import Trial, spell_seeds
from goodie.study.blocks import members
from goodie.study.cost import duration, embedding_seconds, total_seconds
from goodie.study.plan import Plan

FAILURES_SHOWN = 20


def describe(plan: Plan) -> str:
    trials, study, left = plan.selected, plan.study, plan.pending
    axes: dict[str, Iterable[str | None]] = {
        "datasets": (trial.dataset.name for trial in trials),
        "methods": (one.name for trial in trials for one in trial.listed),
        "masks": (trial.cell.mask for trial in trials),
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
    count = len(trials)
    lines.append(f"{count:,} trials: {count - len(left):,} done, {len(left):,} to train.")
    if left:
        walks = {(t.dataset.name, t.method.embedding, t.seed) for t in left if t.method.embedding}
        seconds = sum(embedding_seconds(plan.datasets[name]) for name, *_ in walks)
        seconds += total_seconds(left)
        jobs = len(walks) + sum(bool(plan.unfinished(members(plan.cells, b))) for b in plan.blocks)
        lines.append(
            f"Training takes roughly {duration(seconds)} of one CPU "
            f"core, in {jobs:,} job{'s' * (jobs > 1)}. Start-up and drawing come on top."
        )
    for key in sorted(plan.damaged):
        lines.append(f"The record {plan.store.record_path(key)} is damaged and will be retrained.")
    if not plan.request.retrain_stale and (stale := sum(map(plan.is_stale, trials))):
        lines.append(
            f"{stale:,} records were made from other source code, which may give other numbers, "
            "and are reused. --retrain-stale trains them again."
        )
    return "\n".join(lines)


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
    jobs = {trial: block for block in plan.blocks for trial in members(plan.cells, block)}
    lines, missing = [], plan.unfinished(asked)
    missing.sort(key=lambda trial: bool(trial.search))
    for trial in missing[:FAILURES_SHOWN]:
        log = plan.folder.trial_log(trial)
        if trial.search:
            lines.append(f"{trial}: waits for the candidates of its search")
            continue
        if not log.exists() or (plan.folder.live("running") / trial.identity).exists():
            log = plan.folder.path / "logs" / "cells" / f"{jobs[trial]}.all.log"
        lines.append(f"{trial}: see {log}" if log.exists() else f"{trial}: never started")
    more = [f"… and {len(missing) - len(lines):,} more"] * (len(missing) > len(lines))
    return "\n  ".join([f"{len(missing):,} trials have no result:", *lines, *more]) * bool(missing)
