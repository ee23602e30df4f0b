"""`goodie.predict`: the missing labels of a node table."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from goodie.api import summary
from goodie.api.frames import inputs_of, tables_of
from goodie.api.inputs import as_seed
from goodie.api.report import write_report
from goodie.errors import UserError, choose, enough_memory
from goodie.fitting.assessment import Assessment, classify, estimate
from goodie.fitting.classes import CHOICES, Learner
from goodie.fitting.evidence import losses
from goodie.fitting.extra_traits import of_extras
from goodie.fitting.gaps import levelled
from goodie.fitting.leaks import labelled_only, leaks
from goodie.fitting.ranges import with_ranges
from goodie.fitting.shift import find_shift
from goodie.fitting.traits import of_columns, of_degrees
from goodie.methods.quilt.views import Views
from goodie.spec.metrics import METRICS
from goodie.tables.graph import NamedGraph, read_graph
from goodie.tables.numbers import precision
from goodie.tables.sheet import Column
from goodie.tables.writing import PAGES, check_output


@dataclass(frozen=True)
class Prediction:
    table: pd.DataFrame = field(repr=False)  # what the command writes
    method: str
    metric: str
    # For the unlabelled nodes: from 0 to 1, or a numeric label's root mean square error.
    score: float  # NaN, as are the baselines, if the labels can't tell
    interval: tuple[float, float]  # of the score, at 95%
    unscored: float  # the share of them that resemble no labelled node
    baselines: dict[str, float]
    held_out: int  # the number of labels behind those
    notes: list[str] = field(repr=False)  # what the command prints

    def __str__(self) -> str:
        return "\n".join(self.notes)


@enough_memory()
def predict(
    nodes: Any = None,
    edges: Any = None,
    label: str = "label",
    *,
    method: str = "auto",
    metric: str | None = None,
    numeric_label: bool = False,
    probabilities: bool = False,
    report: str | Path | None = None,
    graph: str | Path | None = None,
    id: str | None = None,
    ends: Any = (),
    weight: str | None = None,
    undirected: bool = False,
    edge_format: str = "table",
    unknown_ends: str = "error",
    ignore: Any = (),
    categorical: Any = (),
    missing: Any = (),
    encoding: str | None = None,
    edges_encoding: str | None = None,
    seed: int = 0,
    device: Any = "auto",
    on_note: Callable[[str], None] = lambda line: None,
    on_start: Callable[[str], None] = lambda stage: None,
) -> Prediction:
    """Predict the empty cells of the column `label`. The keywords are the command's options.

    Parameters
    ----------
    nodes, edges
        Frames or paths. `edges` may also be a NetworkX graph, or a SciPy sparse matrix in the
        order of the rows.
    label
        The column to predict.
    method
        "quilt", "goodie", "lp", "fp", or "auto": quilt or, past its limit, LP.
    metric
        "accuracy", "balanced-accuracy", "macro-f1" or "auc". It also shapes the answers.
    numeric_label
        Predict a number, with an interval.
    probabilities
        Add a column for each class.
    report
        Also write this HTML page.
    graph
        A GraphML, GML or GEXF file, in place of `nodes` and `edges`.
    id, ends, weight
        The columns with the nodes' ids, with an edge's two ends, and with its weight.
    undirected
        Take no notice of which end of an edge comes first.
    edge_format
        Of the edges' file: "table", "adjacency-list", "matrix" or "networkx".
    unknown_ends
        An edge to an id that `nodes` lacks is an "error". Or "drop" the edge, or "add" the node.
    ignore, categorical
        Columns to leave out, and numbers that are codes.
    missing
        More texts that stand for a missing value.
    encoding, edges_encoding
        Of the files, if it isn't UTF-8, and of the edges' file, if it has another.
    seed, device
        The same seed gives the same answer. The device is "auto", "cpu" or "cuda".
    on_note, on_start
        Are called with what the command prints, and with the name of each stage.

    Example
    -------
    >>> import goodie
    >>> found = goodie.predict("examples/members.csv", "examples/friendships.csv", "team")
    >>> list(found.table)
    ['id', 'prediction', 'probability', 'given']
    """
    seed, method = as_seed(seed), choose("method", method, CHOICES)
    if numeric_label and (metric or probabilities):
        raise UserError("--metric and --probabilities are for classes, not for --numeric-label.")
    offered = {name.replace("_", "-"): one for name, one in METRICS.items() if one.powers}
    metric = choose("metric", str(metric or "accuracy").replace("_", "-"), offered)
    if report:
        check_output("--report", Path(report), PAGES, nodes, edges, graph)
    is_quilt = method in ("auto", "quilt")  # the others take one undirected graph and one matrix
    tables = tables_of(locals(), label=str(label), undirected=undirected or not is_quilt)
    own = read_graph(tables, texts_apart=is_quilt)
    assert own.labels
    on_note("\n".join(own.notes))

    links, features = inputs_of(own, device)
    known, y = own.labels.known, own.labels.values
    idle = labelled_only(own.variables, known)
    terms = {one: x for one, x in own.terms.items() if one not in idle}
    leaking = [] if numeric_label else leaks(own.variables, terms, y)
    unused = idle + leaking
    used, kept = [one for one in own.variables if one not in unused], own.features_but(unused)
    features, lost = levelled(features.columns(kept) if unused else features, known, seed)
    views, terms = Views(links, features, seed), {one: terms[one] for one in used if one in terms}
    traits = of_degrees(links) + of_columns(used) + of_extras(views, terms, y)
    shift = find_shift(links, traits, known, seed)
    if numeric_label:
        shift = with_ranges(shift, used, y)
        found = estimate(views, y, method, shift, on_start)
    else:
        learner = Learner(links, features, y, seed, on_start=on_start)
        found = classify(learner, method, offered[metric], shift)
    owners = own.encoded.owners[kept]
    gappier = [own.variables[place] for place in np.unique(owners[lost > 0])]
    findings = summary.findings(found, own.labels) + summary.column_notes(leaking, idle, gappier)
    on_note("\n".join(said := ["", *summary.score_lines(found), *findings]))
    if report:
        names = np.array([one.column.name for one in own.variables], object)[owners]
        write_report(Path(report), own, found, findings, losses(found, views, names, on_start))
    is_too_far = found.score.is_too_far
    return Prediction(
        _table(own, found, probabilities, isinstance(nodes, pd.DataFrame)),
        found.method,
        "rmse" if numeric_label else metric,
        np.nan if is_too_far else found.score.value,
        found.score.interval,
        shift.share,
        {name: np.nan if is_too_far else one.value for name, one in found.baselines.items()},
        len(found.score.truth),
        own.notes + said,
    )


def _table(own: NamedGraph, found: Assessment, every_class: bool, is_frame: bool) -> pd.DataFrame:
    """A row for each node, in the input's order. A frame's ids and classes keep their types."""
    labels, everyone = own.labels, np.arange(len(found.answers))
    assert labels

    def cells(column: Column, codes: np.ndarray) -> Any:
        return column.given(codes) if is_frame else np.array(column.texts, dtype=object)[codes]

    given, columns = labels.known, {}
    if labels.classes:
        chosen = np.where(given, labels.values, found.said)
        shares = found.answers.astype(float)
        shares[given] = np.arange(len(labels.classes)) == chosen[given, None]
        codes = np.array([labels.column.texts.index(name) for name in labels.classes])
        columns = {
            "prediction": cells(labels.column, codes[chosen]),
            "probability": shares[everyone, chosen].round(4),
        }
        more = {
            f"p_{name}": shares[:, c].round(6)
            for c, name in enumerate(labels.classes)
            if every_class
        }
    else:
        places, more = precision(labels.values) + 2, {}
        numbers = (found.answers, *found.score.around(found.answers, everyone))
        for name, values in zip(("prediction", "low", "high"), numbers, strict=True):
            columns[name] = np.where(given, labels.values, values.round(places))
    table = pd.DataFrame({"id": cells(own.ids, everyone), **columns, "given": given, **more})
    index = own.sheet.frame.index
    return table.set_axis(index.set_names([None] * index.nlevels)) if is_frame else table
