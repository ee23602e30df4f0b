"""`goodie predict` beside boosted trees."""

import os
import subprocess
import sys
import tempfile
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks.rivals import trees
from benchmarks.users import built_in, in_folder, recorded
from goodie.paths import ROOT
from goodie.tables.graph import Tables, read_graph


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


def score(case, said, probability):
    """AUC × 100 for two classes, and else accuracy, on the unlabelled nodes."""
    test, truth = case.asked, case.truth["label"]
    if truth.nunique() > 2:
        return 100 * (said == truth)[test].mean()
    of_first = np.where(said == truth[0], probability, 1 - probability)
    return 100 * roc_auc_score((truth == truth[0])[test], of_first[test])


def scored_shares(case, own, shares):
    return score(case, np.array(own.labels.classes)[shares.argmax(axis=1)], shares.max(axis=1))


def calibration_error(case, said, probability):
    """The mean difference between probability and accuracy, in ten equal bins."""
    is_right, probability = (said == case.truth["label"])[case.asked], probability[case.asked]
    differences = np.bincount((10 * probability).astype(int).clip(upper=9), is_right - probability)
    return np.abs(differences).sum() / len(probability)


def _side_by_side(data, device):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for case in (one for one in chain(in_folder(data), built_in(data)) if not one.is_number):
            for part in ("nodes", "edges"):
                getattr(case, part).to_csv(folder / f"{part}.csv", index=False)
            own = read_graph(Tables(case.nodes, case.edges, "label"))
            out, seconds = _command(folder, device)
            answers = case, out["prediction"], out["probability"]
            yield {
                "table": case.name,
                "trees": scored_shares(case, own, trees(own, 0)),
                "predict": score(*answers),
                "calibration_error": calibration_error(*answers),
                "seconds": seconds,
            }


def predict_rows(frame):
    yield "Table", "Trees", "`predict`", "Calibration error", "Seconds"
    for row in frame.itertuples():
        scores = f"{row.trees:.1f}", f"{row.predict:.1f}", f"{row.calibration_error:.3f}"
        yield row.table, *scores, f"{row.seconds:.0f}"


def predict(data, device):
    """Default options: AUC × 100 for two classes, and else accuracy; CPU seconds of the command."""
    yield from predict_rows(recorded("predict", _side_by_side(data, device), device))
