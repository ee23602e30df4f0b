"""`goodie.predict`: the missing labels of a node table."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from goodie.api import summary
from goodie.api.assessment import Assessment, classify, estimate, intervals
from goodie.api.frames import inputs_of, tables_of
from goodie.api.inputs import as_seed
from goodie.api.learner import Learner
from goodie.api.report import write_report
from goodie.api.scoring import METRICS
from goodie.api.selection import usable
from goodie.errors import UserError, choose, enough_memory
from goodie.methods.views import Views
from goodie.tables.graph import NamedGraph, read_graph
from goodie.tables.numbers import precision
from goodie.tables.sheet import Column
from goodie.tables.writing import PAGES, check_output


@dataclass(frozen=True)
class Prediction:
    table: pd.DataFrame = field(repr=False)  # what the command writes
    method: str
    metric: str
    score: float  # on held-out labels: from 0 to 1, or a numeric label's root mean square error
    interval: tuple[float, float]  # of the score, at 95%
    baselines: dict[str, float]
    held_out: int  # the number of labels behind those
    notes: list[str] = field(repr=False)  # what the command prints

    def __str__(self) -> str:
        return "\n".join(self.notes)


@enough_memory()
def predict(
    nodes: Any,
    edges: Any,
    label: str,
    *,
    method: str = "auto",
    metric: str | None = None,
    numeric_label: bool = False,
    probabilities: bool = False,
    report: str | Path | None = None,
    seed: int = 0,
    device: Any = "auto",
    on_note: Callable[[str], None] = lambda line: None,
    on_start: Callable[[str], None] = lambda stage: None,
    **reading: Any,
) -> Prediction:
    """Predict the empty cells of the column `label`. The keywords are the command's options.

    `nodes` and `edges` are frames or paths. `edges` may also be a NetworkX graph, or a SciPy
    sparse matrix in the order of the rows. `reading` may have `id`, `ends`, `weight`, `ignore`,
    `categorical`, `missing` and `encoding`.
    """
    seed, _ = as_seed(seed), usable(method, True)
    if numeric_label and (metric or probabilities):
        raise UserError("--metric and --probabilities are for classes, not for --numeric-label.")
    metric = choose("metric", str(metric or "accuracy").replace("_", "-"), METRICS)
    if report:
        check_output("--report", Path(report), PAGES, nodes, edges)
    own = read_graph(
        tables_of(nodes, edges, reading, label=str(label), numeric_label=numeric_label)
    )
    assert own.labels
    on_note("\n".join(own.notes))

    graph, features = inputs_of(own, device)
    if numeric_label:
        found = estimate(Views(graph, features, seed), own.labels.values, method, on_start)
    else:
        learner = Learner(graph, features, own.labels.values, seed, on_start=on_start)
        found = classify(learner, method, METRICS[metric])
    findings = summary.findings(found, own.labels)
    on_note("\n".join(said := ["", *summary.score_lines(found), *findings]))
    if report:
        write_report(Path(report), own, found, findings)
    return Prediction(
        _table(own, found, probabilities, isinstance(nodes, pd.DataFrame)),
        found.method,
        "rmse" if numeric_label else metric,
        found.score.value,
        found.score.interval,
        {name: score.value for name, score in found.baselines.items()},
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
        chosen = np.where(given, labels.values, found.score.decide(found.answers))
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
        numbers = (found.answers, *intervals(found.answers, found.score))
        for name, values in zip(("prediction", "low", "high"), numbers, strict=True):
            columns[name] = np.where(given, labels.values, values.round(places))
    table = pd.DataFrame({"id": cells(own.ids, everyone), **columns, "given": given, **more})
    index = own.sheet.frame.index
    return table.set_axis(index.set_names([None] * index.nlevels)) if is_frame else table
