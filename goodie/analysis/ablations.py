"""Figures that take GOODIE apart."""

from itertools import product

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from goodie.analysis import style
from goodie.analysis.claims import CONTRAST_ABLATION, LAMBDAS, ablation, both_forms, lambda_sweep
from goodie.analysis.runs import NOT_MEASURED, Runs, dataset_title, published
from goodie.methods.settings import FUSIONS, MASKS, published_settings

_SMALL = ["cora", "citeseer"]


def _ablation(runs: Runs, key: str, values: tuple[str, ...]) -> Figure:
    """Points side by side at each rate. Bars would need an axis from 0, which hides the gaps."""
    datasets = runs.shown(_SMALL)
    figure, axes = style.panels(list(map(dataset_title, datasets)), 2)
    for ax, dataset in zip(axes, datasets, strict=True):
        by_rate = ablation(runs, dataset, key, values)
        for number, value in enumerate(values):
            cells = [cells[number] for cells in by_rate.values()]
            if any(map(len, cells)):
                x = np.arange(len(cells)) + 0.13 * (number - len(values) // 2)
                mean, spread = np.array(
                    [(c.mean(), c.std(ddof=0)) for c in _same_seeds(by_rate, number)]
                ).T
                ax.errorbar(
                    x,
                    mean,
                    spread,
                    linestyle="",
                    elinewidth=1,
                    label=value,
                    **style.nth_look(number),
                )
        ax.set_xticks(range(len(by_rate)), [f"{1 - rate:.4g}" for rate in by_rate])
        ax.set(xlabel="Observed rate", ylabel="Test accuracy (%)")
        ax.xaxis.grid(False)
    return style.finish(figure, values)


def _same_seeds(by_rate: dict[float, list[pd.Series]], number: int) -> list[pd.Series]:
    """The default has often run on more seeds than its variants, which would shift its mean."""
    frames = (
        pd.concat({i: c for i, c in enumerate(cells) if len(c)}, axis=1, join="inner")
        for cells in by_rate.values()
    )
    return [frame.get(number, pd.Series(dtype=float)) for frame in frames]


def fusion(runs: Runs) -> Figure:
    return _ablation(runs, "fusion", FUSIONS)


def pseudocon(runs: Runs) -> Figure:
    return _ablation(runs, "contrast", CONTRAST_ABLATION)


def attention(runs: Runs) -> Figure:
    swept = [
        d for d in runs.shown() if d in _SMALL or len(runs.rates(dataset=d, method="goodie")) > 1
    ]
    places = list(product(swept or runs.shown(_SMALL), MASKS))
    figure, axes = style.panels([f"{dataset_title(d)}, {mask} mask" for d, mask in places], 2)
    for ax, (dataset, mask) in zip(axes, places, strict=True):
        cells = {
            r: runs.cell(dataset, "goodie", mask, r) for r in runs.rates(dataset=dataset, mask=mask)
        }
        for branch, method in (("label", "lp"), ("feature", "fp")):
            weights = {rate: rows[f"attention_{branch}s"] for rate, rows in cells.items()}
            style.curve(ax, weights, f"{branch.title()} branch", **style.look(runs, method))
        style.rate_axis(ax, "Mean attention weight")
        ax.set_ylim(0, 1)
    return style.finish(figure)


def embeddings(runs: Runs) -> Figure:
    points = pd.DataFrame(columns=["key", "label", "x", "y"])
    if runs.projections and runs.projections.exists():
        points = pd.read_csv(runs.projections, dtype={"key": str})
    projected = runs.where(key=list(points["key"].unique()), method="goodie")
    forms = {"contrast=none": "without PseudoCon", "": "with PseudoCon"}
    places = list(product(runs.shown(_SMALL), forms))
    figure, axes = style.panels(
        [f"{dataset_title(d)}, {forms[v]}" for d, v in places], 2, (3.9, 3.4)
    )
    for ax, (dataset, variant) in zip(axes, places, strict=True):
        found = projected[(projected["dataset"] == dataset) & (projected["variant"] == variant)]
        for record in found.head(1).itertuples():
            for label, members in points[points["key"] == record.key].groupby("label"):
                name = f"Class {label}" if label >= 0 else "No label"
                ax.scatter(
                    members["x"],
                    members["y"],
                    6,
                    linewidths=0,
                    label=name * (label < 16),
                    **style.nth_look(label),
                )
            facts = f"{record.mask} mask, missing rate {record.missing_rate:g}, seed {record.seed}"
            ax.set(
                title=f"{ax.get_title()}\n{facts}",
                xticks=[],
                yticks=[],
                xlabel="t-SNE 1",
                ylabel="t-SNE 2",
            )
    for legend in style.finish(figure, columns=7).legends:
        for handle in legend.legend_handles:
            handle.set(sizes=[30])  # type: ignore[union-attr]
    return figure


def scaled_pseudocon(runs: Runs) -> Figure:
    datasets = runs.shown(
        [name for name, row in published_settings().items() if row["scaled"] == "false"]
    )
    forms = [both_forms(runs, dataset) for dataset in datasets]
    figure, axes = style.panels(["Accuracy", "Cost"], 2, (4.4, 3))
    labels = {"test_accuracy": "Test accuracy (%)", "milliseconds": "Time for an epoch (ms)"}
    for ax, (column, label) in zip(axes, labels.items(), strict=True):
        for (number, form), (x, pair) in product(enumerate(("exact", "scaled")), enumerate(forms)):
            if len(values := pair[number][column]):
                how = {"color": style.PALETTE[number], "hatch": "//" * number, "label": form}
                bars = ax.bar(
                    x + 0.38 * (number - 0.5), values.mean(), 0.38, yerr=values.std(ddof=0), **how
                )
                ax.bar_label(bars, fmt="%.1f", fontsize=7)
            elif number == 0 and any(len(exact) for exact, _ in forms):
                ax.text(
                    x,
                    0.05,
                    NOT_MEASURED,
                    transform=ax.get_xaxis_transform(),
                    rotation=90,
                    ha="center",
                    color="#666666",
                )
        ax.set_xticks(range(len(datasets)), map(dataset_title, datasets))
        ax.set(xlim=(-0.6, len(datasets) - 0.4), ylabel=label, ymargin=0.12)
        ax.xaxis.grid(False)
    return style.finish(figure)


def lambda_sensitivity(runs: Runs) -> Figure:
    datasets = runs.shown()
    paper = (
        published("lambda_sensitivity").set_index(["dataset", "mask", "lambda"])["mean"].to_dict()
    )
    figure, axes = style.panels(
        [f"{mask.title()} mask" for mask in MASKS], 2, (5.6, 0.8 + 0.45 * len(datasets))
    )
    for ax, mask in zip(axes, MASKS, strict=True):
        means = pd.DataFrame(
            [[c.mean() for c in lambda_sweep(runs, d, mask).values()] for d in datasets],
            dtype=float,
        )
        behind = means.rsub(means.max(axis=1), axis=0)
        sns.heatmap(behind, ax=ax, cmap="YlOrBr", vmin=0, vmax=6, cbar=False, linewidths=1)
        for (row, dataset), (column, value) in product(enumerate(datasets), enumerate(LAMBDAS)):
            ours, theirs = means.iloc[row, column], paper.get((dataset, mask, value))
            text = "not\nmeasured" if pd.isna(ours) else f"{ours:.1f}"
            colour = (
                "#777777" if pd.isna(ours) else "white" if behind.iloc[row, column] > 4 else "black"
            )
            size = 6 if pd.isna(ours) else 8.5
            text += f"\n[{theirs:.1f}]" if theirs else ""
            ax.text(
                column + 0.5, row + 0.5, text, ha="center", va="center", color=colour, fontsize=size
            )
        ax.set_xticks(np.arange(len(LAMBDAS)) + 0.5, [f"{value:g}" for value in LAMBDAS])
        ax.set_yticks(np.arange(len(datasets)) + 0.5, map(dataset_title, datasets), rotation=0)
        ax.set(xlabel="λ (the paper's accuracy is in brackets)", facecolor="#f3f3f3")
        ax.grid(False)
    figure.colorbar(
        axes[0].collections[0], ax=axes, label="Points below the row's best", extend="max"
    )
    return figure
