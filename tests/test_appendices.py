"""Each appendix has the outputs that it lists, in files of its own."""

import pandas as pd

from goodie.analysis.outputs import reported
from goodie.records.about import About
from goodie.records.runs import write_runs
from goodie.workflow import drawing
from goodie.workflow.leftovers import leftovers
from tests.helpers import goodie, plan
from tests.made_up import cell


def test_a_reproduction_renames_only_what_is_taken(tmp_path):
    (tmp_path / "mine.yaml").write_text(
        "paper: true\ndatasets: cora\nmethods: lp\nappendix: [label-budget]"
    )
    drawn = drawing.outputs(plan(tmp_path / "mine.yaml", tmp_path).study)
    apart = {str(one) for one in drawn if one.appendix}
    assert apart == {"figures/label_budget", "tables/label_budget", "tables/label-budget-datasets"}


def test_a_study_and_two_appendices_each_have_their_main_table(tmp_path):
    means = {"": 60, "robustness/": 70, "label-budget/": 80}
    records = [r for part, mean in means.items() for r in cell("fp", mean, listed_as=f"{part}fp")]
    write_runs(runs := tmp_path / "runs.csv", records)
    parts = {
        name: About(name, figures=[], tables=["Main"]) for name in ("robustness", "label-budget")
    }
    About.path(runs).write_text(About("mine", appendix=parts).text())
    out = tmp_path / "mine"
    assert goodie("render", runs, "--out", out).exit_code == 0

    names = ["main", "robustness-main", "label-budget-main"]
    assert [pd.read_csv(out / f"tables/{name}.csv")["mean"][0] for name in names] == [60, 70, 80]
    assert r"\label{tab:robustness-main}" in (out / "tables/robustness-main.tex").read_text()
    assert {f"tables/{name}" for name in names} <= reported(out)
    assert "<h2>robustness</h2>" in (out / "report.html").read_text()

    (tmp_path / "mine.yaml").write_text("datasets: cora\nmethods: fp")
    alone = plan(tmp_path / "mine.yaml", tmp_path)
    gone = {
        file.relative_to(out).as_posix() for file in leftovers(alone, drawing.outputs(alone.study))
    }
    assert {"tables/robustness-main.md", "notebooks/robustness/main.ipynb"} <= gone
    assert len(gone) == 8
