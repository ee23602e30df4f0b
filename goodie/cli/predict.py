"""`goodie predict`"""

import os
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import click

from goodie.cli import options
from goodie.errors import UserError, choose


@click.command()
@click.option("--nodes", type=options.FILE, required=True, help="A row for each node.")
@click.option("--edges", type=options.FILE, required=True, help="A row for each edge.")
@click.option("--label", required=True, help="The column of classes. An empty cell is predicted.")
@click.option("--out", type=options.NEW_FILE, required=True, help="A .csv, .tsv or .parquet file.")
@click.option("--id", help="The column of ids. Default: id, else the first.")
@click.option("--ignore", multiple=True, metavar="COLUMN", help="Leave a column out.")
@click.option("--method", default="auto", help="auto (the default), goodie, lp, fp or our quilt.")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True)
@options.device
def predict(out: Path, method: str, seed: int, device: str, **tables: Any) -> None:
    """Predict the missing labels of a graph, given as two CSV, TSV or Parquet tables."""
    method = choose("method", method, ("auto", "goodie", "lp", "fp", "quilt"))
    _check_output(out, tables["nodes"], tables["edges"])
    from goodie.tables.graph import Tables, read_graph

    own = read_graph(Tables(**tables))
    click.echo("\n".join(own.notes))
    if own.graph.labels.min() >= 0:
        click.echo("Note: no label is empty, so there is nothing to predict.")

    from goodie.api.fitting import fit
    from goodie.api.predictions import write_predictions
    from goodie.cli.progress import training_status

    graph = own.graph
    data = SimpleNamespace(x=graph.features.toarray(), y=graph.labels, edge_index=graph.edges)
    with training_status() as on_start:
        result = fit(data, method, seed=seed, device=device, on_start=on_start)

    click.echo(f"\nAccuracy on {result.held_out:,} held-out labels:")
    for name, accuracy in result.held_out_accuracy.items():
        click.echo(f"  {name:<7}{accuracy:5.1f}%" + "  (used)" * (name == result.method))
    if method == "auto" and "fp" not in result.held_out_accuracy:
        click.echo("  fp is left out, as it needs features.")
    click.echo(_final_fit(result.settings, result.weights))
    notes = write_predictions(out, own, result.probabilities.numpy())
    click.echo("\n".join([*notes, f"Wrote {len(own.ids):,} rows to {out}."]))


def _final_fit(settings: dict[str, Any], weights: dict[str, float]) -> str:
    if weights:
        heaviest = sorted(weights, key=lambda expert: -abs(weights[expert]))[:4]
        listed = ", ".join(f"{expert} {weights[expert]:z.2f}" for expert in heaviest)
        return f"Quilt is this project's method, not the paper's. Its largest weights: {listed}."
    shown = {key: settings.get(key) for key in ("alpha", "contrast", "max_epochs")}
    chosen = ", ".join(f"{key} {value}" for key, value in shown.items() if value is not None)
    return f"The final fit used all labels, with {chosen}."


def _check_output(out: Path, *inputs: Path) -> None:
    """Before the training, so that none of it is wasted."""
    if out.exists() and any(out.samefile(file) for file in inputs):
        raise UserError(f"--out {out} is one of the inputs. Name a new file.")
    if out.exists() and not out.is_file():
        raise UserError(f"--out {out} is not an ordinary file.")
    if out.suffix.lower() not in ("", ".csv", ".tsv", ".txt", ".gz", ".parquet", ".pq"):
        raise UserError(f"--out {out}: write a .csv, .tsv or .parquet file.")
    folder = next(parent for parent in out.resolve().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise UserError(f"--out {out}: {folder} is not a folder that can be written to.")
