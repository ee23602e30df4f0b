"""The main table, and the table and figure of pooled labels, on made-up records."""

import shutil
import subprocess
from itertools import product

import pytest

from goodie.analysis import budgets, main_table, pooled, report, setup, sweeps
from goodie.analysis.outputs import reported
from goodie.data.masks import MASKS
from goodie.paper import beyond
from goodie.records.about import About
from goodie.records.runs import write_runs
from tests.helpers import goodie
from tests.made_up import HAIR, SETTINGS, cell, own

POOLS = {
    "development=1500,per_class=20,pooled=true": 1500,
    "development=1500,per_class=5,validation=none,pooled=true": 35,
    "development=1500,per_class=20,validation=none,pooled=true": 140,
}


def main(records, **about):
    runs = own(records, **about)
    return main_table.table(runs, runs.methods)


def small():
    """FISF's lead has p = 0.04 alone."""
    records = cell("lp-all-labels", 99)
    for rate, lead in ((0.5, 5), (0.9, -5)):
        records += cell("goodie", 70, rate=rate) + cell("a_b", 70 + lead, rate=rate, spread=1)
        records += cell("fisf", 70.8, rate=rate, spread=1)
    return records


def wide(graphs, masks, rates):
    return [
        record
        for graph, mask, rate, number in product(range(graphs), masks, rates, range(8))
        for record in cell(f"m{number}", 60 + number + 10 * rate, f"g{graph}", rate, 2, mask=mask)
    ]


def in_pools():
    return [
        record
        for (split, size), rate in product(POOLS.items(), (0.5, 0.9999))
        for method, mean in (("quilt", 60 + size / 100), ("fp", 61.4))
        for record in cell(
            method,
            mean,
            "cora",
            rate,
            5,
            spread=HAIR * (method == "fp"),
            split=split,
            train_size=size,
            val_size=0,
        )
    ]


def test_the_best_the_second_and_the_corrected_tests_are_marked():
    table = main(small())
    heading, rows, *notes = table.markdown().split("\n\n")
    assert heading == "**Test accuracy (%), uniform mask; 10 seeds**"
    head, _, *body = ([one.strip() for one in row.split("|")[1:-1]] for row in rows.splitlines())
    assert head == ["Method", "Cora: 50% missing", "Cora: 90% missing"]
    assert [row[1:] for row in body] == [
        ["70.00 ± 0.00", "<ins>70.00 ± 0.00</ins>"],
        ["**75.00 ± 1.00 ↑**", "65.00 ± 1.00 ↓"],
        ["<ins>70.80 ± 1.00</ins>", "**70.80 ± 1.00**"],
        ["99.00 ± 0.00", "99.00 ± 0.00"],
    ]
    assert body[-1][0].endswith("(unranked)")
    assert "than GOODIE" in notes[1] and "the whole table (4 tests)" in notes[1]
    fisf = table.data.query("method == 'fisf'")["holm_p"]
    assert fisf.tolist() == pytest.approx([0.08, 0.08], abs=0.001)


def test_a_loss_is_best_when_lowest_and_a_shared_first_place_leaves_no_second():
    losses = {"goodie": 0.5, "fp": 0.25, "gcn": 0.25}
    records = [
        r
        for method, loss in losses.items()
        for r in cell(method, 0, spread=HAIR, test_log_loss=loss)
    ]
    text = main(records, measure="log_loss").markdown()
    assert text.count("**0.250 ± 0.000 ↓**") == 2
    assert "<ins>" not in text
    assert "↑ is worse and ↓ better" in text


def test_one_seed_has_no_deviation_and_no_test():
    text = main([record for record in small() if record["seed"] == 0]).markdown()
    assert not set("±↑↓") & set(text)


def test_a_method_that_failed_or_has_fewer_seeds_shows_it():
    table = main(cell("goodie", 70) + cell("fp", 60, seeds=1), methods=["broken"])
    (part,) = table.parts.values()
    assert part["Cora"].tolist() == ["not measured", "70.00 ± 0.00", "60.00 (n=1)"]
    assert main([], methods=["broken"]).notes == ["Not measured."]


def test_budgets_are_columns_under_their_graph():
    splits = ["development=1500,per_class=5,validation=train", "development=1500,per_class=20"]
    places = product(splits, ["cora", "pubmed"])
    (part,) = main(
        [r for s, graph in places for r in cell("fp", 70, graph, split=s)]
    ).parts.values()
    assert list(part.columns[1:3]) == [
        "Cora: 5 labels a class: as many to validate",
        "Cora: 20 labels a class: all to validate",
    ]


def test_html_groups_the_columns_and_has_no_tag_of_a_users():
    page = report.html(main(small() + cell("<ins><b>x", 1, rate=0.5)).markdown())
    assert '<th colspan="2">Cora</th></tr><tr><th>Method</th><th>50% missing</th>' in page
    assert page.count("<ins>") == 2
    assert "&lt;ins&gt;&lt;b&gt;x" in page
    assert "<script>" not in report.html("<script>\n\na <script>")


def test_many_columns_are_stacked_and_too_many_are_averaged():
    stacked = main(wide(5, ["uniform", "structural"], [0.5, 0.9]))
    assert [part.shape[1] - 1 for part in stacked.parts.values()] == [8, 8, 4]
    by_mask = main(wide(2, ["uniform", "structural"], [n / 10 for n in range(11)]))
    assert by_mask.data.query("method == 'm0'")["mean"].tolist() == [65] * 4

    records = wide(9, MASKS, [0.5, 0.9])
    averaged = main(records[1:])  # one trial of m0 on g0 is lost
    assert "mean over the masks and missing rates" in next(iter(averaged.parts))
    assert averaged.notes[0].startswith("The 126 columns")
    first = averaged.data.query("method == 'm0'")
    assert first[["mean", "seeds"]].to_numpy().tolist() == [[67, 1], *[[67, 2]] * 8]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_it_is_one_float_that_fits_a_page(tmp_path):
    odd = small() + cell(r"\input{x}_%&", 1, rate=0.5)
    studies = odd, wide(5, ["uniform", "structural"], [0.5, 0.9]), wide(50, ["uniform"], [0.5])
    texts = [main(records).latex() for records in studies]
    assert [text.count(r"\begin{table}") for text in texts] == [1, 1, 1]
    assert r"\multicolumn{2}{c}{Cora} \\" + "\n" + r"\cmidrule(lr){2-3}" in texts[0]
    assert r"a\_b & \textbf{75.00 $\pm$ 1.00 $\uparrow$}" in texts[0]
    start = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "all.tex").write_text("\n".join([start, *texts, r"\end{document}"]))
    done = subprocess.run(["pdflatex", "-halt-on-error", "all"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stdout[-2000:]
    assert b"Overfull" not in done.stdout and b"too large" not in done.stdout


def test_a_reproductions_main_table_keeps_to_the_headline():
    records = cell("goodie", 70) + cell("lp", 60) + cell("goodie", 80, rate=0.5)
    runs = beyond.headline(own(records + cell("fp", 1, rate=0.5), paper=True))
    data = main_table.table(runs, runs.methods).data
    assert data[["method", "mean"]].to_numpy().tolist() == [["goodie", 70], ["lp", 60]]


def test_pooled_labels_are_drawn_by_their_total():
    runs = own(in_pools(), reference="quilt")
    ax, _ = pooled.curves(runs, ["quilt"]).axes
    assert ax.lines[0].get_xydata().tolist() == [[35, 60.35], [140, 61.4], [1500, 75]]
    assert ax.get_xscale() == "log"
    ticks = [label.get_text() for label in ax.get_xticklabels()]
    assert ticks == ["35\n5 a class", "140\n20 a class", "1,500"]
    (part,) = pooled.table(runs, runs.ranked).parts.values()
    assert part.iloc[1, 1:4].to_dict() == {
        "Cora: 50% missing: 35 labels": "61.40 ± 0.00 ↑",
        "Cora: 50% missing: 140 labels": "61.40 ± 0.00",
        "Cora: 50% missing: 1,500 labels": "61.40 ± 0.00 ↓",
    }


def test_pooled_budgets_bring_their_own_outputs(tmp_path):
    write_runs(runs := tmp_path / "runs.csv", in_pools())
    About.path(runs).write_text(About("mine").text())
    assert goodie("render", runs, "--out", tmp_path).exit_code == 0
    drawn = reported(tmp_path)
    assert {"figures/pooled_labels", "tables/pooled_labels"} <= drawn
    assert not {"figures/label_budget", "tables/label_budget"} & drawn


def test_pooled_and_training_labels_keep_to_their_own_figures():
    split = "development=1500,per_class={},validation=train"
    sizes = {"train_size": 7, "classes": 7, "rate": 0.5}
    apart = [r for n in (1, 5) for r in cell("fp", 50 + n, split=split.format(n), **sizes)]
    runs = own(in_pools() + apart)
    assert budgets.table(runs, ["fp"]).data["mean"].tolist() == [51, 55]
    assert len(budgets.curves(runs, ["fp"]).axes) == 1
    assert pooled.table(runs, ["fp"]).data["labels"].tolist() == [35, 140, 1500] * 2


def test_values_that_folds_choose_among_are_listed():
    runs = own(
        cell("goodie", 70, settings=SETTINGS | {"alpha": [0.8, 0.99], "lambda": [1], "tau": 1})
    )
    (part,) = setup.settings_table(
        setup.goodie_settings(runs, ["cora"], ["uniform"])
    ).parts.values()
    assert part["α"].tolist() == ["0.8 or 0.99"]
    assert "alpha 0.8 or 0.99" in setup.provenance(runs)["Methods"].iloc[0, -1]
    assert sweeps.lambdas(runs) == []
