"""Records that come in: their keys, their values, and the data that they were made from."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from goodie.data.datasets import DATASETS
from goodie.data.download import download_folder
from goodie.data.generated import generate
from goodie.records.runs import read_runs, write_runs
from goodie.records.store import Store
from goodie.study import steps
from goodie.study.soundness import fault
from goodie.study.study import load_study
from goodie.study.summary import describe
from goodie.workflow.drawing import write_report
from goodie.workflow.run import Run
from tests.helpers import goodie, plan, refused, runner

STUDY = "datasets: synthetic\nmethods: lp, gcn\nseeds: 0-1\nsettings: {max_epochs: 3}\n"


def trained(folder, text, graph):
    (study := folder / "mine.yaml").write_text(text)
    return study, [runner(graph).run(one)[0] for one in load_study(study).trials]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"test_accuracy": 81111111}, "test_accuracy is 81111111, and must be from 0 to 100"),
        ({"test_accuracy": None}, "test_accuracy is empty"),
        ({"val_accuracy": float("nan")}, "val_accuracy is nan"),
        ({"test_auc": 83.0}, "from 0 to 1"),
        ({"test_log_loss": float("inf")}, "finite"),
        ({"test_log_loss": -1}, "not negative"),
        ({"task": "graph"}, "not a task"),
        ({"settings": 3}, "JSON object"),
        ({"seed": 7}, "the key"),
        ({"method": "fp"}, "the key"),
        ({"dataset": "cora"}, "the key"),
        ({"mask": "structural"}, "the key"),
        ({"missing_rate": 0.5}, "the key"),
        ({"settings": {"hidden": 8}}, "the key"),
        ({"split": "development=250,per_class=5"}, "the key"),
        ({"metric": "macro_f1"}, "the key"),
        ({"revision": "2"}, "the key"),
        ({"fingerprint": "0123456789abcdef"}, "the key"),
    ],
    ids=str,
)
def test_a_wrong_row_is_named_and_nothing_is_adopted(changes, words, tmp_path):
    study, records = trained(tmp_path, STUDY, generate())
    write_runs(runs := tmp_path / "runs.csv", [records[0], records[1] | changes])
    out = ["--out", tmp_path / "out"]
    refused(goodie("bank", runs, "--study", study, *out), "runs.csv, line 3", words)
    refused(goodie("reproduce", study, "--reuse", runs, *out), "runs.csv, line 3", words)
    assert not list(tmp_path.rglob("*.json"))


@pytest.mark.parametrize("changes", [{"test_accuracy": 8111}, {"seed": 7}], ids=str)
def test_a_wrong_record_in_a_store_is_trained_again_and_is_not_passed_on(changes, tmp_path):
    study, records = trained(tmp_path, STUDY, generate())
    Store(tmp_path).put_all([records[0] | changes, *records[1:]])
    found = plan(study, tmp_path)
    assert (found.pending, found.damaged) == (found.selected[:1], {records[0]["key"]})
    result = goodie("bank", tmp_path, "--study", study, "--out", tmp_path / "other")
    refused(result, f"{records[0]['key']}.json")


def test_every_kind_of_trial_has_a_sound_record(tmp_path):
    answer = "goodie.Fit(p.x.nan_to_num()[:, :4], best_epoch=-1)"
    (tmp_path / "own.py").write_text(f"import goodie\ndef fit(p, s): return {answer}")
    own = "{name: own, file: own.py, scores: shares, settings: {weight_decay: 0.0, self_loops: on}}"
    text = f"""
datasets: synthetic
methods: [{own}, {{name: plain, file: own.py}}, goodie-as-described, logistic]
seeds: 0
settings: {{max_epochs: 2}}
experiments:
  - {{labels_per_class: [default, 5], validation_size: [train]}}
  - {{task: link, methods: [own, plain, lp], missing_rates: [1]}}
"""
    records = trained(tmp_path, text, generate())[1]
    write_runs(tmp_path / "runs.csv", records)
    assert len(records) == 11
    assert read_runs(tmp_path / "runs.csv", fault) == records


CHAMELEON = "datasets: chameleon\nmethods: lp\nseeds: 0-1\n"
SET_ASIDE, NOT_PUBLISHED = "2 records were made from other data", "is not the published Chameleon"


@pytest.fixture
def edited(data, tmp_path):
    """A data folder whose Chameleon has the published edges and labels, and other features."""
    (raw := tmp_path / "edited" / "Chameleon" / "raw").mkdir(parents=True)
    arrays = dict(np.load(data / "Chameleon" / "raw" / "chameleon_filtered.npz"))
    arrays["node_features"][0] += 1
    np.savez(raw / "chameleon_filtered.npz", **arrays)
    return tmp_path / "edited"


@pytest.mark.parametrize(
    ("made_from", "present", "count", "notes"),
    [
        ("published", "published", True, []),
        ("published", "none", True, []),
        ("edited", "published", False, [SET_ASIDE]),
        ("edited", "none", False, [SET_ASIDE]),
        ("edited", "edited", True, [NOT_PUBLISHED]),
        ("published", "edited", False, [NOT_PUBLISHED, SET_ASIDE]),
        ("published", "edited download", False, [NOT_PUBLISHED, SET_ASIDE]),
    ],
)
@pytest.mark.parametrize("route", ["--reuse", "runs.csv", "store"])
def test_records_count_only_for_the_data_that_is_here(
    made_from, present, count, notes, route, data, edited, tmp_path
):
    folders = {"published": data, "edited": edited}
    study, records = trained(tmp_path, CHAMELEON, DATASETS["chameleon"].load(folders[made_from]))
    if present == "edited download":
        shutil.copytree(edited, download_folder(), dirs_exist_ok=True)
    given = {"data": folders.get(present)}
    if route == "store":
        Store(tmp_path).put_all(records)
    elif route == "runs.csv":
        write_runs(tmp_path / "mine" / "runs.csv", records)
    else:
        write_runs(tmp_path / "theirs.csv", records)
        given["reuse"] = tmp_path / "theirs.csv"

    first = plan(study, tmp_path, **given)
    assert (len(first.results), len(first.notes)) == (2 * count, len(notes))
    assert all(words in describe(first) for words in notes)
    steps.adopt(first)
    assert len(plan(study, tmp_path, **given).results) == 2 * count
    assert len(Store(tmp_path).everything()[0]) == 2  # set aside is not lost


def test_a_first_run_on_other_data_says_so(edited, tmp_path):
    (study := tmp_path / "mine.yaml").write_text(CHAMELEON)
    assert NOT_PUBLISHED in describe(plan(study, tmp_path, data=edited))
    words = ["--dataset", "chameleon", "--method", "lp", "--seeds", "0", "--data", edited]
    assert NOT_PUBLISHED in goodie("run", *words).stderr


def test_the_report_says_when_a_name_stands_for_other_data(data, edited, tmp_path):
    for folder in (data, edited):
        records = trained(tmp_path, CHAMELEON, DATASETS["chameleon"].load(folder))[1]
        write_runs(tmp_path / "runs.csv", records)
        write_report(tmp_path / "runs.csv", tmp_path, [])
        is_said = "The data behind Chameleon" in (tmp_path / "report.html").read_text()
        assert is_said == (folder == edited)


def test_files_that_cannot_be_read_are_named_and_lose_no_record(data, edited, tmp_path):
    study, records = trained(tmp_path, CHAMELEON, DATASETS["chameleon"].load(data))
    Store(tmp_path).put_all(records)
    next(edited.rglob("*.npz")).write_text("<html>")
    found = plan(study, tmp_path, data=edited)
    assert (len(found.results), "is damaged" in found.notes[0]) == (2, True)


def test_a_download_that_turns_out_to_be_other_data_fails_the_run(data, edited, tmp_path):
    study, records = trained(tmp_path, CHAMELEON, DATASETS["chameleon"].load(data))
    Store(tmp_path).put_all(records)
    run = Run(before := plan(study, tmp_path), set())
    assert not before.pending
    run.succeed()
    shutil.copytree(edited, download_folder(), dirs_exist_ok=True)
    with pytest.raises(SystemExit, match="Chameleon turned out to be other data"):
        run.succeed()


def test_a_job_keys_its_records_by_the_graph_that_it_has(data, edited, tmp_path):
    """Another study may meanwhile have read other files under that name."""
    (study := tmp_path / "mine.yaml").write_text(CHAMELEON)
    ours = plan(study, tmp_path, data=data)
    steps.prepare(ours.request, "chameleon")
    other = shutil.copy(study, tmp_path / "other.yaml")
    steps.prepare(replace(ours.request, study=other, data=edited), "chameleon")
    steps.train(ours.request, *ours.blocks[0])
    found = read_runs(ours.folder.cell(ours.blocks[0]))
    assert [record["fingerprint"] for record in found] == [DATASETS["chameleon"].published] * 2
