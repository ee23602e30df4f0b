"""Quilt, which is this project's method: its weights and its controls."""

from collections.abc import Iterable
from itertools import product

import pandas as pd
from matplotlib.figure import Figure

from goodie.analysis import style
from goodie.analysis.runs import Runs
from goodie.analysis.statistics import paired, seed_count
from goodie.analysis.table import Table
from goodie.analysis.titles import NOT_MEASURED, dataset_title, method_title, percent
from goodie.methods import METHODS

EXPERTS = METHODS["quilt"].settings["without"].choices[1:]
STRONGEST = 1.5  # the weight at which the colours end

Place = tuple[str, str, float]  # a dataset, a mask and a missing rate
Variant = tuple[str, str]  # a method and a variant
QUILT: Variant = ("quilt", "")


def usual_places(runs: Runs) -> tuple[list[str], list[float]]:
    """The datasets that quilt ran on, and the missing rates that it has on most of them."""
    run = runs.where(task="node", method="quilt", variant="")
    if (run["features"] != 0).any():  # without features, no rate means anything
        run = run[run["features"] != 0]
    counts = run.groupby("missing_rate")["dataset"].nunique()
    return list(run["dataset"].unique()), list(counts.index[2 * counts > counts.max()])[::-1]


def weights(runs: Runs, datasets: list[str], masks: list[str], rates: list[float]) -> Figure:
    """Each expert's mean weight over the seeds, in a panel for each mask and dataset."""
    datasets, grids = runs.known_datasets(datasets), {}
    for mask, dataset in product(masks, datasets):
        chosen = {rate: runs.rows(dataset, "quilt", mask, rate)["chosen"] for rate in rates}
        if means := {r: pd.DataFrame(list(c)).mean() for r, c in chosen.items() if len(c)}:
            grids[dataset, mask] = pd.DataFrame(means).reindex(EXPERTS)
    titles = [f"{dataset_title(dataset)},\n{mask}" for dataset, mask in grids]
    columns = min(6, len({dataset for dataset, _ in grids}))
    figure, axes = style.panels(titles, columns, (3.2, 4.2), sharey=True)
    for ax, grid in zip(axes, grids.values(), strict=True):
        image = ax.imshow(grid, cmap="PuOr", vmin=-STRONGEST, vmax=STRONGEST, aspect="auto")
        observed = [percent(1 - rate) for rate in grid.columns]
        ax.set_xticks(range(len(observed)), observed, rotation=90)
        ax.set_yticks(range(len(EXPERTS)), EXPERTS)
        ax.set_xlabel("Observed (%)")
        ax.grid(False)
    if grids:
        figure.colorbar(image, ax=axes, location="top", shrink=0.4, extend="both", label="Weight")
    return style.finish(figure, style.absent_places(datasets, masks, grids))


def _mean_by_seed(runs: Runs, entry: Variant, places: Iterable[Place]) -> pd.Series:
    """For the seeds that all the places have."""
    method, variant = entry
    cells = [runs.accuracy(name, method, mask, rate, variant) for name, mask, rate in places]
    return pd.concat(cells, axis=1).dropna().mean(axis=1)


def _title(entry: Variant) -> str:
    return f"{method_title(entry[0])} {entry[1]}".strip()


def _against(runs: Runs, entries: list[Variant], places: list[Place]) -> list[dict[str, object]]:
    """Each entry's accuracy and quilt's lead over it, on each dataset and on their mean."""
    groups = {dataset_title(p[0]): [o for o in places if o[0] == p[0]] for p in places}
    groups |= {"Mean": places} if len(groups) > 1 else {}
    rows: list[dict[str, object]] = []
    for entry, (name, some) in product([QUILT, *entries], groups.items()):
        ours, theirs = (_mean_by_seed(runs, one, some) for one in (QUILT, entry))
        if entry == QUILT:  # on the seeds that it is compared on, if there are any
            seeds = {seed for one in entries for seed in _mean_by_seed(runs, one, some).index}
            ours = ours[ours.index.isin(seeds or ours.index)]
        if difference := paired(ours, theirs):
            row = {"method": _title(entry), "dataset": name, "seeds": difference.seeds}
            row |= {"accuracy": theirs[theirs.index.isin(ours.index)].mean()}
            rows.append(
                row
                | {
                    "quilt_ahead": difference.mean,
                    "margin": difference.margin,
                    "text": difference.text(),
                }
            )
    return rows


def controls(runs: Runs, comparisons: dict[str, tuple[list[Variant], list[Place]]]) -> Table:
    """A part for each heading, which has its entries and the places that it averages."""
    tidy, parts = [], {}
    for heading, (entries, places) in comparisons.items():
        if not (rows := places and _against(runs, entries, places)):
            continue
        tidy += [{"set": heading} | row for row in rows]
        frame, most = pd.DataFrame(rows), max(int(str(row["seeds"])) for row in rows)
        lead = (", " + frame["text"]).where(frame["method"] != method_title("quilt"), "")
        fewer = frame["seeds"].map(" (n={})".format).where(frame["seeds"] < most, "")
        frame["cell"] = frame["accuracy"].map("{:.2f}".format) + lead + fewer
        grid = frame.pivot_table("cell", "method", "dataset", "first", NOT_MEASURED, sort=False)
        parts[f"{heading}; {seed_count([most])}"] = grid.reset_index(names="Method")
    key = "A cell is the test accuracy, and then quilt's lead over it with its 95% t interval."
    key += " The intervals are not corrected for their number."
    columns = ["set", "method", "dataset", "seeds", "accuracy", "quilt_ahead", "margin"]
    notes = [key if parts else f"Quilt: {NOT_MEASURED}.", *runs.unranked_notes(["quilt"])]
    return Table(pd.DataFrame(tidy, columns=columns), parts, notes)


def places(runs: Runs, datasets: list[str], masks: list[str], rates: list[float]) -> list[Place]:
    """The grid, on those of the datasets that have a record of quilt."""
    measured = set(runs.where(method="quilt")["dataset"])
    return list(product([name for name in datasets if name in measured], masks, rates))
