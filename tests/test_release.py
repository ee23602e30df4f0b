"""What was written against the release 9c7e697, and stored with it, still works."""

import csv
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from goodie.analysis.runs import Runs
from goodie.files import digest, write_text
from goodie.paths import ROOT
from goodie.records.runs import read_runs, write_runs
from goodie.study.soundness import fault
from goodie.study.study import load_study
from goodie.study.summary import describe
from goodie.study.verification import is_built_in, trial_of
from tests.helpers import environment, plan

RELEASE = Path(__file__).with_name("release")


@pytest.fixture
def release(tmp_path):
    return shutil.copytree(RELEASE, tmp_path / "release")


@pytest.mark.parametrize(
    ("name", "expected"), json.loads((RELEASE / "keys.json").read_bytes()).items()
)
def test_its_studies_keep_their_keys(name, expected):
    trials = load_study(RELEASE / "studies" / f"{name}.yaml").trials
    keys = sorted((trial.former or trial).key("any") for trial in trials)
    assert [len(keys), digest(keys)] == expected


def test_its_runs_csv_opens_whole(tmp_path):
    write_runs(tmp_path / "runs.csv", read_runs(RELEASE / "sample" / "runs.csv", fault))
    old, new = (
        list(csv.DictReader((folder / "runs.csv").read_text().splitlines()))
        for folder in (RELEASE / "sample", tmp_path)
    )
    assert len(old) == 70
    assert [{name: row[name] for name in old[0]} for row in new] == old


def test_its_measured_study_trains_only_where_a_default_changed(tmp_path):
    measured = plan(RELEASE / "studies" / "measured.yaml", tmp_path, reuse="measured")
    assert all(trial.former for trial in measured.pending)
    assert all(measured.record(trial.former or trial) for trial in measured.study.trials)


def test_its_records_all_stay_and_have_one_name(tmp_path):
    sample = RELEASE / "sample" / "runs.csv"
    kept = plan(RELEASE / "studies" / "measured.yaml", tmp_path, reuse=sample).results
    variants = Runs.read(sample).frame.set_index("key")["variant"].to_dict()
    assert {record["key"]: record["variant"] for record in kept} == variants
    assert {"max_epochs=1000", "output_slope=0"} < set(variants.values())
    for record in filter(is_built_in, read_runs(sample)):
        assert trial_of(record).key(record["fingerprint"]) == record["key"]


@pytest.mark.parametrize("lost", ["store", "study"])
def test_its_store_and_its_results_are_each_reused(lost, release):
    shutil.rmtree(release / "out" / lost)
    summary = describe(plan(release / "examples" / "study.yaml", release / "out", seeds=0))
    assert summary.endswith("10 trials: 10 done, 0 to train.")


def test_a_table_whose_text_it_left_out_is_trained_again_and_keeps_its_records(release):
    study, records = release / "examples" / "study.yaml", release / "out" / "store" / "records"
    study.write_text(re.sub(r".*ignore.*\n", "", study.read_text()))
    summary = describe(plan(study, release / "out", seeds=0))
    assert "10 records were made from other data" in summary
    assert "10 trials: 0 done, 10 to train." in summary
    assert len([*records.iterdir()]) == len(read_runs(release / "out/study/runs.csv")) == 10


def test_a_program_written_against_it_runs(release):
    command = [sys.executable, "program.py", ROOT / "Snakefile"]
    subprocess.run(command, cwd=release, env=environment(), check=True)


def test_its_note_of_a_dataset_opens_and_yields_to_the_files(data, tmp_path):
    write_text(
        tmp_path / "store" / "datasets" / "air.json", json.dumps(["0123", "sizes and times"])
    )
    (study := tmp_path / "mine.yaml").write_text("datasets: air\nmethods: lp")
    assert plan(study, tmp_path).fingerprints("air") == ["0123"]
    assert plan(study, tmp_path, data=data).fingerprints("air") == ["9bf54aea50b28677"]
