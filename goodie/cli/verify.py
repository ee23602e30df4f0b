"""`goodie verify`"""

import random
from itertools import groupby
from pathlib import Path

import click

from goodie.cli import options
from goodie.errors import UserError, choose
from goodie.records.runs import read_runs
from goodie.study.cost import duration


@click.command()
@click.argument("runs", type=options.FILE)
@click.option(
    "--sample", type=click.IntRange(1), default=10, show_default=True, help="Records to check."
)
@click.option("--dataset", help="Sample from this dataset only.")
@click.option("--method", help="Sample from this method only.")
@click.option("--seed", type=int, help="Fixes the sample. Default: a random one.")
@options.data
@options.device
def verify(
    runs: Path, sample: int, seed: int | None, data: Path | None, device: str, **limits: str
) -> None:
    """Check stored records by training a random sample again.

    RUNS is a runs.csv. On the same hardware and libraries the metrics must be equal. Elsewhere
    accuracy may differ by 3 points, and AUC and AP by 0.03. A mismatch exits with 1.
    """
    import torch

    from goodie.study import verification
    from goodie.study.runner import Runner
    from goodie.training.device import pick_device

    records = read_runs(runs)
    for column, name in limits.items():
        if name:
            wanted = choose(column, name, sorted({record[column] for record in records}))
            records = [record for record in records if record[column] == wanted]
    known = list(filter(verification.is_built_in, records))
    if not known:
        raise UserError(f"{runs} has no such record of a built-in dataset and method.")
    if len(known) < len(records):
        click.echo(f"Left out: {len(records) - len(known)} records of users' datasets or methods.")
    place = pick_device(device)
    alike = [record for record in known if verification.is_repeatable(record, place.type)]
    if others := len(known) - len(alike):
        click.echo(
            f"Left out: {others:,} records from another kind of device, whose dropout differs."
        )
    if not alike:
        raise UserError(f"None can be repeated on {place}. Give --device {known[0]['device']}.")
    seed = random.randrange(10**6) if seed is None else seed
    drawn = random.Random(seed).sample(alike, min(sample, len(alike)))
    drawn.sort(key=lambda record: record["dataset"])
    seconds = duration(sum(record["cpu_seconds"] or 0 for record in drawn))
    click.echo(f"Retraining {len(drawn)} records (--seed {seed}). They first took {seconds}.")

    failed = 0
    for _, group in groupby(drawn, key=lambda record: record["dataset"]):
        trials = [(stored, verification.trial_of(stored)) for stored in group]
        runner = Runner(trials[0][1].dataset.load(data), place)
        for stored, trial in trials:
            torch.set_num_threads(stored["threads"] or 1)
            fresh, _ = runner.run(trial)
            exact = verification.same_rounding(stored, fresh, runner.graph.content)
            problems = verification.mismatches(stored, fresh, exact)
            failed += bool(problems)
            agreed = "equal" if exact else "within tolerance"
            outcome = f"MISMATCH, {'; '.join(problems)}" if problems else agreed
            click.echo(f"{trial}: {outcome} ({verification.comparison(stored, fresh)})")
            if problems and stored["hardware"] != fresh["hardware"]:
                click.echo(f"  It was trained on {stored['hardware']}, which may round otherwise.")
    click.echo(f"{len(drawn) - failed} of {len(drawn)} records agree.")
    raise SystemExit(int(bool(failed)))
