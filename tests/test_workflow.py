"""Small studies through Snakemake, with the faults of a long run."""

import errno
import hashlib
import os
import random
import re
import shutil
import signal
import subprocess
import time
from contextlib import suppress
from itertools import islice
from pathlib import Path

import psutil
import pytest

from goodie.data.generated import generate
from goodie.paths import ROOT
from goodie.records.runs import read_runs
from goodie.study import steps
from goodie.study.equivalents import distinct
from goodie.study.folder import Folder
from goodie.study.plan import Plan
from goodie.workflow.causes import causes
from tests.helpers import COMMAND, environment, metrics, plan, runner, shell, snakemake

STUDY = """
datasets: [synthetic]
methods: [lp, fp, goodie]
missing_rates: [0.5, 0.9999]
seeds: 0-2
settings: {max_epochs: 40}
figures: []
tables: [node_classification]
"""
NOT_LINUX = Path(__file__).with_name("not_linux")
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
    before, notebook = stored(out), out / "small study" / "notebooks" / "scores.ipynb"
    drawn = notebook.stat().st_mtime_ns
    assert "15 done, 0 to train" in shell("reproduce", study, "--out", out)
    assert notebook.stat().st_mtime_ns == drawn

    os.utime(notebook, (1, 1))  # as if its source had been edited since
    for more in ([], ["--report", tmp_path / "report.html"]):
        snakemake("--cores", "1", *more, "--config", f"study={study}", f"out={out}", cwd=tmp_path)
    assert notebook.stat().st_mtime_ns > drawn
    assert stored(out) == before
    assert "Node classification" in (tmp_path / "report.html").read_text()


def test_a_copied_folder_is_taken_in_and_follows_an_edited_study(finished, tmp_path):
    study, out, *_ = finished
    folder = shutil.copytree(out / "small study", tmp_path / "small study")
    (tmp_path / study.name).write_text(
        STUDY.replace("0-2", "0-1").replace("node_classification", "")
    )
    (folder / "tables" / "link_prediction.tex").write_text("not goodie's")
    printed = shell("reproduce", tmp_path / study.name, "--out", tmp_path)
    assert [file.name for file in folder.glob("[nt]*/*")] == ["link_prediction.tex"]
    assert not list(folder.glob("cells/**/*.csv"))  # they had the seed that is gone
    assert "10 done, 0 to train" in printed
    assert "| Synthetic graph" not in printed  # that table is no longer the study's
    assert (len(read_runs(folder / "runs.csv")), len(stored(tmp_path))) == (10, 15)
    assert "rule train" not in (folder / "logs" / "snakemake.log").read_text()


def test_snakemake_builds_one_cell_when_asked(finished, tmp_path):
    study, out, *_ = finished
    config, cell = ["--config", f"study={study}"], "cells/node/synthetic/uniform/0.5/1.csv"
    picture = snakemake("--dag", *config, cwd=tmp_path)
    for axis in (
        "task: node",
        "dataset: synthetic",
        "seeds: 0-2",
        "mask: none+uniform",
        "rate: any+0.5+0.9999",
    ):
        assert axis in picture
    assert "Traceback" not in picture
    assert not (tmp_path / "results").exists()
    wrong = f"results/small study/{cell.replace('0.5', '0.6')}"
    assert "no file node/synthetic/uniform/0.6/1" in snakemake(
        "-n", wrong, *config, cwd=tmp_path, status=1
    )

    snakemake(f"results/small study/{cell}", "--cores", "1", *config, cwd=tmp_path)
    folder = tmp_path / "results" / "small study"
    assert list(folder.rglob("*.csv")) == [folder / cell]
    assert len(metrics(folder / cell)) == len(stored(tmp_path / "results")) == 2
    assert metrics(folder / cell).items() < metrics(out / "small study" / "runs.csv").items()


def start(study, out):
    """Without Linux's own interfaces, so the tests of kills also speak for macOS."""
    command = [*COMMAND, "reproduce", study, "--out", out, "--", "runs.csv", "--cores", "1"]
    return subprocess.Popen(
        command,
        env=environment(PYTHONPATH=f"{NOT_LINUX}{os.pathsep}{ROOT}"),
        start_new_session=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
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
    printed = shell("reproduce", study, "--out", out, "--", "runs.csv")
    assert f"{damaged} is damaged" in printed
    assert "14 done, 1 to train" in printed
    assert metrics(out / "small study" / "runs.csv") == expected


FAULTY = """
import hashlib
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


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    (folder := tmp_path_factory.mktemp("faulty")).joinpath("faulty.py").write_text(FAULTY)
    text = STUDY.replace("fp, goodie", "{name: faulty, file: faulty.py}")
    (folder / "mine.yaml").write_text(text.replace("0.5, ", "").replace("0-2", "0-1"))
    return folder, shell("reproduce", "mine.yaml", status=1, cwd=folder)


def test_a_failing_trial_stops_no_other_and_a_dead_job_is_retried(faulty):
    folder, printed = faulty[0] / "results" / "mine", faulty[1]
    (log,) = (folder / "logs" / "trials").iterdir()
    assert f"seed 0: see {log}" in printed
    assert "a fault in the method" in log.read_text()
    done = {(record["method"], record["seed"]) for record in read_runs(folder / "runs.csv")}
    assert done == {("lp", 0), ("lp", 1), ("faulty", 1)}
    attempts = next(folder.glob("logs/cells/node/synthetic/*/*/0-1.all.log")).read_text()
    assert attempts.count("CUDA_VISIBLE_DEVICES=") == 2


def hashed(folder):
    return {
        path: (
            path.stat().st_mtime_ns,
            path.is_file() and hashlib.sha256(path.read_bytes()).digest(),
        )
        for path in (folder, *folder.rglob("*"))
    }


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--list-rules", "aggregate"),
        ("--dag", "digraph"),
        ("--lint", "good condition"),
        ("--summary", "update pending"),
        ("--report report.html", "Report created"),
        ("--dry-run", "rule train"),
        ("reproduce -- -np", "1 to train"),
        ("reproduce -- --report=mine.html", "Report created"),
    ],
)
def test_inspecting_changes_nothing_and_waits_for_no_run(faulty, flags, words):
    (folder, _), flags = faulty, flags.split()
    lock = Folder(folder / "results" / "mine").lock()
    before = hashed(folder / "results")
    try:
        if flags[0] == "reproduce":
            assert words in shell("reproduce", "mine.yaml", *flags[1:], cwd=folder)
        else:
            assert words in snakemake(*flags, "--config", "study=mine.yaml", cwd=folder)
        assert hashed(folder / "results") == before
        assert "html" not in flags[-1] or (folder / flags[-1].removeprefix("--report=")).exists()
    finally:
        lock.release()


HANGS = "import time\ndef fit(problem, settings): time.sleep(400)"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL], ids=["kill", "kill -9"])
def test_killing_the_command_stops_all_that_it_started(number, tmp_path):
    (tmp_path / "hangs.py").write_text(HANGS)
    study = tmp_path / "mine.yaml"
    study.write_text(STUDY.replace("lp, fp, goodie", "{name: hangs, file: hangs.py}"))
    folder = Folder(tmp_path / "mine")
    with start(study, tmp_path) as process:
        try:
            while not folder.told("running"):
                assert process.poll() is None
                time.sleep(0.1)
            if number == signal.SIGTERM:
                with start(study, tmp_path) as second:
                    assert f"in use by process {process.pid} on" in second.stdout.readline()
                    second.kill()
                assert any("Now: synthetic hangs" in line for line in islice(process.stdout, 12))
            started = psutil.Process(process.pid).children(recursive=True)
            process.send_signal(number)
            assert process.wait(20) in (128 + number, -number)
            alive = psutil.wait_procs(started, timeout=10)[1]
            assert len(started) > 1
            assert [one for one in alive if one.status() != psutil.STATUS_ZOMBIE] == []
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def test_a_damaged_dataset_is_one_message_and_stops_no_other(tmp_path):
    (tmp_path / "WikiCS" / "raw").mkdir(parents=True)
    (tmp_path / "WikiCS" / "raw" / "data.json").write_text("<html>")
    text = STUDY.replace("synthetic", "wikics, synthetic").replace("lp, fp, goodie", "lp")
    (tmp_path / "mine.yaml").write_text(text.replace("settings: {max_epochs: 40}", ""))
    printed = shell("reproduce", "mine.yaml", "--data", ".", status=2, cwd=tmp_path)
    assert printed.count("Error:") == printed.count("Error: WikiCS: a file in") == 1
    assert "Traceback" not in printed
    assert len(read_runs(tmp_path / "results" / "mine" / "runs.csv")) == 3
    assert "Synthetic graph" in (tmp_path / "results" / "mine" / "report.html").read_text()


COUNTS = """
from pathlib import Path

def fit(problem, settings):
    with Path(__file__).with_suffix(".txt").open("a") as file:
        file.write(".")
    return problem.x.nan_to_num()[:, :4]
"""


def test_rates_0_and_1_are_trained_once_for_both_masks(tmp_path):
    (tmp_path / "counts.py").write_text(COUNTS)
    (study := tmp_path / "mine.yaml").write_text(
        "datasets: synthetic\nmethods: [{name: counts, file: counts.py}]\nseeds: 0\n"
        "masks: uniform, structural\nmissing_rates: 0, 0.5, 1"
    )
    ends = plan(study, tmp_path, missing_rates="0,1")
    assert len(distinct(ends.selected)) == len(ends.selected) / 2
    assert [block.mask for block in ends.blocks] == ["any"]
    # Rate 1 meets its equivalent in the store, and rate 0 in its own job.
    for only in ({"masks": "structural", "missing_rates": "1"}, {}):
        request = plan(study, tmp_path, **only).request
        steps.prepare(request, "synthetic")
        for block in Plan(request).blocks:
            steps.train(request, *block)
    assert (tmp_path / "counts.txt").read_text() == "." * 4
    done = Plan(request)
    for one in done.selected:
        fresh = runner(generate()).run(one)[0]
        for name in ("key", "mask", "observed_entries", "test_accuracy"):
            assert done.record(one)[name] == fresh[name]


@pytest.mark.parametrize("number", [errno.ENOSPC, errno.EDQUOT])
def test_a_full_disk_is_named(number, tmp_path, monkeypatch):
    def full(_):
        raise OSError(number, os.strerror(number))

    (log := tmp_path / "logs" / "cells" / "0.log").parent.mkdir(parents=True)
    log.write_text(f"Error: {os.strerror(number)}")
    (said,) = causes(tmp_path, since=0)
    assert said.startswith(f"The disk is full ({os.strerror(number)})")
    later = log.stat().st_mtime + 1
    assert causes(tmp_path, later) == []  # that was an earlier run
    monkeypatch.setattr(os, "fsync", full)
    assert causes(tmp_path, later) == [said]  # too full for a log


def test_a_name_that_looks_like_a_number_stays_text(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True)
    (tmp_path / "mine.yaml").write_text(
        "datasets: [{name: 2024_01, nodes: members.csv, edges: friendships.csv, label: team}]\n"
        "methods: [{name: 1.10, method: lp}, {name: 1.1, method: fp}]\nseeds: 0"
    )
    flags = ["--datasets", "2024_01", "--methods", "1.10", "--", "--summary"]
    printed = shell("reproduce", "mine.yaml", *flags, cwd=tmp_path)
    assert re.findall(r"^cells/\S+", printed, re.MULTILINE) == ["cells/node/2024_01/none/any/0.csv"]
