"""Runs the examples in the README and the docs, and holds their numbers to the records."""

import re
import shlex
import shutil
import subprocess
import sys
from functools import cache
from itertools import product

import pandas as pd
import pytest

from benchmarks.evidence import cost_rows, gain_rows
from benchmarks.honesty import honesty_rows
from benchmarks.impute import gaps_rows, impute_rows
from benchmarks.links import heart_table, suggestions_table
from benchmarks.predict import predict_rows
from goodie.analysis import sweeps
from goodie.analysis.runs import Runs
from goodie.analysis.statistics import paired
from goodie.paper import grid, tables, verdicts
from goodie.paper.grid import HEADLINE_METHODS
from goodie.paper.outputs import OUTPUTS
from goodie.paths import ROOT
from goodie.records.runs import read_runs, write_runs
from goodie.study.study import load_study
from goodie.study.summary import describe
from tests.helpers import environment, goodie, plan, runner, trial

FILES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES = {page.name: page.read_text() for page in FILES}
FIVE = ["cora", "citeseer", "pubmed", "coauthor-cs", "coauthor-physics"]
MEASURED = ROOT / "results" / "measured"
NUMBER = r"\d+(?:,\d{3})*(?:\.\d+)?"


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


def shown(line):
    """The lines of output that stand below a command, on any page but the tutorial."""
    pattern = rf"^```sh\n{re.escape(line)}\n```\n```text\n(.*?)^```"
    pages = (text for name, text in PAGES.items() if name != "tutorial.md")
    return "".join(re.findall(pattern, "".join(pages), re.MULTILINE | re.DOTALL)).splitlines()


def check_printed(lines, output):
    """In the same words. Another processor rounds otherwise, which moves a score a little."""

    def words(line):
        return re.sub(NUMBER, "0", line).split()

    def numbers(line):
        return [float(one.replace(",", "")) for one in re.findall(NUMBER, line)]

    for line in lines:
        alike = [numbers(one) for one in output.splitlines() if words(one) == words(line)]
        assert pytest.approx(numbers(line), abs=5 if "%" in line else 1) in alike, (line, output)


def tables_of(page):
    """Each as its rows of cells, the header first."""
    for table in re.findall(r"(?:^\|.*\n)+", PAGES[page], re.MULTILINE):
        header, _, *rows = table.splitlines()
        yield [[cell.strip() for cell in line[1:-1].split("|")] for line in (header, *rows)]


def check_table(page, rows, is_whole=True):
    """The page has these rows, in the columns that it chose to show."""
    header, *rows = ([str(cell) for cell in row] for row in rows)
    ((columns, *found),) = (one for one in tables_of(page) if set(one[0]) <= set(header))
    expected = [[row[header.index(name)] for name in columns] for row in rows]
    assert found == [row for row in expected if is_whole or row in found]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    for name in ("examples", "results/measured", "workflow/profiles"):
        shutil.copytree(ROOT / name, folder / name)
    write_runs(folder / "results/measured/runs.csv", drawn())
    (folder / "column_means.py").write_text(*blocks("python", PAGES["tutorial.md"]))
    (folder / "cora.yaml").write_text(blocks("yaml", PAGES["tutorial.md"])[0])
    (folder / "mine.yaml").write_text(*blocks("yaml", PAGES["own-method.md"]))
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
    if program == "./reproduce" and shown(line):
        words = ["reproduce", *words, "--rates", "0.9999"]  # all that its table has
        words += ["--data", request.getfixturevalue("data")]
    elif program == "./reproduce":  # test_packaging covers the container's launcher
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
    check_printed(shown(line), result.output)
    if "--only" in words:
        assert [file.stem for file in checkout.glob("results/redrawn/*/*.png")] == words[-1:]


def test_render_draws_what_is_committed(checkout):
    folder = checkout / "results/redrawn"
    result = goodie("render", "results/measured/runs.csv", "--out", folder)
    assert result.exit_code == 0, result.output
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
        assert names["fit"](runner().data(one).problem, one.settings).scores.isfinite().all()
    elif "links" in names:
        assert len(names["links"].table) == 5 * 240
    elif "filled" in names:
        assert names["prediction"].score > 0.8
        assert names["filled"]["income"].notna().all()
    else:
        assert names["result"].predictions.shape == (34,)
        assert names["accuracy"] > 0.8


def test_study_examples(checkout):
    for text in (block for page in PAGES.values() for block in blocks("yaml", page)):
        if "datasets:" in text:
            (checkout / "examples" / "mine.yaml").write_text(text)
            assert load_study(checkout / "examples" / "mine.yaml").trials


def test_the_tutorial_ends_with_the_readmes_example(checkout):
    """That one is run, so the tutorial needs only its plans and its table checked."""
    page, before = PAGES["tutorial.md"], checkout / "cora.yaml"
    (first, changed), (planned, printed) = blocks("yaml", page), blocks("text", page)
    after = re.sub(r"methods:.*\n", changed, re.sub(" +#.*", "", first))
    assert after == (ROOT / "examples/column-means.yaml").read_text()
    assert blocks("python", page) == [(ROOT / "examples/column_means.py").read_text()]
    assert planned.startswith(describe(plan(before, checkout / "empty")).splitlines()[-2])
    assert printed.startswith(
        f"{len(load_study(ROOT / 'examples/column-means.yaml').trials)} trials"
    )
    assert set(shown("./reproduce examples/column-means.yaml --reuse measured")) < set(
        printed.splitlines()
    )
    runs = Runs.of(drawn())
    for method in load_study(before).about.methods:
        scores = runs.accuracy("cora", method)[[0, 1, 2]]
        cell = f"{scores.mean():.2f} ± {scores.std(ddof=0):.2f}"
        assert re.search(rf"^\| {runs.title(method)} .*{cell}", printed, re.MULTILINE)


@pytest.mark.parametrize("page", [*FILES, ROOT / "CHANGELOG.md", ROOT / "config/README.md"])
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in headings]


def test_each_of_the_papers_outputs_is_mapped_to_its_notebook():
    (rows,) = tables_of("paper.md")
    for one in (one for one in OUTPUTS.values() if "apart" not in one.tags):
        assert [row[2] for row in rows if f"`{one.name}`" in row[1]] == [f"`{one.notebook}`"]


def headline_means(method):
    runs = Runs.of(drawn()).part("headline")
    return pd.Series(runs.accuracy(name, method).mean() for name in FIVE)


def test_the_published_numbers_are_judged_by_the_records():
    runs = Runs.of(drawn())
    cells = next(iter(tables.node_classification(runs, HEADLINE_METHODS).parts.values()))
    header = [name.split(": ")[-1] for name in cells.columns]
    rows = [[re.sub(rf" ± {NUMBER}", "", cell) for cell in row] for row in cells.to_numpy()]
    check_table("findings.md", [header, *rows], is_whole=False)
    counts = verdicts.table(runs).parts["Counts"]
    check_table("findings.md", [counts.columns, *counts.to_numpy()])
    (_, good, noisy, missed, *_), (_, *links) = counts.to_numpy()[:2]
    said = f"{good} of {good + noisy + missed} numbers are reproduced, and the other {noisy} vary"
    assert said in PAGES["README.md"]
    assert f"{links[2]} of our {sum(links)} numbers differ" in PAGES["README.md"]


def test_the_claims_have_the_verdicts_of_the_records():
    # The test of `render` holds the committed tables to the records.
    table = (MEASURED / "tables" / "claims.md").read_text().split("\n\n")[1]
    judged = [line.split("|")[3].strip() for line in table.splitlines()[2:]]
    section = PAGES["findings.md"].split("## The nine claims")[1]
    said = re.findall(r"^\d\. \*\*.*\*\* (\w+)(\\\*)?", section, re.MULTILINE)
    assert [word.lower() + (" (provisional)" if star else "") for word, star in said] == judged
    words = [word for word, _ in said]
    assert [words.count(one) for one in ("Supported", "Mixed", "Inconclusive")] == [3, 1, 5]
    assert "three are supported, one is mixed and five are inconclusive" in PAGES["README.md"]


def test_the_findings_ablations_are_the_records():
    runs, page = Runs.of(drawn()), PAGES["findings.md"]

    def leads(key, values, other):
        for dataset, mask in product(FIVE[:2], grid.MASKS):
            means, _ = sweeps.over_rates(sweeps.ablation(runs, dataset, mask, key, values), values)
            yield (means[values[0]] - means[other]).mean()

    over_random = min(leads("fusion", grid.FUSIONS, "random-half"))
    assert f"random choice by {int(over_random)} points or more" in page
    assert 0.2 < max(map(abs, leads("contrast", grid.CONTRASTS[:-1], "weak"))) < 0.25
    assert "come within 0.25 points of it" in page


def test_the_leads_are_the_records():
    quilt, goodie, fisf = (headline_means(name).mean() for name in ("quilt", "goodie", "fisf"))
    leads = f"{quilt - goodie:.1f} points above GOODIE and {fisf - quilt:.1f} below FISF"
    assert leads in PAGES["README.md"]
    assert f"is {fisf - goodie:.1f} points above GOODIE on the mean" in PAGES["findings.md"]
    ranks = pd.read_csv(MEASURED / "tables" / "ranks.csv", index_col="method")
    assert (ranks["mean_rank"].idxmin(), len(ranks)) == ("quilt", 9)
    runs = Runs.of(drawn())
    for rival in ("lp", "lp-tuned"):
        pairs = ((runs.accuracy(name, "goodie"), runs.accuracy(name, rival)) for name in FIVE[:4])
        cells = " | ".join(paired(*pair).text() for pair in pairs).replace("-", "−")
        assert f"| `{rival}` | {cells} |" in PAGES["findings.md"]


@pytest.mark.parametrize(
    ("method", "rate", "words"),
    [
        ("mlp", 0, "**`mlp`** gets"),
        ("logistic", 0, "logistic regression gets"),
        ("gcn-mask", 0, "**`gcn-mask`** gets"),
        ("correct-smooth-fixed", 0.9, "**`correct-smooth-fixed`** gets"),
    ],
)
def test_the_weak_baselines_are_the_records(method, rate, words):
    mean = Runs.of(drawn()).accuracy("cora", method, rate=rate).mean()
    assert f"{words} {mean:.1f}" in PAGES["findings.md"]


def test_quilts_numbers_are_the_records():
    runs, page = Runs.of(drawn()), PAGES["quilt.md"]
    rows = {runs.title(name): headline_means(name) for name in ("quilt", "goodie", "fisf", "lp")}
    for title, method, variant in [
        ("Unranked: quilt with validation labels", "quilt", "validation_labels=5000"),
        ("Unranked: LP with validation labels", "lp-all-labels", ""),
    ]:
        rows[title] = pd.Series(
            runs.accuracy(name, method, variant=variant).mean() for name in FIVE
        )
    for title, means in rows.items():
        assert f"| {title} | {' | '.join(f'{m:.2f}' for m in (*means, means.mean()))} |" in page


def test_the_findings_on_links_are_the_records():
    runs = Runs.of(drawn()).part("links")
    for method in ("quilt", "smoothed-noise", "adamic-adar", "goodie"):
        rows = (runs.rows(name, method, task="link") for name in FIVE[:4])
        means = (one[["test_auc", "test_mrr"]].mean().dropna() for one in rows)
        cells = (", ".join(f"{m:.3f}" for m in one) or "not measured" for one in means)
        assert f"| {runs.title(method)} | {' | '.join(cells)} |" in PAGES["findings.md"]


def benchmark(name):
    return pd.read_csv(MEASURED / f"{name}.csv")


def test_the_benchmarks_tables_are_the_records():
    check_table("answers.md", predict_rows(benchmark("predict")))
    check_table("answers.md", gain_rows(benchmark("evidence")))
    check_table("answers.md", honesty_rows(benchmark("honesty")))
    check_table("answers.md", impute_rows(benchmark("impute")))
    check_table("link.md", list(suggestions_table(benchmark("suggestions")))[:-1])
    check_table("quilt.md", heart_table(benchmark("heart")), is_whole=False)


def test_the_benchmarks_sentences_are_the_records():
    page = PAGES["answers.md"]
    moved = max(abs(float(n)) for _, *row in [*cost_rows(benchmark("evidence"))][1:] for n in row)
    assert f"moves the mean score by at most {moved}" in page
    numbers = benchmark("honesty").dropna(subset="covered")
    held, covered = numbers["true"].between(numbers["low"], numbers["high"]), numbers["covered"]
    for kind, some in held.groupby(numbers["draw"].where(numbers["draw"] == "at random", "biased")):
        assert f"holds in {some.sum()} of {len(some)} {kind.removeprefix('at ')}" in page
    assert f"cover {covered.mean():.0%} on average, and {covered.min():.0%} at worst" in page
    rows = [*gaps_rows(benchmark("gaps"))][1:]
    cases, near, untold, far = (sum(int(row[at]) for row in rows) for at in range(1, 5))
    assert f"Of {cases} cases, {near} are within a quarter" in page
    assert f'{untold} say "can\'t tell" and {far} are further off' in page
    used = benchmark("suggestions").query("method == 'auto'")
    assert used["recall"].between(used["low"], used["high"]).sum() == 10
    assert "Each of the ten printed intervals holds" in PAGES["link.md"]


def test_the_measured_study_is_what_is_committed(tmp_path):
    shutil.copytree(MEASURED, tmp_path / "measured")
    measured = plan("measured", tmp_path)
    assert not measured.pending
    assert measured.results == read_runs(MEASURED / "runs.csv")
    assert "other source" not in describe(measured)
