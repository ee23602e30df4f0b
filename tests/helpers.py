"""Small graphs, and ways to run a trial or the command."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import torch
from click.testing import CliRunner

from benchmarks.agreement import TINY, awkward_graph
from goodie.cli.main import main
from goodie.data.masks import MASKS
from goodie.methods import METHODS
from goodie.paths import ROOT
from goodie.records.runs import read_runs
from goodie.spec.metrics import MEASURES
from goodie.spec.trial import make_trial
from goodie.study.plan import Plan
from goodie.study.request import Request
from goodie.study.runner import Runner

# Nothing observed, a few values, some, most and all. A structural 0.9 takes the low-rank path.
CELLS = [
    ("uniform", 1.0),
    ("uniform", 0.98),
    ("uniform", 0.5),
    ("uniform", 0.0),
    ("structural", 1.0),
    ("structural", 0.95),
    ("structural", 0.3),
]
EVERY = [(name, task) for name, method in METHODS.items() for task in method.tasks]
SCORERS = [name for name, method in METHODS.items() if method.on("link").scores == "pairs"]
ENCODERS = [name for name, task in EVERY if task == "link" and name not in SCORERS]
COMMAND = [sys.executable, "-m", "goodie"]


def club(size=200, homophily=0.9, signal=1.5):
    """A node table with gaps and half of its labels, its edges, and the table without gaps."""
    random = np.random.default_rng(0)
    team, source = np.arange(size) % 2, np.repeat(np.arange(size), 3)
    target = (
        2 * random.integers(size // 2, size=3 * size)
        + (source + (random.random(3 * size) > homophily)) % 2
    )
    truth = pd.DataFrame({"id": 100 + np.arange(size)})
    truth["income"] = (3000 + 500 * signal * team + random.normal(0, 500, size)).round()
    truth["height"] = random.normal(1.7, 0.1, size).round(2)
    truth["town"] = random.choice(["Oslo", "Lima", "Pune"], size)
    truth["team"] = np.array(["ash", "oak"])[team]
    nodes = truth.mask(random.random(truth.shape) < [0, 0.2, 0.2, 0.2, 0.5])
    return nodes, pd.DataFrame({"source": 100 + source, "target": 100 + target}), truth


def trial(method, mask="uniform", rate=0.5, task="node", seed=0, dataset=TINY, **changes):
    """Of `changes`, it takes those that the method has."""
    method = METHODS[method]
    taken = {
        k.rstrip("_"): v for k, v in changes.items() if k.rstrip("_") in method.settings_for(task)
    }
    return make_trial(dataset, method, task, MASKS[mask], rate, seed, taken)


def runner(graph=None, device="cpu"):
    return Runner(graph or awkward_graph(), torch.device(device))


def goodie(*arguments):
    """The command, in this process."""
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def refused(result, *words):
    assert result.exit_code == 2, result.output
    assert result.stderr.count("Error:") == 1
    for word in words:
        assert str(word) in result.stderr


def environment(**changes):
    return os.environ | {"PYTHONPATH": str(ROOT)} | changes


def shell(*arguments, status=0, cwd=None, **variables):
    """The command, in a process of its own. Returns all that it printed."""
    command = [*COMMAND, *map(str, arguments)]
    done = subprocess.run(
        command, cwd=cwd, env=environment(**variables), capture_output=True, text=True, timeout=600
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def metrics(runs):
    return {
        record["key"]: [record[name] for name in (*MEASURES, "epochs")]
        for record in read_runs(runs)
    }


def snakemake(*arguments, cwd, status=0):
    """Plain Snakemake. Returns all that it printed."""
    command = [sys.executable, "-m", "snakemake", "-s", ROOT / "Snakefile", *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, env=environment(), capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def plan(study, out, **config):
    return Plan(Request.of({"study": study, "out": out, **config}))
