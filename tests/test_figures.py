"""What the figures draw and leave out, on made-up records."""

import pytest

from goodie.analysis import ablations, lambdas, leaderboard, quilt, ranking, scores, titles
from goodie.analysis.curves import by_rate
from goodie.analysis.pointing import Trace
from goodie.analysis.runs import Runs
from goodie.errors import UserError
from goodie.paper import curves as papers
from goodie.paper import grid
from goodie.paper.publish import Publisher
from goodie.records.runs import write_runs
from goodie.workflow.drawing import write_report
from tests.made_up import cell, scaled, variants

LEADERS = ["goodie", "lp", "fp"]
CORA = [("cora", "uniform")]


def curves(records, datasets=("cora",), methods=LEADERS):
    return papers.by_rate(Runs.of(records), methods, datasets, ["uniform"])


def heights(figure, label):
    return [list(line.get_ydata()) for line in figure.axes[0].lines if line.get_label() == label]


def test_goodies_lead_is_over_the_baseline_that_is_best_on_validation():
    records = [r for method in grid.METHODS[:4] for r in cell(method, 60, val_accuracy=50)]
    records += cell("pagnn", 55, val_accuracy=51) + cell("goodie", 70)
    figure = papers.lead_by_rate(Runs.of(records), grid.METHODS[:5], ["cora"])
    ((points, _, _),) = figure.axes[0].containers
    assert list(points.get_ydata()) == [15]


def test_every_method_is_named_in_its_group_and_is_told_apart_without_colour():
    figure = curves([r for method in grid.METHODS for r in cell(method, 60)], methods=grid.METHODS)
    names = [text.get_text() for text in figure.legends[0].texts if text.get_text()]
    assert names[2:10] == [
        *("GNN-based", "GCN", "GCN-NM", "GCNMF", "PaGNN"),
        *("Structure-based", "DeepWalk", "Node2Vec"),
    ]
    markers = {line.get_marker() for line in figure.axes[0].lines if line.get_label() in names}
    assert len(markers) == len(grid.METHODS)


def test_published_values_are_ringed():
    figure = curves(cell("goodie", 70) + cell("gcn", 60), methods=["gcn", "goodie"])
    assert heights(figure, "GCN") == [[60]]
    rings = [line for line in figure.axes[0].lines if line.get_fillstyle() == "none"]
    assert [y for line in rings for y in line.get_ydata()] == [79.58]


def test_an_ablations_bars_are_on_the_seeds_that_all_of_its_values_have():
    records = cell("goodie", 70, spread=3) + variants("fusion", ["sum"], 60, seeds=1)
    (ax,) = ablations.bars(Runs.of(records), "fusion", titles.FUSIONS, CORA).axes
    assert [bar.get_width() for bar in ax.patches] == [73, 60]
    assert ax.get_title("right") == "1 seed"


def test_the_attentions_band_is_over_nodes_and_says_how_many_seeds_have_it():
    weights = {"attention_labels": 0.75, "attention_features": 0.25}
    records = cell("goodie", 70, attention_std=0.125, **weights)[:1]
    records += cell("goodie", 70, **weights)[1:]
    (ax,) = ablations.attention(Runs.of(records), ["cora"], ["uniform"]).axes
    assert ax.collections[0].get_segments()[0][:, 1].tolist() == [0.625, 0.875]
    assert ax.get_title("right") == "10 seeds; band: 1 seed"
    records += cell("goodie", 70, rate=0.5, **weights)
    (ax,) = ablations.attention(Runs.of(records), ["cora"], ["uniform"]).axes
    assert ax.get_title("right") == "10 seeds; band: 1 seed, in part"


def test_the_heat_map_marks_cells_with_few_seeds():
    records = cell("goodie", 70) + variants("lambda", ["10"], 68, seeds=3)
    figure = lambdas.heat_maps(Runs.of(records), ["cora"], ["uniform"], [0.1, 1, 10])
    assert [text.get_text() for text in figure.axes[0].texts] == ["–", "70.0", "68.0 (n=3)"]
    assert [patch.get_x() for patch in figure.axes[0].patches] == [2]


def test_a_line_is_dotted_across_rates_that_were_not_measured():
    figure = curves([r for rate in (1, 0.9999, 0.5) for r in cell("goodie", 70 - rate, rate=rate)])
    dotted = [
        list(line.get_ydata()) for line in figure.axes[0].lines if line.get_linestyle() == ":"
    ]
    assert dotted == [pytest.approx([69.0001, 69.5])]


@pytest.mark.parametrize(("rates", "points"), [(grid.RATES, 14), (grid.RATES[:3], 4)])
def test_a_whole_curve_keeps_to_the_papers_rates(rates, points):
    records = [record for rate in (*rates, 0.995) for record in cell("goodie", 70, rate=rate)]
    lines = [line for line in curves(records).axes[0].lines if line.get_label() == "GOODIE"]
    assert len({x for line in lines for x in line.get_xdata()}) == points


def test_one_rate_sets_the_methods_side_by_side():
    records = cell("goodie", 70, spread=2) + cell("lp", 65) + cell("fp", 60)
    for figure in (curves(records), by_rate(Runs.of(records), LEADERS, ["cora"], "uniform")):
        (ax,) = figure.axes
        assert [label.get_text() for label in ax.get_xticklabels()] == ["GOODIE", "LP", "FP"]
        points = [line.get_xydata().tolist() for line in ax.lines[:3]]
        assert points == [[[0, 70]], [[1, 65]], [[2, 60]]]
        assert ax.collections[0].get_segments()[0].tolist() == [[0, 68], [0, 72]]
        assert ax.get_xlabel() == "0.01% observed"


def test_one_seed_has_no_deviation():
    records = [r for m in ("goodie", "mine") for rate in (0.5, 0.9) for r in cell(m, 70, rate=rate)]
    runs = Runs.of([r for r in records + cell("lp", 60) if r["seed"] == 0])
    traces = by_rate(runs, runs.methods, ["cora"], "uniform").findobj(Trace)
    assert {text for one in traces for text in one.texts.values()} == {"70.0", "60.0"}
    shown = [scores.table(runs, "node"), scores.by_rate(runs, runs.methods)]
    assert all(table.data["std"].isna().all() for table in shown)
    assert not any("±" in table.markdown() for table in (*shown, ranking.leaderboard(runs)))


def test_a_misspelt_name_is_refused():
    runs = Runs.of(cell("goodie", 70))
    with pytest.raises(UserError, match="Did you mean 'goodie'"):
        papers.by_rate(runs, ["goodi"], ["cora"], ["uniform"])
    with pytest.raises(UserError, match="Did you mean 'pubmed'"):
        papers.by_rate(runs, ["goodie"], ["pubmd"], ["uniform"])


def test_a_study_that_sees_no_features_still_has_its_figure():
    assert heights(curves(cell("lp", 65), ["Cora"]), "LP") == [[65]]


def test_what_was_not_measured_is_a_line_of_the_caption(tmp_path):
    records = [record for method in LEADERS for record in cell(method, 70)]
    runs, datasets = Runs.of(records), ["cora", "wikics"]
    drawn = {
        "accuracy_by_rate_uniform": curves(records, datasets),
        "fusion": ablations.bars(runs, "fusion", titles.FUSIONS, CORA),
        "embeddings": ablations.embeddings(runs, datasets),
        "scaled_pseudocon": lambdas.scaled_bars(runs, datasets, grid.LAMBDAS),
        "lambda_sensitivity": lambdas.heat_maps(runs, datasets, grid.MASKS, grid.LAMBDAS),
    }
    assert [len(figure.axes) for figure in drawn.values()] == [1, 0, 0, 0, 0]
    for name, figure in drawn.items():
        Publisher(runs, tmp_path).figure(name, figure)
    write_runs(tmp_path / "runs.csv", records)
    write_report(tmp_path / "runs.csv", tmp_path, [f"figures/{name}" for name in drawn])
    page = (tmp_path / "report.html").read_text()
    assert page.count("<img") == 1
    assert "Not measured: WikiCS." in page
    assert "Not measured: Cora (uniform)." in page
    assert page.count("Not measured: Cora, WikiCS.") == 2
    assert "Not measured: the sweep on Cora, WikiCS." in page


def test_the_labels_of_epoch_times_stay_apart_on_five_graphs():
    records, names = [], ["cora", "citeseer", "pubmed", "coauthor-cs", "coauthor-physics"]
    for name, seconds in zip(names, (1, 1, 5, 40, 150), strict=True):
        records += cell("goodie", 70, name, train_cpu_seconds=seconds)
        records += scaled({0.1: (60, 70)}, dataset=name, train_cpu_seconds=seconds / 8)
    figure = lambdas.scaled_sweep(Runs.of(records), names, [0.1])
    figure.draw_without_rendering()
    ax = figure.axes[-1]
    boxes = [text.get_window_extent() for text in (*ax.texts, *ax.get_yticklabels())]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * 15
    assert {"10", "100"} <= {label.get_text() for label in ax.get_xticklabels()}


def test_a_graph_whose_two_losses_ran_on_unlike_hardware_is_named():
    records = []
    for name, hardware in (("cora", "one"), ("pubmed", "another")):
        records += cell("goodie", 70, name, hardware=hardware, train_cpu_seconds=8)
        records += scaled({0.1: (60, 70)}, dataset=name, hardware="one", train_cpu_seconds=1)
    figure = lambdas.scaled_sweep(Runs.of(records), ["cora", "pubmed"], [0.1])
    assert figure.get_label() == "Not measured: times on like hardware for PubMed."


def test_the_leaderboards_ticks_stay_apart_in_five_columns():
    records = [
        record
        for rate in (0, 0.5, 0.9, 0.995, 0.9999)
        for method, score in (("goodie", 80), ("correct-smooth-fixed", 10), ("quilt", 87))
        for record in cell(method, score, rate=rate)
    ]
    figure = leaderboard.leaderboard(Runs.of(records))
    figure.draw_without_rendering()
    boxes = [text.get_window_extent().padded(1) for text in figure.axes[4].get_xticklabels()]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * 6


def test_quilts_weights_are_means_over_the_seeds():
    one, two = (cell("quilt", 80, seeds=2, chosen={"own": w, "prior": -1}) for w in (1, 0))
    figure = quilt.weights(Runs.of([one[0], two[1]]), ["cora"], ["uniform"], [1, 0.9999])
    drawn = dict(zip(quilt.EXPERTS, figure.axes[0].images[0].get_array().tolist(), strict=True))
    assert (drawn["own"], drawn["prior"], drawn["smooth"]) == ([0.5], [-1], [None])


def test_accuracy_against_time_uses_the_seeds_that_all_methods_have():
    records = cell("quilt", 80, spread=1, cpu_seconds=0.5) + cell("fp", 60, seeds=1, cpu_seconds=4)
    figure = leaderboard.accuracy_by_time(
        Runs.of(records), ["fp", "quilt"], [("cora", "uniform", 0.9999)]
    )
    assert [line.get_xydata().tolist() for line in figure.axes[0].lines] == [[[4, 60]], [[0.5, 81]]]


def test_times_within_a_power_of_ten_are_labelled_in_plain_numbers():
    runs = Runs.of(cell("quilt", 80, cpu_seconds=2) + cell("fp", 60, cpu_seconds=4))
    figure = leaderboard.accuracy_by_time(runs, ["fp", "quilt"], [("cora", "uniform", 0.9999)])
    figure.draw_without_rendering()
    labels = {label.get_text() for label in figure.axes[0].get_xticklabels(minor=True)}
    assert {"2", "3", "4"} <= labels


def test_quilts_lead_is_paired_and_its_mean_needs_every_dataset():
    records = cell("quilt", 80, spread=1) + cell("quilt", 70, "citeseer")
    records += cell("goodie", 77, seeds=3, spread=1) + cell("goodie", 69, "citeseer", seeds=3)
    runs = Runs.of(records + cell("fp", 60))
    places = quilt.places(runs, grid.DATASETS, ["uniform"], [0.9999])
    table = quilt.controls(runs, {"Headline": ([("goodie", ""), ("fp", "")], places)})
    leads = table.data.set_index(["method", "dataset"])["quilt_ahead"]
    assert leads["GOODIE"].to_dict() == {"Cora": 3, "CiteSeer": 1, "Mean": 2}
    assert leads["FP"].to_dict() == {"Cora": 20}
    assert "77.33, +3.00 [+3.00, +3.00] (n=3)" in table.markdown()
    assert "not measured" in table.markdown()
    seeds = table.data.set_index(["method", "dataset"])["seeds"]
    assert seeds["Quilt"].to_dict() == {"Cora": 10, "CiteSeer": 3, "Mean": 3}


def test_a_graph_without_features_adds_no_panel():
    records = cell("goodie", 80) + cell("goodie", 70, "wikics-structure", rate=1, features=0)
    records += cell("quilt", 70, "bare", features=0) + cell("quilt", 70, "full", features=3)
    assert "wikics-structure" not in grid.graphs(Runs.of(records))
    assert quilt.usual_places(Runs.of(records)) == (["full"], [0.9999])
