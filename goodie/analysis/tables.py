"""The paper's tables of results, ours beside the published values."""

from itertools import product
from typing import Any

import pandas as pd

from goodie.analysis import verdicts as judging
from goodie.analysis.claims import CLAIMS, outcome
from goodie.analysis.runs import (
    HEADLINE_RATE,
    NOT_MEASURED,
    PAPER_METHODS,
    Runs,
    dataset_title,
    method_title,
    published,
)
from goodie.analysis.statistics import paired, summary
from goodie.analysis.table import Table
from goodie.methods.settings import MASKS

CREDIT = "Values marked “paper” are published ones (Yun et al., KDD 2025), not measured here."
_MARKS = "✓ reproduced, ✗ not reproduced. A cell with n under 10 seeds is provisional."
_LINK_METHODS = ["gcn", "gcn-nm", "fp", "goodie", "lp"]


def _marked(ours: pd.Series, verdict: str, digits: int) -> str:
    mark = " ✓" * verdict.startswith(judging.REPRODUCED) + " ✗" * verdict.startswith(judging.MISSED)
    seeds = f" (n={len(ours)})" * (0 < len(ours) < judging.FULL_SEEDS)
    return summary(ours, digits) + mark + seeds


def _beside_paper(
    runs: Runs, name: str, methods: list[str], mask: str, metric: str
) -> tuple[list[dict[str, Any]], pd.DataFrame]:
    """Tidy rows, and a grid with a row of ours and one of the paper's for each dataset."""
    paper, task = published(name), "node" if metric == "accuracy" else "link"
    datasets = runs.shown(list(paper["dataset"].unique()))
    paper = paper[(paper["mask"] == mask) & (paper.get("metric", metric) == metric)]
    paper = paper.set_index(["dataset", "method"])
    floor, digits = (1, 2) if task == "node" else (0.02, 3)
    tidy, grid = [], []
    for dataset in datasets:
        ours_row, paper_row = [dataset_title(dataset), "ours"], ["", "paper"]
        for method in methods:
            ours = runs.cell(dataset, method, mask, task=task)[f"test_{metric}"]
            row = {
                "dataset": dataset,
                "method": method,
                "mask": mask,
                "missing_rate": HEADLINE_RATE,
            }
            row |= {
                "metric": metric,
                "mean": ours.mean(),
                "std": ours.std(ddof=0),
                "seeds": len(ours),
            }
            verdict, quoted = "" if len(ours) else NOT_MEASURED, ""
            if (dataset, method) in paper.index:
                mean, std = paper.loc[(dataset, method), ["mean", "std"]]
                verdict, quoted = (
                    judging.judge(ours, mean, std, floor)["verdict"],
                    f"{mean:.2f} ± {std:.2f}",
                )
                row |= {"paper_mean": mean, "paper_std": std}
            tidy.append(row | {"verdict": verdict})
            ours_row.append(_marked(ours, verdict, digits))
            paper_row.append(quoted)
        grid += [ours_row, paper_row] if any(paper_row[2:]) else [ours_row]
    return tidy, pd.DataFrame(grid, columns=["Dataset", "", *map(method_title, methods)])


def node_classification(runs: Runs) -> Table:
    methods = [*published("node_classification")["method"].unique(), *runs.own_methods]
    tidy, grid = _beside_paper(runs, "node_classification", methods, "uniform", "accuracy")
    parts = {f"Test accuracy in percent, uniform mask, missing rate {HEADLINE_RATE}": grid}
    own = [
        (
            dataset_title(dataset),
            method,
            mask,
            f"{rate:g}",
            summary(ours),
            gap.text(),
            gap.outcome,
        )
        for dataset, method, mask in product(runs.datasets, runs.own_methods, MASKS)
        for rate in runs.rates(dataset=dataset, mask=mask)
        if (
            gap := paired(
                ours := runs.accuracy(dataset, method, mask, rate),
                runs.accuracy(dataset, "goodie", mask, rate),
            )
        )
    ]
    if own:
        columns = ["Dataset", "Method", "Mask", "Missing rate", "Accuracy", "Minus GOODIE", ""]
        parts["Your methods, paired over seeds, with 95% t intervals"] = pd.DataFrame(
            own, columns=columns
        )
    notes = [f"{_MARKS} {CREDIT}"]
    if len(runs.frame) and not any(row["seeds"] for row in tidy):
        notes.append(
            "Only default settings at this mask and rate enter here. The other results are in "
            "the tables accuracy_by_rate, link_prediction and leaderboard."
        )
    return Table(pd.DataFrame(tidy), parts, notes)


def link_prediction(runs: Runs) -> Table:
    tidy, parts = [], {}
    for metric, mask in product(("auc", "ap"), MASKS):
        rows, grid = _beside_paper(runs, "link_prediction", _LINK_METHODS, mask, metric)
        tidy += rows
        parts[f"{metric.upper()}, {mask} mask, missing rate {HEADLINE_RATE}"] = grid
    others = runs.where(task="link")
    others = others[
        (others["variant"] != "") | (others["missing_rate"].fillna(HEADLINE_RATE) != HEADLINE_RATE)
    ]
    if len(others):
        groups = others.groupby(
            ["dataset", "method", "variant", "mask", "missing_rate"], dropna=False
        )
        parts["Variants and other rates"] = pd.DataFrame(
            [
                (
                    dataset_title(dataset),
                    method_title(method),
                    *rest,
                    summary(rows["test_auc"], 3),
                    summary(rows["test_ap"], 3),
                    len(rows),
                )
                for (dataset, method, *rest), rows in groups
            ],
            columns=["Dataset", "Method", "Variant", "Mask", "Missing rate", "AUC", "AP", "Seeds"],
        ).fillna("")
    return Table(pd.DataFrame(tidy), parts, [f"{_MARKS} {CREDIT}"])


def accuracy_by_rate(runs: Runs, methods: list[str] | None = None) -> Table:
    """Of the paper's methods and the user's, unless others are named."""
    methods = PAPER_METHODS + runs.own_methods if methods is None else methods
    tidy, parts = [], {}
    for dataset, mask in product(runs.datasets, MASKS):
        rows = runs.where(task="node", dataset=dataset, mask=[mask, ""])
        if not (rates := runs.rates(dataset=dataset, mask=mask)):
            if runs.rates(dataset=dataset) or mask != MASKS[0]:
                continue
            mask, rates = "", [float("nan")]  # only methods that see no features were run
        grid = []
        for method in methods:
            for variant in sorted(rows["variant"][rows["method"] == method].unique()):
                cells = [runs.accuracy(dataset, method, mask, rate, variant) for rate in rates]
                grid.append(
                    [f"{method_title(method)} {variant}", *(_marked(c, "", 1) for c in cells)]
                )
                tidy += [
                    (dataset, method, variant, mask, rate, c.mean(), c.std(ddof=0), len(c))
                    for rate, c in zip(rates, cells, strict=True)
                    if len(c)
                ]
        if grid:
            header = [f"{1 - rate:.4g}" if mask else "any" for rate in rates]
            heading = f"{dataset_title(dataset)}, " + (f"{mask} mask" if mask else "structure only")
            parts[heading] = pd.DataFrame(grid, columns=["Observed rate", *header])
    columns = ["dataset", "method", "variant", "mask", "missing_rate", "mean", "std", "seeds"]
    absent = [dataset_title(name) for name in runs.shown() if name not in runs.datasets]
    notes = [f"{', '.join(absent)}: {NOT_MEASURED}."] * bool(absent)
    return Table(pd.DataFrame(tidy, columns=columns), parts, notes)


def verdict_counts(judged: pd.DataFrame) -> pd.DataFrame:
    counts = judging.tally(judged)
    names = {"lambda_sensitivity": "λ sweep"}
    counts.index = [names.get(name, name.replace("_", " ").capitalize()) for name in counts.index]
    return counts.rename(columns=str.capitalize).reset_index(names="Published cells")


def verdicts(runs: Runs) -> Table:
    judged = judging.verdicts(runs)

    def shown(row: dict[str, Any]) -> dict[str, Any]:
        digits = 2 if row["metric"] == "accuracy" else 3
        what = row["metric"] if pd.isna(row["lambda"]) else f"λ = {row['lambda']:g}"
        cell = {"Dataset": dataset_title(row["dataset"]), "Method": method_title(row["method"])}
        cell |= {"Mask": row["mask"], "Cell": what, "Paper": f"{row['paper_mean']:g}"}
        for name in ("mean", "difference", "tolerance"):
            cell["Ours" if name == "mean" else name.title()] = (
                f"{row[name]:.{digits}f}" if row["seeds"] else ""
            )
        return cell | {"Seeds": row["seeds"], "Verdict": row["verdict"]}

    cells = pd.DataFrame(map(shown, judged.to_dict("records")))
    return Table(judged, {"Counts": verdict_counts(judged), "Each cell": cells}, [CREDIT])


def claims(runs: Runs) -> Table:
    overview, details = [], []
    for number, (claim, rule, test) in enumerate(CLAIMS, 1):
        cases = list(test(runs))
        held = sum(case.holds for case in cases)
        evidence = "; ".join(f"{case.name}: {case.evidence}" for case in cases)
        overview.append((number, claim, rule, held, len(cases), outcome(cases), evidence))
        details += [
            (number, c.name, "yes" if c.holds else "no", c.evidence, c.seeds) for c in cases
        ]
    data = pd.DataFrame(
        overview, columns=["number", "claim", "rule", "held", "cases", "verdict", "evidence"]
    )
    parts = {
        "": pd.DataFrame(
            [
                (n, claim, rule, f"{held} of {count}", verdict)
                for n, claim, rule, held, count, verdict, _ in overview
            ],
            columns=["", "Claim", "Rule for each case", "Holds in", "Verdict"],
        ),
        "Each case, by its least favourable comparison": pd.DataFrame(
            details, columns=["Claim", "Case", "Holds", "Difference", "Seeds"]
        ),
    }
    return Table(data, parts, ["A verdict is provisional when a case has fewer than 10 seeds."])
