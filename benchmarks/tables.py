"""Quilt and boosted trees on users' tables. It writes a record of each fit to `RECORDS`.

A table is a folder `tables/NAME` of the data: nodes.csv.gz with a few labels, edges.csv.gz, and
truth.csv.gz, which is read for scoring only.
"""

import time

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks import rivals
from goodie.api.frames import inputs_of
from goodie.errors import UserError
from goodie.fitting.classes import Learner
from goodie.paths import ROOT
from goodie.records import provenance
from goodie.study.runner import hardware
from goodie.tables.graph import Tables, read_graph

RECORDS = ROOT / "results" / "measured" / "user_tables.csv"
NAMES = ("electric", "chameleon", "actor", "twitch-pt", "tolokers", "minesweeper")
SEEDS = range(5)  # of the folds and the trees; a table has one draw of labels


def trees(own, seed, device):
    return rivals.trees(own, seed), None


def quilt(own, seed, device):
    """As `predict` fits it."""
    labels = own.labels.values
    answer = Learner(*inputs_of(own, device), labels, seed).for_tables().answer("quilt")
    said = answer.held.answers.argmax(axis=1)
    return answer.probabilities, 100 * np.mean(said == labels[answer.held.rows])


def scored(probabilities, truth):
    """The calibration error is the mean gap between confidence and accuracy, in ten equal bins."""
    right, confidence = probabilities.argmax(axis=1) == truth, probabilities.max(axis=1)
    gaps = np.bincount((10 * confidence).astype(int).clip(max=9), right - confidence)
    auc = 100 * roc_auc_score(truth, probabilities[:, 1]) if probabilities.shape[1] == 2 else None
    error = np.abs(gaps).sum() / len(truth)
    return {"accuracy": 100 * right.mean(), "auc": auc, "calibration_error": error}


def records(folder, device):
    own = read_graph(Tables(folder / "nodes.csv.gz", folder / "edges.csv.gz", "label"))
    answers = pd.read_csv(folder / "truth.csv.gz", usecols=["id", "label"], dtype=str)
    truth = pd.Index(own.labels.classes).get_indexer(
        answers.set_index("id")["label"][own.ids.texts]
    )
    graph, test = own.graph, ~own.labels.known & (truth >= 0)
    for method, seeds in ((quilt, SEEDS), (trees, SEEDS[:1])):  # these trees draw nothing
        for seed in seeds:
            started = time.process_time()
            probabilities, held_out = method(own, seed, device)
            yield {
                "table": folder.name,
                "method": method.__name__,
                "seed": seed,
                **scored(probabilities[test], truth[test]),
                "held_out_accuracy": held_out,
                "cpu_seconds": time.process_time() - started,
                "hardware": hardware(device),
                "commit": provenance.commit(),
                "fingerprint": graph.fingerprint,
            }


def summary(frame):
    """Means over the seeds. The score is AUC × 100 for two classes, and else accuracy."""
    frame = frame.assign(score=frame["auc"].fillna(frame["accuracy"]))
    means = frame.groupby(["method", "table"]).mean(numeric_only=True)
    yield "Table", "Trees", "Quilt", "Its calibration error", "Its seconds"
    for name in NAMES:
        ours, theirs = means.loc["quilt", name], means.loc["trees", name]
        scores = (f"{one['score']:.1f}" for one in (theirs, ours))
        yield name, *scores, f"{ours['calibration_error']:.3f}", f"{ours['cpu_seconds']:.1f}"
    yield "Mean", *(f"{means.loc[m, 'score'].mean():.1f}" for m in ("trees", "quilt")), "", ""


def tables(data, device):
    """Users' tables: AUC × 100 for two classes, and else accuracy, on the unlabelled nodes."""
    if not (data and (data / "tables").is_dir()):
        raise UserError("The part `tables` needs --data with a folder tables/NAME for each table.")
    frame = pd.DataFrame(one for name in NAMES for one in records(data / "tables" / name, device))
    frame.round(4).to_csv(RECORDS, index=False)
    yield from summary(pd.read_csv(RECORDS))
