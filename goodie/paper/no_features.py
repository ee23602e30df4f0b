"""Tables on what is left with no features at all."""

from collections.abc import Iterator
from itertools import product

import pandas as pd

from goodie.analysis.headings import GROUPED
from goodie.analysis.runs import Runs
from goodie.analysis.statistics import FULL_SEEDS, Difference, moments, paired, summary
from goodie.analysis.table import Table
from goodie.analysis.titles import NOT_MEASURED, dataset_title
from goodie.data.datasets import DATASETS
from goodie.paper import grid
from goodie.paper.numbers import CREDIT, LOSS_WITHOUT_FEATURES, published

RATES = (0, 0.5, 0.9999, 1)


def _by_rate(runs: Runs, dataset: str, mask: str) -> pd.DataFrame:
    """GOODIE's accuracy by seed and rate, on the seeds that all the measured rates have."""
    found = {rate: runs.accuracy(dataset, "goodie", mask, rate) for rate in RATES}
    return pd.DataFrame(found).dropna(axis=1, how="all").dropna()


def change(scores: pd.Series, complete: pd.Series) -> Difference | None:
    """In percent of the mean accuracy with all the features, on the seeds that both have."""
    both = pd.concat([scores, complete], axis=1, join="inner", ignore_index=True)
    return paired(*(100 * both[side] / both[1].mean() for side in (0, 1)))


def _places(runs: Runs) -> Iterator[tuple[str, str, dict[str, str]]]:
    for dataset, mask in product(grid.graphs(runs), grid.MASKS):
        yield dataset, mask, {"Dataset": dataset_title(dataset), "Mask": mask}


def goodie_by_rate(runs: Runs) -> Table:
    tidy, lines, tests, absent = [], [], [], []
    for dataset, mask, place in _places(runs):
        if (scores := _by_rate(runs, dataset, mask)).empty:
            absent.append(dataset)
            continue
        scores, line = scores.reindex(columns=RATES), dict(place)
        for rate in RATES:
            drop = change(measured := scores[rate].dropna(), scores[0].dropna())
            suffix = f" ({drop.mean:+z.1f}%)" if drop and rate else ""
            line[f"Missing rate{GROUPED}{rate:g}"] = summary(measured) + suffix
            row = {"dataset": dataset, "mask": mask, "missing_rate": rate} | moments(measured)
            tidy.append(row | {"change_percent": drop and drop.mean})
        lp = runs.accuracy(dataset, "lp")
        lines.append(line | {"LP": summary(lp[lp.index.isin(scores.index)]), "Seeds": len(scores)})
        none, complete = (runs.accuracy(dataset, "goodie", mask, rate) for rate in (1, 0))
        found = {"Change, in percent": change(none, complete), "Minus LP": paired(none, lp)}
        texts = {k: f"{v.text()} (n={v.seeds})" if v else NOT_MEASURED for k, v in found.items()}
        tests.append(place | texts)
    parts = {
        "Test accuracy in percent, and its change relative to rate 0": pd.DataFrame(lines),
        "With no features, paired over seeds, with 95% t intervals": pd.DataFrame(tests),
    }
    low, high = LOSS_WITHOUT_FEATURES
    notes = [
        "A row of accuracies uses the seeds that all its rates have. The paper's own table could "
        f"not be read. Its text gives a loss of {low} to {high}% at rate 1, and names no mask.",
        "At rates 0 and 1 the masks hide the same. Where their rows differ there, it is because "
        "the paper gives each mask its own λ.",
    ]
    if names := ", ".join(dataset_title(d) for d in dict.fromkeys(absent) if absent.count(d) > 1):
        notes.append(f"{names}: {NOT_MEASURED}.")
    columns = ["dataset", "mask", "missing_rate", "mean", "std", "seeds", "change_percent"]
    return Table(pd.DataFrame(tidy, columns=columns), parts if lines else {}, notes)


def nearest_evidence(runs: Runs) -> Table:
    """The graphs whose features we lack, at rate 1, beside their published cells at 0.9999."""
    quotes, tidy, lines = published("node_classification").set_index(["dataset", "method"]), [], []
    for (dataset, structure), method in product(grid.STRUCTURES.items(), grid.METHODS):
        rows, size = runs.rows(structure, method, "uniform", 1, task="node"), DATASETS[dataset].size
        ours = rows["test_accuracy"][(rows["nodes"] == size.nodes) & (rows["edges"] == size.edges)]
        row = {"dataset": structure, "method": method, "missing_rate": 1} | moments(ours)
        quoted = ""
        if (dataset, method) in quotes.index:
            mean, std = quotes.loc[(dataset, method), ["mean", "std"]]
            row |= {"paper_mean_at_0.9999": mean, "paper_std_at_0.9999": std}
            quoted = f"{mean:.2f} ± {std:.2f}"
        if quoted or len(ours):
            tidy.append(row)
            measured = summary(ours, enough=FULL_SEEDS)
            lines.append((dataset_title(dataset), runs.title(method), measured, quoted))
    columns = ["Graph", "Method", "Ours, on its structure at rate 1", "Paper, at rate 0.9999"]
    heading = "Test accuracy in percent. The two columns are different experiments: no verdict"
    splits = "Our copy of WikiCS numbers its nodes differently, so its splits aren't the paper's."
    parts = {heading: pd.DataFrame(lines, columns=columns)}
    return Table(pd.DataFrame(tidy), parts, [splits, CREDIT])
