"""Figures that take GOODIE apart."""

from collections.abc import Container, Sequence
from itertools import product

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from goodie.analysis import paper, style, sweeps
from goodie.analysis.runs import Runs, published
from goodie.analysis.statistics import paired, seed_count
from goodie.analysis.titles import dataset_title


def _absent(datasets: list[str], drawn: Container[str]) -> list[str]:
    return [dataset_title(name) for name in datasets if name not in drawn]


def _gaps(ax: Axes, groups: dict[str, pd.DataFrame], values: Sequence[str]) -> None:
    own, *others = values
    for x, frame in enumerate(groups.values()):
        for number, value in enumerate(others):
            if value in frame and (gap := paired(frame[value], frame[own])):
                shift = 0.18 * (number - (len(others) - 1) / 2)
                margin = gap.margin if gap.seeds > 1 else None
                how = style.variant_look(number)
                ax.errorbar(x + shift, gap.mean, margin, label=value, ls="", ms=5, lw=1, **how)
    uneven = len(set(map(len, groups.values()))) > 1
    ticks = (
        f"{name}\n({f[own].mean():.1f})" + f"\nn={len(f)}" * uneven for name, f in groups.items()
    )
    ax.set_xticks(range(len(groups)), ticks)
    ax.set(xlim=(-0.5, len(groups) - 0.5), ylabel="Points above GOODIE")
    ax.set_xlabel("Features observed in % (and GOODIE's accuracy)")
    ax.xaxis.grid(False)


def variants(runs: Runs, key: str, values: Sequence[str], datasets: list[str]) -> Figure:
    """Each variant minus the first value, GOODIE's own. Bars from 0 would hide gaps of a point."""
    datasets = runs.known_datasets(datasets)
    found = {d: by_rate for d in datasets if (by_rate := sweeps.ablation(runs, d, key, values))}
    figure, axes = style.panels(list(map(dataset_title, found)), 2, (4.75, 3.2))
    for ax, by_rate in zip(axes, found.values(), strict=True):
        groups = {style.percent(1 - rate): frame for rate, frame in by_rate.items()}
        means, rates = sweeps.over_rates(by_rate, len(values))
        if rates > 1 and len(means):
            groups["all rates"] = means
            ax.axvspan(len(groups) - 1.5, len(groups) - 0.5, color="#f2f2f2", zorder=0)
        ax.axhline(0, color=style.look(runs, "goodie")["color"], label=f"GOODIE ({values[0]})")
        _gaps(ax, groups, values)
        style.seeds_title(ax, map(len, groups.values()))
    return style.finish(figure, _absent(datasets, found))


def attention(runs: Runs, datasets: list[str], masks: list[str]) -> Figure:
    datasets, places = runs.known_datasets(datasets), {}
    for dataset, mask in product(datasets, masks):
        if rates := runs.rates(dataset=dataset, mask=mask, method="goodie", variant=""):
            rates = paper.on_grid(rates) if runs.is_paper else rates
            places[dataset, mask] = {r: runs.rows(dataset, "goodie", mask, r) for r in rates}
    titles = [style.place_title(*place, masks) for place in places]
    figure, axes = style.panels(titles, 2, (4.75, 2.3))
    for ax, by_rate in zip(axes, places.values(), strict=True):
        for branch, method in (("label", "lp"), ("feature", "fp")):
            weights = {rate: rows[f"attention_{branch}s"] for rate, rows in by_rate.items()}
            style.curve(ax, weights, f"{branch.title()} branch", **style.look(runs, method))
        style.rate_axis(ax, "Mean attention weight", () if runs.is_paper else by_rate)
        style.seeds_title(ax, map(len, by_rate.values()))
        ax.set_ylim(-0.04, 1.04)
    return style.finish(figure, style.absent_places(datasets, masks, places) * runs.is_paper)


def embeddings(runs: Runs, datasets: list[str]) -> Figure:
    datasets = runs.known_datasets(datasets)
    points = pd.DataFrame(columns=["key", "label", "x", "y"])
    if runs.projections and runs.projections.exists():
        points = pd.read_csv(runs.projections, dtype={"key": str})
    forms, keys = {"contrast=none": "without", "": "with"}, list(points["key"].unique())
    records = [
        record
        for dataset, variant in product(datasets, forms)
        for record in runs.where(key=keys, method="goodie", dataset=dataset, variant=variant)[
            :1
        ].itertuples()
    ]
    titles = [f"{dataset_title(one.dataset)}, {forms[one.variant]} PseudoCon" for one in records]
    figure, axes = style.panels(titles, 2, (4.2, 3.1))
    for ax, record in zip(axes, records, strict=True):
        for label, members in points[points["key"] == record.key].groupby("label"):
            name = (f"Class {label}" if label >= 0 else "No label") * (label < 16)
            ax.scatter(
                members["x"], members["y"], 9, linewidths=0, label=name, **style.nth_look(label)
            )
        facts = f"{record.mask} mask, missing rate {record.missing_rate:g}, seed {record.seed}"
        ax.set(xticks=[], yticks=[])
        ax.set_xlabel(facts, size=9, color=style.FAINT)
    drawn = {record.dataset for record in records}
    return style.finish(
        figure, _absent(datasets, drawn), columns=8, markerscale=2.2, handletextpad=0
    )


def _epoch_times(ax: Axes, runs: Runs, times: dict[str, pd.DataFrame]) -> None:
    looks = {"exact": style.look(runs, "goodie"), "scaled": style.variant_look(0)}
    for form, look in looks.items():
        means = [frame[form].mean() for frame in times.values()]
        ax.plot(means, range(len(times)), color=look["color"], marker=look["marker"], ls="", ms=6)
        side, shift = ("left", 5) if form == "exact" else ("right", -5)
        for row, mean in enumerate(means):
            text = f"{mean:,.0f}" if mean >= 100 else f"{mean:.1f}"
            label = ax.annotate(text, (mean, row), (shift, 0), textcoords="offset points")
            label.set(ha=side, va="center", size=8.5)
    ax.set_yticks(range(len(times)), (dataset_title(name).replace(" ", "\n") for name in times))
    style.time_axis(ax, "Milliseconds, median over λ")
    ax.set(xmargin=0.3, ylim=(len(times) - 0.5, -0.5))


def scaled_pseudocon(runs: Runs, datasets: list[str]) -> Figure:
    """The scaled loss over λ, against the exact one and none, and what an epoch costs."""
    datasets = runs.known_datasets(datasets)
    exact = {d: runs.goodie_with(d, {"contrast": "exact"})["test_accuracy"] for d in datasets}
    found = {d: sweeps.by_lambda(runs, d, contrast="scaled") for d in datasets if len(exact[d])}
    found = {d: sweep.dropna(axis=1, how="all") for d, sweep in found.items() if len(sweep)}
    times = {d: one for d in found if len(one := sweeps.epoch_milliseconds(runs, d))}
    titles = [*map(dataset_title, found), *["Time for an epoch"] * bool(times)]
    figure, axes = style.panels(titles, 3, (4, 2.9))
    for ax, (dataset, sweep) in zip(axes, found.items(), strict=False):
        style.level(ax, exact[dataset], "Exact, at its default λ", **style.look(runs, "goodie"))
        if len(none := runs.goodie_with(dataset, {"contrast": "none"})["test_accuracy"]):
            style.level(ax, none, "No contrast", band=False, color=style.FAINT, linestyle=":")
        means, how = sweep.mean(), style.variant_look(0)
        x, spreads = np.log10(sweep.columns), sweep.std(ddof=0)
        ax.errorbar(x, means, spreads, label="Scaled", linewidth=1.5, elinewidth=0.8, **how)
        if best := sweeps.scaled_lambda(runs, dataset):
            label = "Scaled, best on validation"
            ax.plot(np.log10(best), means[best], "*", color=how["color"], ms=15, label=label)
        ax.set_xticks(np.log10(paper.LAMBDAS[::2]), (f"{value:g}" for value in paper.LAMBDAS[::2]))
        ax.set(xlabel="λ", ylabel="Test accuracy (%)")
        style.seeds_title(ax, [len(exact[dataset]), len(none), *sweep.count()])
    if times:
        _epoch_times(axes[-1], runs, times)
    absent = _absent(datasets, found)
    if untimed := ", ".join(_absent(list(found), times)):
        absent.append(f"times on like hardware for {untimed}")
    return style.finish(figure, absent)


def lambda_sensitivity(runs: Runs, datasets: list[str], masks: list[str]) -> Figure:
    """A row for each graph that has more than its default λ."""
    datasets = runs.known_datasets(datasets)
    quoted = published("lambda_sensitivity").set_index(["dataset", "mask", "lambda"])["mean"]
    found = {place: sweeps.by_lambda(runs, *place) for place in product(datasets, masks)}
    found = {place: sweep for place, sweep in found.items() if sweep.notna().any().sum() > 1}
    by_mask = {mask: {d: found[d, mask] for d in datasets if (d, mask) in found} for mask in masks}
    by_mask = {mask: rows for mask, rows in by_mask.items() if rows}
    size = (8, 0.7 + 0.55 * max(map(len, by_mask.values()), default=0))
    figure, axes = style.panels([f"{mask.title()} mask" for mask in by_mask], 1, size)
    for ax, (mask, rows) in zip(axes, by_mask.items(), strict=True):
        means = pd.DataFrame({dataset: sweep.mean() for dataset, sweep in rows.items()}).T
        behind = means.rsub(means.max(axis=1), axis=0)
        sns.heatmap(behind, ax=ax, cmap="YlOrBr", vmin=0, vmax=6, cbar=False, linewidths=1)
        for (row, column), ours in np.ndenumerate(means):
            theirs = quoted.get((means.index[row], mask, paper.LAMBDAS[column]))
            text = "–" if pd.isna(ours) else f"{ours:.1f}"
            text += f"\n[{theirs:.1f}]" if theirs else ""
            colour = "white" if behind.iloc[row, column] > 4 else "black"
            ax.text(column + 0.5, row + 0.5, text, ha="center", va="center", c=colour)
        ax.set_xticklabels(f"{value:g}" for value in paper.LAMBDAS)
        names = (f"{dataset_title(d)}\n{seed_count(sweep.count())}" for d, sweep in rows.items())
        ax.set_yticks(np.arange(len(rows)) + 0.5, names, rotation=0)
        ax.grid(False)
    if axes:
        axes[-1].set_xlabel("λ (the published accuracy is in brackets)")
        figure.colorbar(
            axes[0].collections[0], ax=axes, label="Points below the row's best", extend="max"
        )
    absent = ", ".join(style.absent_places(datasets, masks, found))
    return style.finish(figure, [f"the sweep on {absent}"] * bool(absent))
