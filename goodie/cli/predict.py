"""`goodie predict`, `goodie impute` and `goodie link`"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from goodie.cli import options

_SHARED = (
    click.option(
        "--nodes",
        type=options.FILE,
        help="A row for each node. In a workbook, call its sheet nodes.",
    ),
    click.option(
        "--edges",
        type=options.FILE,
        help="A row for each edge. In a workbook, call its sheet edges.",
    ),
    click.option(
        "--graph", type=options.FILE, help="GraphML, GML or GEXF, in place of the two tables."
    ),
    click.option(
        "--out", type=options.NEW_FILE, required=True, help="A .csv, .tsv, .xlsx or .parquet file."
    ),
    click.option("--id", metavar="COLUMN", help="The column of node ids. Guessed if omitted."),
    click.option(
        "--ends",
        metavar="COLUMN,COLUMN",
        help="The two columns that name an edge's nodes. Guessed if omitted.",
    ),
    click.option("--weight", metavar="COLUMN", help="The column of edge weights."),
    click.option("--undirected", is_flag=True, help="Treat A to B and B to A as one edge."),
    click.option(
        "--edge-format",
        default="table",
        metavar="NAME",
        help="table (the default), adjacency-list, matrix or networkx.",
    ),
    click.option(
        "--unknown-ends",
        default="error",
        metavar="CHOICE",
        help="For an unknown id: error (the default), drop (the edge) or add (the node).",
    ),
    click.option("--ignore", multiple=True, metavar="COLUMN", help="Leave a column out."),
    click.option(
        "--categorical",
        multiple=True,
        metavar="COLUMN",
        help="Treat this column's numbers as categories.",
    ),
    click.option(
        "--missing",
        multiple=True,
        metavar="TEXT",
        help="Read this, such as -999, as a missing value.",
    ),
    click.option(
        "--encoding", metavar="NAME", help="The files' encoding, such as cp1252. Default: UTF-8."
    ),
    click.option(
        "--edges-encoding", metavar="NAME", help="The edge file's encoding, if it differs."
    ),
    click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True),
    options.device,
)


def _table_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_SHARED):
        command = option(command)
    return command


@click.command()
@_table_options
@click.option(
    "--label", required=True, metavar="COLUMN", help="The column whose empty cells are predicted."
)
@click.option("--numeric-label", is_flag=True, help="Predict a number, with a 90% interval.")
@click.option(
    "--method",
    default="auto",
    help="quilt, goodie, lp or fp. The default, auto, is quilt, or lp on a huge graph.",
)
@click.option("--metric", help="accuracy (the default), balanced-accuracy, macro-f1 or auc.")
@click.option("--probabilities", is_flag=True, help="Add a column p_CLASS for each class.")
@click.option("--report", type=options.NEW_FILE, help="Also write this .html page.")
def predict(out: Path, **given: Any) -> None:
    """Predict the missing labels of your graph's nodes."""
    from goodie.tables.writing import TABLES, check_output, write_table

    check_output("--out", out, TABLES, given["nodes"], given["edges"], given["graph"])
    from goodie.api import predicting
    from goodie.cli.progress import training_status

    with training_status() as on_start:
        table = predicting.predict(**given, on_note=print, on_start=on_start).table
    notes = write_table(out, table)
    report = f", and the report to {given['report']}" if given["report"] else ""
    click.echo("\n".join([*notes, f"Wrote {len(table):,} rows to {out}{report}."]))


@click.command()
@_table_options
@click.option("--column", multiple=True, metavar="NAME", help="Fill only this. Default: all.")
def impute(out: Path, column: tuple[str, ...], seed: int, device: str, **given: Any) -> None:
    """Fill the missing values in your graph's node table."""
    from goodie.tables.writing import TABLES, TYPED, check_output, write_table

    check_output("--out", out, TABLES, given["nodes"], given["edges"], given["graph"])
    from goodie.api.frames import tables_of
    from goodie.api.imputing import error_lines, fill_table
    from goodie.cli.progress import training_status

    with training_status() as on_start:
        done = fill_table(tables_of(given), column, seed, device, print, on_start)
    table = done.table(typed=out.suffix.lower() in TYPED)
    notes = write_table(out, table, done.own.sheet.separator, done.own.sheet.encoding)
    count = sum(one.gaps for one in done.fillings)
    wrote = f"Wrote {len(table):,} rows to {out}, with {count:,} values filled."
    click.echo("\n".join([*error_lines(done.fillings), *notes, wrote]))


@click.command()
@_table_options
@click.option("--top", type=int, default=10, show_default=True, help="Suggestions for each node.")
@click.option("--for", "for_nodes", multiple=True, metavar="ID", help="Suggest only for this node.")
@click.option("--pairs", type=options.FILE, help="Score these pairs, in place of suggestions.")
@click.option("--time", metavar="COLUMN", help="The column of edge dates, to predict future edges.")
@click.option(
    "--method",
    default="auto",
    metavar="NAME",
    help="quilt, adamic-adar, popularity, common-neighbours, resource-allocation or "
    "smoothed-noise. The default, auto, takes the best of the first three.",
)
def link(out: Path, **given: Any) -> None:
    """Suggest new edges for your graph. The node table is optional."""
    from goodie.tables.writing import TABLES, check_output, write_table

    check_output("--out", out, TABLES, *(given[k] for k in ("nodes", "edges", "graph", "pairs")))
    from goodie.api import linking
    from goodie.cli.progress import training_status

    with training_status() as on_start:
        table = linking.link(**given, on_note=print, on_start=on_start).table
    click.echo("\n".join([*write_table(out, table), f"Wrote {len(table):,} rows to {out}."]))
