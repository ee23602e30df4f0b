"""Figures that take GOODIE apart."""

from itertools import product

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from goodie.analysis import paper, style
from goodie.analysis.claims import ablation, both_forms, lambda_sweep
from goodie.analysis.runs import NOT_MEASURED, Runs, dataset_title, published


def variants(runs: Runs, key: str, values: tuple[str, ...], datasets: list[str]) -> Figure:
    """Points side by side at each rate. Bars would need an axis from 0, which hides the gaps."""
    figure, axes = style.panels(list(map(dataset_title, datasets)), 2)
    for ax, dataset in zip(axes, datasets, strict=True):
        by_rate = ablation(runs, dataset, key, values)
        means = pd.DataFrame([frame.mean() for frame in by_rate.values()])
        spreads = pd.DataFrame([frame.std(ddof=0) for frame in by_rate.values()])
        for number, value in enumerate(values):
            if value in means:
                x = np.arange(len(means)) + 0.13 * (number - len(values) // 2)
                how = {"linestyle": "", "elinewidth": 1, **style.nth_look(number)}
                ax.errorbar(x, means[value], spreads[value], label=value, **how)
        ax.set_xticks(range(len(by_rate)), [f"{1 - rate:.4g}" for rate in by_rate])
        ax.set(xlabel="Observed rate", ylabel="Test accuracy (%)")
        ax.xaxis.grid(False)
    return style.finish(figure, values)


def attention(runs: Runs, datasets: list[str]) -> Figure:
    """On those datasets, and on any other with more than one rate."""
    swept = [d for d in runs.shown() if d in datasets or runs.rates(dataset=d, method="goodie")[1:]]
    figure, axes = style.mask_panels(swept, paper.MASKS, 2)
    for (dataset, mask), ax in axes.items():
        rates = runs.rates(dataset=dataset, mask=mask)
        for branch, method in (("label", "lp"), ("feature", "fp")):
            column = f"attention_{branch}s"
            weights = {rate: runs.rows(dataset, "goodie", mask, rate)[column] for rate in rates}
            style.curve(ax, weights, f"{branch.title()} branch", **style.look(runs, method))
        style.rate_axis(ax, "Mean attention weight")
        ax.set_ylim(0, 1)
    return style.finish(figure)


def embeddings(runs: Runs, datasets: list[str]) -> Figure:
    points = pd.DataFrame(columns=["key", "label", "x", "y"])
    if runs.projections and runs.projections.exists():
        points = pd.read_csv(runs.projections, dtype={"key": str})
    forms = {"contrast=none": "without PseudoCon", "": "with PseudoCon"}
    places, keys = list(product(datasets, forms)), list(points["key"].unique())
    titles = [f"{dataset_title(dataset)}, {forms[variant]}" for dataset, variant in places]
    figure, axes = style.panels(titles, 2, (3.9, 3.4))
    for ax, (dataset, variant) in zip(axes, places, strict=True):
        found = runs.where(key=keys, method="goodie", dataset=dataset, variant=variant)
        for record in found.head(1).itertuples():
            for label, members in points[points["key"] == record.key].groupby("label"):
                name = (f"Class {label}" if label >= 0 else "No label") * (label < 16)
                how = {"linewidths": 0, "label": name, **style.nth_look(label)}
                ax.scatter(members["x"], members["y"], 6, **how)
            facts = f"{record.mask} mask, missing rate {record.missing_rate:g}, seed {record.seed}"
            ax.set_title(f"{ax.get_title()}\n{facts}")
            ax.set(xticks=[], yticks=[], xlabel="t-SNE 1", ylabel="t-SNE 2")
    return style.finish(figure, columns=7, markerscale=2.2)


def scaled_pseudocon(runs: Runs, datasets: list[str]) -> Figure:
    forms = [both_forms(runs, dataset) for dataset in datasets]
    figure, axes = style.panels(["Accuracy", "Cost"], 2, (4.4, 3))
    labels = {"test_accuracy": "Test accuracy (%)", "milliseconds": "Time for an epoch (ms)"}
    for ax, (column, label) in zip(axes, labels.items(), strict=True):
        for (number, form), (x, pair) in product(enumerate(("exact", "scaled")), enumerate(forms)):
            if len(values := pair[number][column]):
                how = {"color": style.PALETTE[number], "hatch": "//" * number, "label": form}
                middle, spread = x + 0.38 * (number - 0.5), values.std(ddof=0)
                bars = ax.bar(middle, values.mean(), 0.38, yerr=spread, **how)
                ax.bar_label(bars, fmt="%.1f", fontsize=7)
            elif number == 0 and any(len(exact) for exact, _ in forms):
                ax.text(x, 0, f"  {NOT_MEASURED}", rotation=90, ha="center", color="#666666")
        ax.set_xticks(range(len(datasets)), map(dataset_title, datasets))
        ax.set(xlim=(-0.6, len(datasets) - 0.4), ylabel=label, ymargin=0.12)
        ax.xaxis.grid(False)
    return style.finish(figure)


def lambda_sensitivity(runs: Runs, datasets: list[str]) -> Figure:
    quoted = published("lambda_sensitivity").set_index(["dataset", "mask", "lambda"])["mean"]
    titles = [f"{mask.title()} mask" for mask in paper.MASKS]
    figure, axes = style.panels(titles, 2, (5.6, 0.8 + 0.45 * len(datasets)))
    for ax, mask in zip(axes, paper.MASKS, strict=True):
        means = pd.DataFrame([lambda_sweep(runs, d, mask).mean() for d in datasets], dtype=float)
        behind = means.rsub(means.max(axis=1), axis=0)
        sns.heatmap(behind, ax=ax, cmap="YlOrBr", vmin=0, vmax=6, cbar=False, linewidths=1)
        for (row, column), ours in np.ndenumerate(means):
            text, size, colour = "not\nmeasured", 6.0, "#777777"
            if pd.notna(ours):
                text, size = f"{ours:.1f}", 8.5
                colour = "white" if behind.iloc[row, column] > 4 else "black"
            if theirs := quoted.get((datasets[row], mask, paper.LAMBDAS[column])):
                text += f"\n[{theirs:.1f}]"
            ax.text(column + 0.5, row + 0.5, text, ha="center", va="center", c=colour, size=size)
        ax.set_xticklabels(f"{value:g}" for value in paper.LAMBDAS)
        ax.set_yticks(np.arange(len(datasets)) + 0.5, map(dataset_title, datasets), rotation=0)
        ax.set(xlabel="λ (the paper's accuracy is in brackets)", facecolor="#f3f3f3")
        ax.grid(False)
    label = "Points below the row's best"
    figure.colorbar(axes[0].collections[0], ax=axes, label=label, extend="max")
    return figure
