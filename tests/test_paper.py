"""The paper's own tables and the report's opening, on made-up records."""

import json

import pytest

from goodie.analysis.runs import Runs
from goodie.data.datasets import DATASETS
from goodie.paper import claims, no_features, setup, summary, tables, verdicts
from goodie.paper.grid import HEADLINE_METHODS, LAMBDAS, is_reproduction
from goodie.records.runs import write_runs
from tests.helpers import goodie
from tests.made_up import cell, scaled


def headline(dataset, accuracy, methods=HEADLINE_METHODS):
    return [record for method in methods for record in cell(method, accuracy, dataset)]


def test_the_average_is_over_the_graphs_that_both_sides_have_in_full():
    records = headline("cora", 80) + headline("citeseer", 60) + headline("mine", 0)
    runs = Runs.of(records + headline("pubmed", 0, ["goodie"]))
    grid, *_ = tables.node_classification(runs, HEADLINE_METHODS).parts.values()
    assert grid.iloc[-3:, [0, 1, -1]].to_numpy().tolist() == [
        ["Average of 2", "ours", "70.00"],
        ["", "paper", f"{(79.58 + 66.44) / 2:.2f}"],
        ["Average of all 7", "paper", "75.02"],
    ]


def test_a_drop_is_relative_to_rate_0_on_the_same_seeds():
    records = cell("goodie", 79, rate=0, spread=1) + cell("goodie", 76, rate=1, seeds=1)
    row = next(iter(no_features.goodie_by_rate(Runs.of(records)).parts.values())).iloc[0]
    assert row["Missing rate: 0"].startswith("80.00")
    assert row["Missing rate: 1"].endswith("(-5.0%)")
    assert (row["Missing rate: 0.5"], row["Seeds"]) == ("not measured", 1)


@pytest.mark.parametrize(("extra_edges", "seeds"), [(0, 10), (1, 0)])
def test_the_nearest_evidence_needs_the_papers_graph_and_gets_no_verdict(extra_edges, seeds):
    size = DATASETS["wikics"].size
    counts = {"nodes": size.nodes, "edges": size.edges + extra_edges}
    runs = Runs.of(cell("goodie", 70.28, "wikics-structure", rate=1, **counts))
    data = no_features.nearest_evidence(runs).data.set_index(["dataset", "method"])
    row = data.loc["wikics-structure", "goodie"]
    assert (row["seeds"], row["paper_mean_at_0.9999"]) == (seeds, 70.28)
    assert set(verdicts.judged(runs)["verdict"]) == {"not measured"}
    assert set(claims.table(runs).data["verdict"]) == {"not measured"}


def test_validation_picks_lambda_for_the_manuscripts_loss_as_for_the_codes():
    records = cell("goodie", 70) + scaled(dict.fromkeys(LAMBDAS, (60, 99)) | {10: (61, 70)})
    for value in LAMBDAS:
        variant = "contrast=repulsion" + (f",lambda={value:g}" if value != 1 else "")
        val, test = (61, 68) if value == 0.1 else (60, 99)
        records += cell("goodie", test, variant=variant, val_accuracy=val)
    data = setup.manuscript(Runs.of(records), ["cora"]).data
    assert data[["mean", "code_mean"]].to_numpy().tolist() == [[68, 70]]


def test_the_opening_sentences_follow_the_records():
    runs = Runs.of(headline("cora", 79.58))
    judged = ["supported (provisional)", "mixed", "contradicted", *["not measured"] * 6]
    nodes, accuracy, links, held, rest = summary.sentences(
        runs, verdicts.counts(verdicts.judged(runs)), judged
    )
    assert "1 is reproduced, 5 are not reproduced and 36 are not measured" in nodes
    assert "on one graph is 79.6%" in accuracy
    assert links.endswith("64 are not measured.")
    assert "support 1 of the paper's 9 claims, provisionally: that the graph alone beats" in held
    assert rest.startswith("They contradict that attention is the best fusion;")


@pytest.mark.parametrize("was_paper", [True, False])
def test_a_released_folder_stays_the_kind_of_study_that_it_was(was_paper, tmp_path):
    write_runs(tmp_path / "runs.csv", cell("lp", 70))
    (tmp_path / "study.json").write_text(json.dumps({"title": "old", "is_paper": was_paper}))
    assert is_reproduction(Runs.read(tmp_path / "runs.csv")) == was_paper


def test_one_output_is_drawn_alone(tmp_path):
    write_runs(runs := tmp_path / "runs.csv", cell("lp", 70))
    out = tmp_path / "out"
    assert (
        "Did you mean 'datasets'"
        in goodie("render", runs, "--out", out, "--only", "dataset").output
    )
    assert goodie("render", runs, "--out", out, "--only", "datasets").exit_code == 0
    assert {file.stem for file in out.glob("*/*")} == {"datasets", "setup"}
    assert (out / "tables" / "datasets.md").read_text().startswith("# Datasets (Table 1)")
