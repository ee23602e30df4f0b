"""`goodie run`"""

import json
import statistics
from pathlib import Path

import click

from goodie.cli import options
from goodie.data.datasets import DATASETS
from goodie.data.masks import MASKS
from goodie.errors import UserError, choose
from goodie.methods import METHODS
from goodie.records.store import Store
from goodie.spec.budget import Budget
from goodie.spec.metrics import METRICS
from goodie.spec.task import TASKS
from goodie.spec.trial import make_trial, parse_rate, parse_seeds


@click.command()
@click.option("--dataset", required=True, help=", ".join(DATASETS))
@click.option("--method", required=True, help=", ".join(METHODS))
@click.option("--task", default="node", show_default=True, help=" or ".join(TASKS))
@click.option("--mask", default="uniform", show_default=True, help=", ".join(MASKS))
@click.option(
    "--missing-rate", default="0.9999", show_default=True, help="The share hidden, 0 to 1."
)
@click.option("--seeds", default="0-9", show_default=True, help="Which seeds: 3, 0-9 or 0-2,7.")
@click.option("--labels-per-class", default="default", help="Training labels in each class.")
@click.option(
    "--validation-size",
    default="all",
    help="Validation labels: a number, `train` for as many as training has, or `none` with "
    "--pool-labels.",
)
@click.option(
    "--pool-labels", is_flag=True, help="Join the training and validation labels into one set."
)
@click.option(
    "--set", "changes", multiple=True, metavar="KEY=VALUE", help="A method's setting, as alpha=0.9."
)
@options.data
@options.device
@click.option("--threads", type=click.IntRange(1), default=1, help="CPU threads. Studies use 1.")
@click.option("--json", "as_json", is_flag=True, help="Print one record a line and nothing else.")
@click.option(
    "--out", type=options.FOLDER, help="Also keep the records here, for studies to reuse."
)
def run(
    changes: tuple[str, ...],
    data: Path | None,
    threads: int,
    pool_labels: bool,
    as_json: bool,
    out: Path | None,
    **named: str,
) -> None:
    """Train one method on one dataset, once for each seed.

    docs/methods.md describes the methods, masks and settings.
    """
    if malformed := [change for change in changes if "=" not in change]:
        raise UserError(f"--set takes KEY=VALUE, such as alpha=0.9, and not '{malformed[0]}'.")
    dataset = DATASETS[choose("dataset", named["dataset"], DATASETS)]
    sizes = named["labels_per_class"], named["validation_size"]
    dataset = dataset.budgeted(Budget.parse(*sizes, pool_labels))
    method = METHODS[choose("method", named["method"], METHODS)]
    task, mask = choose("task", named["task"], TASKS), MASKS[choose("mask", named["mask"], MASKS)]
    rate, settings = parse_rate(named["missing_rate"]), dict(one.split("=", 1) for one in changes)
    seeds = parse_seeds(named["seeds"])
    trials = [make_trial(dataset, method, task, mask, rate, seed, settings) for seed in seeds]

    import torch

    from goodie.study.contents import Content, notes, seen_in
    from goodie.study.runner import Runner
    from goodie.training.device import pick_device

    torch.set_num_threads(threads)
    place, store = pick_device(named["device"]), Store(out) if out else None
    runner = Runner(dataset.load(data), place, store)
    for note in notes(dataset, Content(seen_in(runner.graph)), ()):
        click.echo(note, err=True)
    metric, digits = f"test_{trials[0].metric}", METRICS[trials[0].metric].digits
    name, values = metric.replace("_", " "), []
    for trial in trials:
        record, _ = runner.run(trial)
        values.append(record[metric])
        cost = f"{record['epochs']} epochs, {record['seconds']:.1f} s"
        line = f"{trial}: {name} {record[metric]:.{digits}f} ({cost})"
        click.echo(json.dumps(record) if as_json else line)
        if store:
            store.put(record)
    if not as_json and len(values) > 1:
        mean, spread = statistics.mean(values), statistics.pstdev(values)
        click.echo(f"{name} over {len(values)} seeds: {mean:.{digits}f} ± {spread:.{digits}f}")
