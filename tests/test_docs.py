"""Runs the examples in the README and the docs, and holds the README's numbers to the records."""

import re
import shlex
import shutil
import subprocess
import sys
from functools import cache
from itertools import product

import pandas as pd
import pytest

from benchmarks import tables as user_tables
from benchmarks.evidence import cost_rows, gain_rows
from benchmarks.honesty import honesty_rows, number_rows
from benchmarks.impute import gaps_rows, impute_rows
from benchmarks.links import heart_table, suggestions_table
from benchmarks.predict import predict_rows
from goodie.analysis import sweeps
from goodie.analysis.runs import Runs
from goodie.analysis.statistics import paired
from goodie.analysis.table import Table
from goodie.paper import grid, tables, verdicts
from goodie.paper.grid import HEADLINE_METHODS
from goodie.paper.outputs import OUTPUTS
from goodie.paths import ROOT
from goodie.records.runs import read_runs, write_runs
from goodie.study.study import load_study
from goodie.study.summary import describe
from tests.helpers import environment, goodie, plan, runner, trial

PAGES = {
    page.name: page.read_text() for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
FIVE = ["cora", "citeseer", "pubmed", "coauthor-cs", "coauthor-physics"]
MEASURED = ROOT / "results" / "measured"


@cache
def drawn():
    """The records behind the committed tables. More may have been banked since."""
    records = {record["key"]: record for record in read_runs(MEASURED / "runs.csv")}
    return [records[key] for key in (MEASURED / "drawn.txt").read_text().split()]


def blocks(language, text):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


COMMANDS = sorted(
    {
        shlex.join(shlex.split(line, comments=True))
        for text in PAGES.values()
        for block in blocks("sh", text)
        for line in block.splitlines()
    }
)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    for name in ("examples", "results/measured", "workflow/profiles"):
        shutil.copytree(ROOT / name, folder / name)
    write_runs(folder / "results/measured/runs.csv", drawn())
    return folder


@pytest.fixture
def checkout(original, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(original, tmp_path, dirs_exist_ok=True)


@pytest.mark.parametrize("line", [line for line in COMMANDS if line != "./check"])
def test_commands(line, checkout, request):
    """Studies take minutes to days, so they are planned, as far as Snakemake's dry run."""
    program, *words = shlex.split(line)
    if program == "snakemake":
        command = [sys.executable, "-m", program, "--dry-run", "-s", ROOT / "Snakefile", *words]
        subprocess.run(command, env=environment(), check=True)
        return
    if program == "./reproduce":  # test_packaging covers the container's launcher
        if "conda" in words and not shutil.which("conda"):
            pytest.skip("conda is not installed")
        if "paper" in words and "--dry-run" not in words:  # the whole DAG is planned once
            words += ["--seeds", "0", "--rates", "0.9999"]
        words = ["reproduce", "--dry-run", *(word for word in words if word != "--container")]
    elif words[0] == "bank":
        goodie("run", "--dataset", "synthetic", "--method", "lp", "--seeds", "0", "--out", words[1])
    elif "cora" in words:
        words += ["--data", request.getfixturevalue("data")]
    if words[0] == "verify":
        words += ["--seed", "0"]  # or each run would test other records
    assert program in ("goodie", "./reproduce")
    result = goodie(*words)
    assert result.exit_code == 0, result.output
    if "--only" in words:
        assert [file.stem for file in checkout.glob("results/redrawn/*/*.png")] == words[-1:]
    elif words[0] == "render":
        check_redrawn(checkout / words[-1])


def check_redrawn(folder):
    page = (folder / "report.html").read_text()
    assert not re.search(r'(src|href)="(?!#|data:)', page)
    assert len(page.encode()) < 2 * 2**20  # the limit for a committed file
    for output in OUTPUTS.values():
        assert all((folder / file).stat().st_size for file in output.files)
        assert f'id="{output.kind}-{output.name}"' in page
    for table in (MEASURED / "tables").iterdir():
        assert (folder / "tables" / table.name).read_text() == table.read_text(), table.name
    # Pixels may differ between processors, and the rest of the committed report may not.
    texts = (page, (MEASURED / "report.html").read_text())
    new, committed = (re.sub(r"base64,[^\"]+", "", text) for text in texts)
    assert new == committed


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_latex_tables_compile(tmp_path):
    body = "\n".join(table.read_text() for table in MEASURED.glob("tables/*.tex"))
    start = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "all.tex").write_text(f"{start}\n{body}\\end{{document}}\n")
    done = subprocess.run(["pdflatex", "-halt-on-error", "all"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stdout[-2000:]
    assert "GOODIE" in body


@pytest.mark.parametrize(
    "page",
    [name for name, text in PAGES.items() if blocks("python", text) and name != "developing.md"],
)
def test_python_examples(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    names = {}
    exec("\n".join(blocks("python", PAGES[page])), names)
    if "fit" in names:
        one = trial("gcn", max_epochs=3)
        assert (
            names["fit"](runner().data(one).problem, {**one.settings, "shrink": 1})
            .scores.isfinite()
            .all()
        )
    elif "links" in names:
        assert len(names["links"].table) == 5 * 240
    elif "filled" in names:
        assert names["prediction"].score > 0.8
        assert names["filled"]["income"].notna().all()
    else:
        assert names["result"].predictions.shape == (34,)
        assert names["accuracy"] > 0.8


def test_study_examples(checkout):
    (method,) = blocks("python", PAGES["own-method.md"])
    (checkout / "examples" / "column_means.py").write_text(method)
    for text in (block for page in PAGES.values() for block in blocks("yaml", page)):
        (checkout / "examples" / "mine.yaml").write_text(text)
        assert load_study(checkout / "examples" / "mine.yaml").trials


def test_links_lead_somewhere():
    for name, text in PAGES.items():
        for target in re.findall(r"\]\((?!https:)([^)#]+)", text):
            assert ((ROOT if name == "README.md" else ROOT / "docs") / target).exists(), (
                name,
                target,
            )


def test_each_of_the_papers_outputs_is_mapped_to_its_notebook():
    for one in (one for one in OUTPUTS.values() if "apart" not in one.tags):
        row = next(line for line in PAGES["paper.md"].splitlines() if f"[`{one.name}`]" in line)
        assert f"notebooks/{one.notebook}.ipynb" in row


def headline_means(method):
    runs = Runs.of(drawn()).part("headline")
    return pd.Series(runs.accuracy(name, method).mean() for name in FIVE)


def test_the_readmes_numbers_are_the_records():
    runs = Runs.of(drawn())
    headline = tables.node_classification(runs, HEADLINE_METHODS)
    cells = next(iter(headline.parts.values())).rename(columns=lambda name: name.split(": ")[-1])
    assert Table(headline.data, {"": cells}).markdown() in PAGES["README.md"]
    counts = verdicts.table(runs).parts["Counts"]
    assert Table(counts, {"": counts}).markdown() in PAGES["README.md"]
    quilt, goodie, fisf = (headline_means(name).mean() for name in ("quilt", "goodie", "fisf"))
    leads = f"{quilt - goodie:.1f} points above GOODIE and {fisf - quilt:.1f} below FISF"
    assert leads in PAGES["README.md"]
    ranks = pd.read_csv(MEASURED / "tables" / "ranks.csv", index_col="method")
    assert (ranks["mean_rank"].idxmin(), len(ranks)) == ("quilt", 9)


def test_the_findings_name_the_best_methods_of_the_records():
    # check_redrawn holds the committed table to the records.
    heading, best, *_ = (MEASURED / "tables" / "by_mask.md").read_text().split("\n\n")
    assert heading == "**The best method**"
    assert best in PAGES["findings.md"]


@pytest.mark.parametrize(
    ("key", "values"), [("fusion", grid.FUSIONS), ("contrast", grid.CONTRASTS[:-1])]
)
def test_the_findings_ablations_are_the_records(key, values):
    runs, (first, *others) = Runs.of(drawn()), values
    for dataset, mask in product(["cora", "citeseer"], grid.MASKS):
        means, _ = sweeps.over_rates(sweeps.ablation(runs, dataset, mask, key, values), values)
        cells = (paired(means[first], means[other]).text() for other in others)
        assert f"{mask} | {' | '.join(cells)} |".replace("-", "−") in PAGES["findings.md"]


def test_quilts_numbers_are_the_records():
    runs, page = Runs.of(drawn()), PAGES["quilt.md"]
    rows = {runs.title(name): headline_means(name) for name in ("quilt", "goodie", "fisf", "lp")}
    for title, method, variant in [
        ("Unranked: quilt, weights from validation labels", "quilt", "validation_labels=5000"),
        ("Unranked: LP on the training and validation labels", "lp-all-labels", ""),
    ]:
        rows[title] = pd.Series(
            runs.accuracy(name, method, variant=variant).mean() for name in FIVE
        )
    for title, means in rows.items():
        assert f"| {title} | {' | '.join(f'{m:.2f}' for m in (*means, means.mean()))} |" in page
    for row in user_tables.summary(pd.read_csv(user_tables.RECORDS)):
        assert f"| {' | '.join(row)} |" in page


@pytest.mark.parametrize(
    ("rows", "name"),
    [
        (predict_rows, "predict"),
        (gain_rows, "evidence"),
        (cost_rows, "evidence"),
        (honesty_rows, "honesty"),
        (number_rows, "honesty"),
        (impute_rows, "impute"),
        (gaps_rows, "gaps"),
    ],
)
def test_the_answers_numbers_are_the_records(rows, name):
    for row in rows(pd.read_csv(MEASURED / f"{name}.csv")):
        assert f"| {' | '.join(row)} |" in PAGES["answers.md"]


def link_rows():
    """Uniform mask, 99.99% missing."""
    runs = Runs.of(drawn()).part("links")
    for method in ("quilt", "smoothed-noise", "adamic-adar", "degrees", "goodie", "fp"):
        cells = (runs.rows(name, method, task="link") for name in FIVE[:4])
        means = (rows[["test_auc", "test_linked_auc", "test_mrr"]].mean() for rows in cells)
        texts = (
            " / ".join(f"{m:.3f}" for m in one) if one.count() else "not measured" for one in means
        )
        yield f"| {runs.title(method)} | {' | '.join(texts)} |"


def test_the_findings_on_links_are_the_records():
    assert "\n".join(link_rows()) in PAGES["findings.md"]


def test_the_benchmarks_of_links_are_the_records():
    heart, found = (pd.read_csv(MEASURED / f"{name}.csv") for name in ("heart", "suggestions"))
    for rows, page in (heart_table(heart), "quilt.md"), (suggestions_table(found), "link.md"):
        for row in rows:
            assert f"| {' | '.join(map(str, row))} |" in PAGES[page]
    used = found.query("method == 'auto'")
    assert used["recall"].between(used["low"], used["high"]).sum() == 10
    assert "Each of the ten printed intervals holds" in PAGES["link.md"]


def test_the_measured_study_is_what_is_committed(tmp_path):
    shutil.copytree(MEASURED, tmp_path / "measured")
    measured = plan("measured", tmp_path)
    assert not measured.pending
    assert measured.results == read_runs(MEASURED / "runs.csv")
    assert "other source" not in describe(measured)
