"""What everyday commands cost."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

from goodie.errors import UserError
from goodie.paths import ROOT

METHOD = """import goodie


def fit(problem, settings):
    return goodie.propagate_labels(problem.y, problem.edge_index, problem.train_mask, {alpha})
"""
STUDY = """datasets: [cora, citeseer]
methods: [{name: mine, file: mine.py, scores: shares}, goodie, fp, quilt]
missing_rates: [0.5, 0.9999]
seeds: 0-2
"""


def _seconds(folder, *words):
    """The CPU time of the command and of all its processes."""
    variables = os.environ | {"OMP_NUM_THREADS": "1", "PYTHONPATH": str(ROOT)}
    variables.pop("PYTHONDONTWRITEBYTECODE", None)
    before = _busy()
    command = [sys.executable, "-m", "goodie", *map(str, words)]
    subprocess.run(command, cwd=folder, env=variables, check=True, capture_output=True)
    return _busy() - before


def _busy():
    """Of the whole machine, since no parent waits for a fork server or its trials."""
    times = psutil.cpu_times()
    return times.user + times.nice + times.system


def _commands(folder, data):
    (folder / "mine.yaml").write_text(STUDY)
    study = ["reproduce", "mine.yaml", "--reuse", "measured", "--data", data.resolve()]
    for name, alpha in (("A study with `--reuse measured`", 0.9), ("The same after an edit", 0.8)):
        (folder / "mine.py").write_text(METHOD.format(alpha=alpha))
        yield name, _seconds(folder, *study)
    yield "The same with nothing to do", _seconds(folder, *study)
    yield "The demo", _seconds(folder, "reproduce")
    words = ["--nodes", ROOT / "examples/members.csv", "--edges", ROOT / "examples/friendships.csv"]
    words += ["--label", "team", "--out", "teams.csv"]
    yield "`predict` on the example", _seconds(folder, "predict", *words)


def loop(data, device):
    """CPU seconds of whole commands, on an idle machine."""
    if not data:
        raise UserError("The part `loop` needs --data with Cora and CiteSeer.")
    with tempfile.TemporaryDirectory() as name:
        yield "Command", "CPU seconds"
        for command, seconds in _commands(Path(name), data):
            yield command, f"{seconds:.0f}"
