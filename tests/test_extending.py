"""A method, a mask, a metric and a figure are added as docs/developing.md says, in a copy."""

import json
import shutil

import pandas as pd
import pytest
from PIL import Image

from goodie.paths import ROOT
from tests.helpers import shell
from tests.test_docs import PAGES, blocks

STUDY = """
datasets: [synthetic]
methods: [lp, means, {name: own, file: own.py, settings: {fusion: late}}]
masks: [columns]
missing_rates: [0.5]
seeds: 0-1
measure: weighted_f1
search: {candidates: 2}
experiments: [{}, {methods: [goodie]}]
tables: [leaderboard, accuracy_by_rate]
figures: [leaderboard, accuracy_by_rate_columns, epochs]
"""


def test_one_new_file_each(tmp_path):
    for name in ("goodie", "workflow", "notebooks", "envs"):
        shutil.copytree(ROOT / name, tmp_path / name)
    shutil.copy(ROOT / "Snakefile", tmp_path)
    method, mask, metric, figure = blocks("python", PAGES["developing.md"])
    metrics = tmp_path / "goodie/spec/metrics.py"
    before, after = metrics.read_text().split("}\nMEASURES")
    metrics.write_text(f"{before}    {metric}}}\nMEASURES{after}")
    (tmp_path / "goodie/methods/means.py").write_text(method)
    (tmp_path / "goodie/data/masks/columns.py").write_text(mask)
    notebook = json.loads((path := tmp_path / "notebooks/leaderboard.ipynb").read_bytes())
    text, code = notebook["cells"][-2:]
    notebook["cells"] += [text | {"id": "a", "source": "## Epochs\n\nUntil the stop."}]
    notebook["cells"] += [code | {"id": "b", "source": figure}]
    path.write_text(json.dumps(notebook))
    (tmp_path / "own.py").write_text("def fit(p, s): return p.one_hot(p.train_mask)")
    (tmp_path / "mine.yaml").write_text(STUDY)

    shell("reproduce", "mine.yaml", cwd=tmp_path, PYTHONPATH=str(tmp_path))
    results = tmp_path / "results" / "mine"
    board = pd.read_csv(results / "tables/leaderboard.csv")
    assert set(board["mask"]) == {"columns"}
    assert set(board.dropna(subset="rank")["method"]) == {"goodie", "lp", "means", "own"}
    listed = pd.read_csv(results / "runs.csv").query("method == 'means'")["listed_as"]
    assert listed.str.count("search/means").sum() == listed.str.count("(^| )means$").sum() == 2
    recorded = pd.read_csv(results / "runs.csv").query(
        "method == 'goodie' and listed_as.str.contains('(?:^| )goodie$')"
    )
    assert recorded["test_weighted_f1"].ne(recorded["test_accuracy"]).all()
    shown = board.set_index("method").loc["goodie", "accuracy"]
    assert shown == pytest.approx(recorded["test_weighted_f1"].mean(), abs=1e-3)
    with Image.open(results / "figures/accuracy_by_rate_columns.png") as image:
        (panel,) = json.loads(image.info["Lines"])["panels"]
    assert panel["lines"]["GOODIE"]["values"][0][1].startswith(f"{shown:.1f}")
    assert "Test weighted F1" in (results / "tables/leaderboard.md").read_text()
    assert "Column means" in (results / "tables/accuracy_by_rate.md").read_text()
    page = (results / "report.html").read_text()
    assert page.count("<img") == 3
    assert all(words in page for words in ("when whole columns are missing", "Until the stop."))
