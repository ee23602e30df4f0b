"""The workflow as a module, which is how snakedeploy and the workflow catalog use it."""

import shutil
import subprocess
import sys

from goodie.paths import ROOT
from goodie.records.runs import read_runs
from tests.helpers import environment, metrics, plan, runner

# What snakedeploy writes, but for the local path, and then what a user may add.
SNAKEFILE = f"""
from snakemake.utils import min_version
min_version("6.10.0")
configfile: "config/config.yaml"

module goodie:
    snakefile: "{ROOT / "workflow" / "Snakefile"}"
    config: config

use rule * from goodie

use rule aggregate from goodie with:
    threads: 1

onstart:
    print("the user's own hook")
"""
STUDY = """
datasets: [cora, synthetic]
methods: [{name: "1.10", method: lp}, {name: "1.1", method: lp, settings: {alpha: 0.5}}]
seeds: 0-1
figures: []
tables: []
"""


def test_it_adopts_and_trains_what_a_direct_run_does(tmp_path):

    shutil.copytree(ROOT / "profiles", tmp_path / "profiles")
    for name, text in {
        "workflow/Snakefile": SNAKEFILE,
        "config/config.yaml": "study: mine.yaml\nreuse: theirs.csv\nmethods: 1.10",
        "mine.yaml": STUDY,
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    header, *rows = (ROOT / "results/measured/runs.csv").read_text().splitlines(keepends=True)
    lp = [row for row in rows if row.startswith("node,cora,lp,,")]
    (tmp_path / "theirs.csv").write_text("".join([header, *lp]))

    command = [sys.executable, "-m", "snakemake", "--cores", "1", "aggregate"]
    done = subprocess.run(command, cwd=tmp_path, env=environment(), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "the user's own hook" in done.stdout

    found = read_runs(runs := tmp_path / "results" / "mine" / "runs.csv")
    assert [(r["dataset"], r["listed_as"]) for r in found] == [
        *[("cora", "1.10")] * 2,
        *[("synthetic", "1.10")] * 2,
    ]
    assert list(metrics(runs).items())[:2] == list(metrics(tmp_path / "theirs.csv").items())[:2]
    for one in plan(
        tmp_path / "mine.yaml", tmp_path, datasets="synthetic", methods="1.10"
    ).selected:
        direct = runner(one.dataset.load()).run(one)[0]
        assert direct["test_accuracy"] == found[2 + one.seed]["test_accuracy"]
