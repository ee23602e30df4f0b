"""Small studies through Snakemake, with the faults of a long run."""

import os
import random
import shutil
import signal
import subprocess
import sys
import time

import pytest

from goodie.paths import ROOT
from goodie.study.records import read_runs
from tests.helpers import COMMAND, environment, metrics, shell

STUDY = """
datasets: [synthetic]
methods: [lp, fp, goodie]
missing_rates: [0.5, 0.9999]
seeds: 0-2
settings: {max_epochs: 40}
figures: []
tables: [node_classification]
"""
KILLS = int(os.environ.get("GOODIE_KILLS", 1))  # runs to kill; the long form is 10


def stored(out):
    return {path: path.stat().st_mtime_ns for path in out.glob("store/records/[!.]*.json")}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a folder's $name")
    (study := folder / "small study.yaml").write_text(STUDY)
    started = time.monotonic()
    printed = shell("reproduce", study, "--out", folder / "my out", "--", "--cores", "1")
    return study, folder / "my out", printed, time.monotonic() - started


def test_a_run_says_what_it_does(finished):
    _, out, printed, _ = finished
    for words in (
        "15 trials: 0 done, 15 to train",
        "| Synthetic graph",
        "Synthetic data",
        "report.html",
    ):
        assert words in printed
    assert len(read_runs(out / "small study" / "runs.csv")) == len(stored(out)) == 15
    assert "Synthetic data" in (out / "small study" / "report.html").read_text()


def test_redrawing_trains_nothing_and_plain_snakemake_works(finished, tmp_path):
    study, out, *_ = finished
    before, notebook = stored(out), out / "small study" / "notebooks" / "node_classification.ipynb"
    drawn = notebook.stat().st_mtime_ns
    assert "15 done, 0 to train" in shell("reproduce", study, "--out", out)
    assert notebook.stat().st_mtime_ns == drawn

    os.utime(notebook, (0, 0))  # as if its source had been edited since
    snakemake = [sys.executable, "-m", "snakemake", "-s", ROOT / "Snakefile", "--cores", "1"]
    for more in ([], ["--report", tmp_path / "report.html"]):
        command = [*snakemake, *more, "--config", f"study={study}", f"out={out}"]
        subprocess.run(command, cwd=tmp_path, env=environment(), check=True)
    assert notebook.stat().st_mtime_ns > drawn
    assert stored(out) == before
    assert "Node classification" in (tmp_path / "report.html").read_text()


def test_a_copied_folder_is_taken_in_and_follows_an_edited_study(finished, tmp_path):
    study, out, *_ = finished
    folder = shutil.copytree(out / "small study", tmp_path / "small study")
    (tmp_path / study.name).write_text(
        STUDY.replace("0-2", "0-1").replace("node_classification", "")
    )
    assert "10 done, 0 to train" in shell("reproduce", tmp_path / study.name, "--out", tmp_path)
    assert (len(read_runs(folder / "runs.csv")), len(stored(tmp_path))) == (10, 15)


def start(study, out):
    command = [*COMMAND, "reproduce", study, "--out", out, "--", "--cores", "1"]
    return subprocess.Popen(
        command, env=environment(), start_new_session=True, stdout=subprocess.PIPE, text=True
    )


@pytest.mark.parametrize("seed", range(KILLS))
def test_a_killed_run_carries_on(finished, seed, tmp_path):
    """The first is killed just after a record appears, and the others at a random moment."""
    study, out, _, seconds = finished
    with start(study, tmp_path) as process:
        time.sleep(seed and random.Random(seed).uniform(0, 0.9 * seconds))
        while not seed and not stored(tmp_path) and process.poll() is None:
            time.sleep(0.01)
        os.killpg(process.pid, signal.SIGKILL)
    kept = stored(tmp_path)
    runs = [start(study, tmp_path) for _ in range(2)]  # two at once, which must take turns
    assert [(run.communicate(timeout=300), run.returncode)[1] for run in runs] == [0, 0]
    assert kept.items() <= stored(tmp_path).items()
    assert metrics(tmp_path / "small study" / "runs.csv") == metrics(
        out / "small study" / "runs.csv"
    )


def test_a_damaged_record_is_reported_and_retrained(finished):
    study, out, *_ = finished
    expected, damaged = metrics(out / "small study" / "runs.csv"), min(stored(out))
    damaged.write_text("{")
    printed = shell("reproduce", study, "--out", out)
    assert f"{damaged} is damaged" in printed
    assert "14 done, 1 to train" in printed
    assert metrics(out / "small study" / "runs.csv") == expected


FAULTY = """
import os
from pathlib import Path

def fit(problem, settings):
    if problem.seed == 0:
        raise ValueError("a fault in the method")
    if not (tried := Path(__file__).with_suffix(".tried")).exists():
        tried.touch()
        os.kill(os.getpid(), 9)  # as when memory runs out
    return problem.one_hot(problem.train_mask)
"""


def test_a_failing_trial_stops_no_other_and_a_dead_job_is_retried(tmp_path):
    (tmp_path / "faulty.py").write_text(FAULTY)
    text = (
        STUDY.replace("fp, goodie", "{name: faulty, file: faulty.py}")
        .replace("0.5, ", "")
        .replace("0-2", "0-1")
    )
    (tmp_path / "mine.yaml").write_text(text)
    printed = shell("reproduce", "mine.yaml", status=1, cwd=tmp_path)
    folder = tmp_path / "results" / "mine"
    (log,) = (folder / "logs" / "trials").iterdir()
    assert f"seed 0: see {log}" in printed
    assert "a fault in the method" in log.read_text()
    done = {(record["method"], record["seed"]) for record in read_runs(folder / "runs.csv")}
    assert done == {("lp", 0), ("lp", 1), ("faulty", 1)}


def test_a_damaged_dataset_is_one_message(tmp_path):
    (tmp_path / "WikiCS" / "raw").mkdir(parents=True)
    (tmp_path / "WikiCS" / "raw" / "data.json").write_text("<html>")
    (tmp_path / "mine.yaml").write_text(STUDY.replace("synthetic", "wikics"))
    printed = shell("reproduce", "mine.yaml", "--data", ".", status=2, cwd=tmp_path)
    assert "Error: WikiCS: a file in" in printed
    assert "Traceback" not in printed
