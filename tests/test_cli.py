"""`goodie run`, `goodie verify` and the records that they share."""

import json
import subprocess
import sys

import pandas as pd
import pytest
import torch

from goodie.errors import UserError
from goodie.files import atomic
from goodie.records.runs import read_runs, write_runs
from goodie.records.store import DamagedRecordError, Store
from goodie.study import verification
from tests.helpers import environment, goodie, refused, runner, trial

RUN = ["run", "--dataset", "synthetic", "--method", "goodie", "--device", "cpu"]


def records(*arguments):
    result = goodie(*RUN, "--json", *arguments)
    assert result.exit_code == 0, result.output
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_json_records_and_the_store(tmp_path):
    found = records(
        "--seeds", "0,2", "--set", "max_epochs=3", "--set", "Fusion=SUM", "--out", tmp_path
    )
    assert [(r["seed"], r["epochs"], r["variant"]) for r in found] == [
        (s, 3, "fusion=sum,max_epochs=3") for s in (0, 2)
    ]
    assert [Store(tmp_path).get(record["key"]) for record in found] == found
    write_runs(tmp_path / "runs.csv", found)
    assert read_runs(tmp_path / "runs.csv") == found


def test_a_default_is_no_variant_and_lp_has_no_mask():
    (record,) = records("--method", "LP", "--seeds", "0", "--set", "alpha=0.90")
    assert (record["variant"], record["mask"], record["missing_rate"]) == ("", "", None)


def test_a_rate_has_one_spelling():
    keys = {
        records("--seeds", "0", "--set", "max_epochs=1", "--missing-rate", rate)[0]["key"]
        for rate in ("0.1", "0.10", "1e-1")
    }
    assert len(keys) == 1


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--dataset coar", "Did you mean 'cora'"),
        ("--method goody", "Did you mean 'goodie'"),
        ("--mask structure", "Did you mean 'structural'"),
        ("--missing-rate 1.5", "from 0 to 1"),
        ("--missing-rate nan", "from 0 to 1"),
        ("--seeds 9-0", "Seeds are written"),
        ("--seeds 0-999999999", "limit"),
        ("--set lamda=1", "Did you mean 'lambda'"),
        ("--set tau=0", "tau"),
        ("--set tau=inf", "finite"),
        ("--set tau", "KEY=VALUE"),
        ("--method mlp --task link", "doesn't do the link task"),
        ("--device cuda:99", "CUDA"),
        ("--dataset cora --data nowhere", "is missing"),
        ("--dataset cora", "download"),
    ],
)
def test_mistakes(arguments, words, tmp_path):
    refused(goodie(*RUN, "--out", tmp_path, *arguments.split()), words)
    assert not list(tmp_path.iterdir())


def test_cuda_without_a_card_is_an_error(monkeypatch, tmp_path):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    refused(goodie(*RUN, "--device", "cuda"), "--device cpu")
    for flags in (["--device", "cuda"], ["--profile", "gpu"]):
        refused(goodie("reproduce", "--out", tmp_path, *flags), "No CUDA card")


def test_planning_drawing_and_help_import_no_torch():
    modules = "goodie.cli.main, goodie.workflow.launch, goodie.workflow.dag, goodie.tables.graph"
    modules += ", goodie.paper.report"
    code = f"import sys, {modules}, goodie.analysis.ablations; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], env=environment()).returncode == 0


def test_the_library_imports_nothing_of_the_commands():
    code = "import sys, goodie; goodie.fit; sys.exit(len({*sys.argv} & {*sys.modules}))"
    command = [sys.executable, "-c", code, "click", "snakemake", "papermill"]
    assert subprocess.run(command, env=environment()).returncode == 0


def test_run_needs_none_of_the_workflows_libraries():
    absent = ["snakemake", "ogb", "pydantic", "gensim", "papermill", "seaborn"]
    code = f"import sys; sys.modules.update(dict.fromkeys({absent})); import goodie.__main__"
    command = [sys.executable, "-c", code, *RUN, "--seeds", "0", "--set", "max_epochs=1"]
    assert subprocess.run(command, env=environment()).returncode == 0


@pytest.mark.parametrize(
    ("changes", "status"),
    [
        ({}, 0),
        ({"test_accuracy": 0.4}, 1),
        ({"test_accuracy": 2.5, "hardware": " elsewhere"}, 0),
        ({"test_accuracy": 3.5, "hardware": " elsewhere"}, 1),
        ({"observed_entries": 1, "hardware": " elsewhere"}, 1),
    ],
)
def test_verify(changes, status, tmp_path):
    (record,) = records("--seeds", "1", "--set", "max_epochs=5")
    write_runs(
        tmp_path / "runs.csv", [record | {key: record[key] + more for key, more in changes.items()}]
    )
    result = goodie("verify", tmp_path / "runs.csv", "--device", "cpu")
    assert (result.exit_code, "MISMATCH" in result.output) == (status, bool(status))
    assert ("elsewhere, which may round" in result.output) == (status and "hardware" in changes)
    stored, new = record["test_accuracy"] + changes.get("test_accuracy", 0), record["test_accuracy"]
    assert f"test accuracy stored {stored:.2f}, new {new:.2f}" in result.output


@pytest.mark.parametrize(
    "damage", [lambda t: t[:40], lambda t: "", lambda t: t.replace('"seed": 0', '"seed": 1')]
)
def test_a_damaged_record_is_noticed(damage, tmp_path):
    (record,) = records("--method", "lp", "--seeds", "0", "--out", tmp_path)
    path = Store(tmp_path).record_path(record["key"])
    path.write_text(damage(path.read_text()))
    with pytest.raises(DamagedRecordError):
        Store(tmp_path).get(record["key"])


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda t: t[:-30], "cut off"),
        (lambda t: t[:-2] + "2\n", "newer goodie"),
        (lambda t: t.replace(",", ";"), "no column"),
        (lambda t: t.replace("test_accuracy", "Accuracy"), "no column 'test_accuracy'"),
    ],
)
def test_a_runs_file_that_cannot_be_read_whole_is_refused(damage, words, tmp_path):
    write_runs(path := tmp_path / "runs.csv", records("--method", "lp", "--seeds", "0"))
    path.write_text(damage(path.read_text()))
    with pytest.raises(UserError, match=words):
        read_runs(path)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "file").write_text("old")
    with pytest.raises(OSError, match="No space"), atomic(path) as draft:
        draft.write_text("ne")
        raise OSError(28, "No space left on device")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_later_column_may_be_absent_or_unknown(tmp_path):
    (record,) = records("--method", "lp", "--seeds", "0")
    write_runs(path := tmp_path / "runs.csv", [record | {"later": "kept"}])
    assert read_runs(path) == [record | {"later": "kept"}]
    pd.read_csv(path, dtype=str).drop(columns=["later", "split"]).to_csv(path, index=False)
    assert read_runs(path) == [record | {"split": ""}]


def test_banking_adds_a_studys_records_and_loses_none(tmp_path):
    (study := tmp_path / "mine.yaml").write_text("datasets: synthetic\nmethods: lp\nseeds: 0-2\n")
    for number, seeds in enumerate(("2,7", "0")):
        records("--method", "lp", "--seeds", seeds, "--out", tmp_path / str(number))
        goodie("bank", tmp_path / str(number), "--study", study, "--out", tmp_path)
    assert [record["seed"] for record in read_runs(tmp_path / "mine" / "runs.csv")] == [0, 2]
    assert len(Store(tmp_path).everything()[0]) == 3
    refused(goodie("bank", tmp_path / "mine", "--study", study, "--out", tmp_path), "no output")


@pytest.mark.parametrize(
    ("method", "rate", "exact"),
    [("fp", 0, True), ("gcn-mask", 0.5, True), ("gcn-mask", 0, False), ("gcnmf", 0.5, False)],
)
def test_verify_asks_for_equality_where_rounding_is_fixed(method, rate, exact):
    record = runner().run(trial(method, rate=rate, max_epochs=1))[0]
    assert verification.same_rounding(record, record, record["fingerprint"]) == exact


@pytest.mark.parametrize(("contrast", "exact"), [("exact", False), ("scaled", True)])
def test_verify_allows_for_the_low_rank_on_large_graphs(contrast, exact):
    record = runner().run(trial("goodie", contrast=contrast, max_epochs=1))[0]
    assert verification.same_rounding(record, record, record["fingerprint"])
    large = record | {"nodes": 20_000}
    assert verification.same_rounding(large, large, record["fingerprint"]) == exact
