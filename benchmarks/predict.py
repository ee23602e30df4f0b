"""`goodie predict` beside boosted trees, and how true its claims are."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import goodie
from benchmarks.tables import trees
from benchmarks.users import built_in, in_folder, recorded
from goodie.errors import UserError
from goodie.paths import ROOT
from goodie.tables.graph import Tables, read_graph

REDRAWS = range(10)


def _command(folder, device):
    """The command's output, and the CPU seconds of its whole process."""
    words = [f"--{name}={folder / name}.csv" for name in ("nodes", "edges", "out")]
    command = [sys.executable, "-m", "goodie", "predict", *words, "--label=label"]
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "PYTHONPATH": str(ROOT)}
    before = os.times()
    subprocess.run(
        [*command, f"--device={device}"],
        cwd=ROOT,
        env=one_thread,
        check=True,
        capture_output=True,
    )
    return pd.read_csv(folder / "out.csv"), sum(os.times()[2:4]) - sum(before[2:4])


def _score(case, said, probability):
    """AUC × 100 for two classes, and else accuracy, on the unlabelled nodes."""
    test, truth = case.nodes["label"].isna(), case.truth["label"]
    if truth.nunique() > 2:
        return 100 * (said == truth)[test].mean()
    of_first = np.where(said == truth[0], probability, 1 - probability)
    return 100 * roc_auc_score((truth == truth[0])[test], of_first[test])


def _side_by_side(data, device):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for group, cases in (("tables", in_folder(data)), ("built-in", built_in(data))):
            for case in cases:
                for part in ("nodes", "edges"):
                    getattr(case, part).to_csv(folder / f"{part}.csv", index=False)
                own = read_graph(Tables(case.nodes, case.edges, "label"))
                shares = trees(own.graph, 0, device)[0]
                said = np.array(own.labels.classes)[shares.argmax(axis=1)]
                record = {"group": group, "table": case.name}
                record["trees"] = _score(case, said, shares.max(axis=1))
                out, record["seconds"] = _command(folder, device)
                record["predict"] = _score(case, out["prediction"], out["probability"])
                yield record


def predict_rows(frame):
    yield "Table", "Trees", "`predict`", "Seconds"
    for group, rows in frame.groupby("group", sort=False):
        for row in rows.itertuples():
            values = (row.trees, row.predict, row.seconds)
            yield row.table, *(f"{value:.1f}" for value in values)
        means = (f"{rows[name].mean():.1f}" for name in ("trees", "predict"))
        yield f"**All {group}**", *means, f"{rows['seconds'].sum():.0f}"


def predict(data, device):
    """Default options: AUC × 100 for two classes, and else accuracy; CPU seconds of the command."""
    yield from predict_rows(recorded("predict", _side_by_side(data, device), device))


def _redraws(data, device):
    for case in in_folder(data):
        # The numeric column with the most values stands in for a numeric label.
        numbers = case.truth.drop(columns=["id", "label"]).select_dtypes("number").nunique()
        for column in ["label", *numbers.nlargest(1).index]:
            for seed in REDRAWS:
                drawn, is_number = case.redrawn(seed, column), column != "label"
                result = goodie.predict(
                    drawn.nodes, drawn.edges, "label", numeric_label=is_number, device=device
                )
                out = result.table[~result.table["given"]]
                truth = drawn.truth["label"][out.index]
                record = {
                    "table": case.name,
                    "column": column,
                    "seed": seed,
                    "method": result.method,
                }
                record |= dict(
                    zip(("reported", "low", "high"), (result.score, *result.interval), strict=True)
                )
                if is_number:
                    record["true"] = np.sqrt(np.mean((out["prediction"] - truth) ** 2))
                    record["covered"] = truth.between(out["low"], out["high"]).mean()
                else:
                    record["true"] = np.mean(out["prediction"] == truth)
                yield record


def honesty_rows(frame):
    yield "Table", "Reported − true accuracy", "Its interval covers", "90% intervals cover"
    for name, rows in [*frame.groupby("table"), ("**All**", frame)]:
        classes, covered = rows[rows["column"] == "label"], rows["covered"].mean()
        gaps = 100 * (classes["reported"] - classes["true"])
        inside = classes["true"].between(classes["low"], classes["high"])
        yield (
            name,
            f"{gaps.mean():+z.1f} ± {gaps.sem():.1f}".replace("-", "−"),
            f"{inside.sum()} of {len(inside)}",
            "no numeric column" if np.isnan(covered) else f"{covered:.1%}",
        )


def honesty(data, device):
    """Ten redraws of each table's labels. The bias has its standard error."""
    if not (records := list(_redraws(data, device))):
        raise UserError("The part `honesty` needs --data with a folder tables/NAME for each table.")
    yield from honesty_rows(recorded("honesty", records, device))
