"""The wheel, outside the checkout."""

import shutil
import subprocess
import sys

from goodie.paths import ROOT
from tests.helpers import shell


def test_an_own_method_and_dataset_reach_the_report(tmp_path):
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-index"]
    subprocess.run(
        [*install, "--no-build-isolation", "--target", tmp_path / "my site", ROOT], check=True
    )
    folder = shutil.copytree(ROOT / "examples", tmp_path / "my project")
    shell(
        "reproduce",
        "study.yaml",
        "--seeds",
        "0",
        "--rates",
        "0.9999",
        "--",
        "--cores",
        "1",
        cwd=folder,
        PYTHONPATH=str(tmp_path / "my site"),
    )

    results = folder / "results" / "study"
    assert (
        str(tmp_path / "my site/goodie/bundled/notebooks")
        in (results / "logs/snakemake.log").read_text()
    )
    page = (results / "report.html").read_text()
    assert "<td>synthetic-club<td>smoothed<td>" in page
    assert "Minus GOODIE" in page
    assert "Verdicts" not in page

    reuse = ["reproduce", "quick", "--reuse", "measured", "--methods", "lp", "--dry-run"]
    assert " 0 to train" in shell(*reuse, cwd=folder, PYTHONPATH=str(tmp_path / "my site"))

    tables = "--nodes members.csv --edges friendships.csv --label team --method lp"
    words = f"predict {tables} --out teams.csv --report teams.html".split()
    shell(*words, cwd=folder, PYTHONPATH=str(tmp_path / "my site"))
    assert "Confusion matrix" in (folder / "teams.html").read_text()
