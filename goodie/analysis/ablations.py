"""Figures that take GOODIE apart: its fusion, its attention, its loss and its embeddings."""

from collections.abc import Mapping
from itertools import product

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from goodie.analysis import style, sweeps
from goodie.analysis.runs import Runs
from goodie.analysis.statistics import paired, seed_count
from goodie.analysis.titles import dataset_title, observed_title, percent
from goodie.spec.colours import INDIGO, SKY

Place = tuple[str, str]  # a dataset and a mask
# A branch's weight in a record, and the method that it looks like.
_BRANCHES = {
    "Label branch": ("attention_labels", "lp"),
    "Feature branch": ("attention_features", "fp"),
}


def _panels(
    runs: Runs, key: str, titles: Mapping[str, str], places: list[Place]
) -> tuple[dict[Place, dict[float, pd.DataFrame]], list[str], list[str]]:
    """The scores of the places that have some, their titles, and the titles of the others."""
    places = [(runs.known_datasets([dataset])[0], mask) for dataset, mask in places]
    found = {place: sweeps.ablation(runs, *place, key, list(titles)) for place in places}
    masks = sorted({mask for _, mask in places})
    drawn = {place: by_rate for place, by_rate in found.items() if by_rate}
    absent = [f"{dataset_title(d)} ({mask})" for d, mask in places if (d, mask) not in drawn]
    return drawn, [style.place_title(*place, masks) for place in drawn], absent


def bars(runs: Runs, key: str, titles: Mapping[str, str], places: list[Place]) -> Figure:
    """The accuracy for each value of a setting, at the highest and the lowest observed rate."""
    found, names, absent = _panels(runs, key, titles, places)
    run = {value for by_rate in found.values() for frame in by_rate.values() for value in frame}
    values = [value for value in titles if value in run]
    rates = sorted({rate for by_rate in found.values() for rate in by_rate})
    ends = dict(zip(dict.fromkeys(rates[:1] + rates[-1:]), (SKY, INDIGO), strict=False))
    figure, axes = style.panels(names, 2, (4.75, 0.7 + 0.36 * len(values)), sharey=True)
    for ax, by_rate in zip(axes, found.values(), strict=True):
        shown = [rate for rate in ends if rate in by_rate] or [max(by_rate)]
        for number, rate in enumerate(shown):
            scores = by_rate[rate].reindex(columns=values)
            y = np.arange(len(values)) + 0.42 * (number - (len(shown) - 1) / 2)
            how = {"label": observed_title(rate), "color": ends.get(rate, "grey")}
            style.bars(ax, y, scores, horizontal=True, **how)
        ax.set_yticks(range(len(values)), [titles[value] for value in values])
        ax.set(ylim=(len(values) - 0.5, -0.5), xlim=(0, 100), xlabel="Test accuracy (%)")
        ax.yaxis.grid(False)
        style.seeds_title(ax, (len(by_rate[rate]) for rate in shown))
    return style.finish(figure, absent)


def _differences(ax: Axes, groups: dict[str, pd.DataFrame], titles: Mapping[str, str]) -> None:
    own, *others = titles
    for x, frame in enumerate(groups.values()):
        for number, value in enumerate(others):
            if value in frame and (difference := paired(frame[value], frame[own])):
                shift = 0.75 / len(others) * (number - (len(others) - 1) / 2)
                margin = difference.margin if difference.seeds > 1 else None
                how = style.interval_look(number)
                ax.errorbar(x + shift, difference.mean, margin, label=titles[value], **how)
    uneven = len(set(map(len, groups.values()))) > 1
    ticks = (name + (f"\nn={len(frame)}" if uneven else "") for name, frame in groups.items())
    ax.set_xticks(range(len(groups)), ticks)
    ax.set(xlim=(-0.5, len(groups) - 0.5), xlabel="Features observed (%)")
    ax.set_ylabel(f"Points above {titles[own]}")
    ax.xaxis.grid(False)


def differences(runs: Runs, key: str, titles: Mapping[str, str], places: list[Place]) -> Figure:
    """Each value minus the first, GOODIE's own. Bars from 0 hide differences of a point."""
    found, names, absent = _panels(runs, key, titles, places)
    run = {value for by_rate in found.values() for frame in by_rate.values() for value in frame}
    titles = {value: title for value, title in titles.items() if value in run}
    figure, axes = style.panels(names, 2, (4.75, 2.8))
    for ax, by_rate in zip(axes, found.values(), strict=True):
        groups = {percent(1 - rate): frame for rate, frame in by_rate.items()}
        means, rates = sweeps.over_rates(by_rate, titles)
        if len(rates) > 1 and len(means):
            groups[f"mean of {len(rates)}"] = means
            ax.axvspan(len(groups) - 1.5, len(groups) - 0.5, color="#f2f2f2", zorder=0)
        ax.axhline(0, color=style.look(runs, "goodie")["color"], label=next(iter(titles.values())))
        _differences(ax, groups, titles)
        style.seeds_title(ax, map(len, groups.values()))
    return style.finish(figure, absent, columns=4 if len(titles) > 5 else 5)


def attention(
    runs: Runs, datasets: list[str], masks: list[str], rates: list[float] | None = None
) -> Figure:
    """Each branch's mean weight, in a band of its standard deviation over the nodes."""
    datasets, places = runs.known_datasets(datasets), {}
    for dataset, mask in product(datasets, masks):
        run = runs.rates(task="node", dataset=dataset, mask=mask, method="goodie", variant="")
        if kept := [rate for rate in run if rates is None or rate in rates]:
            places[dataset, mask] = {r: runs.goodie_with(dataset, {}, mask, r) for r in kept}
    figure, axes = style.panels([style.place_title(*p, masks) for p in places], 2, (4.75, 2.3))
    for ax, by_rate in zip(axes, places.values(), strict=True):
        spreads = {rate: rows["attention_std"].astype(float) for rate, rows in by_rate.items()}
        band = {rate: spread.mean() for rate, spread in spreads.items()}
        first = next(iter(by_rate))
        for at, (name, (column, method)) in enumerate(_BRANCHES.items()):
            weights, how = (
                {r: rows[column] for r, rows in by_rate.items()},
                style.look(runs, method),
            )
            if len(by_rate) > 1:
                style.curve(ax, weights, name, spreads=band, **how)
            else:
                style.point(ax, at, first, weights[first].mean(), band[first], name, **how)
        if len(by_rate) > 1:
            style.rate_axis(ax, "Attention weight", by_rate)
        else:
            style.points_axis(ax, list(_BRANCHES), "Attention weight", observed_title(first))
        style.seeds_title(ax, map(len, by_rate.values()), _band_note(by_rate, spreads))
        ax.set_ylim(-0.04, 1.04)
    return style.finish(figure, style.absent_places(datasets, masks, places))


def _band_note(by_rate: dict[float, pd.DataFrame], spreads: dict[float, pd.Series]) -> str:
    """Records that are older than the column `attention_std` have no part in the band."""
    counts = [int(spread.count()) for spread in spreads.values()]
    if counts == list(map(len, by_rate.values())):
        return ""
    if not any(counts):
        return "; no band"
    return f"; band: {seed_count(counts)}" + ("" if all(counts) else ", in part")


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
            name = "No label" if label < 0 else f"Class {label}" if label < 16 else ""
            ax.scatter(
                members["x"], members["y"], 9, linewidths=0, label=name, **style.nth_look(label)
            )
        facts = f"{record.mask} mask, missing rate {record.missing_rate:g}, seed {record.seed}"
        ax.set(xticks=[], yticks=[])
        ax.set_xlabel(facts, size=9, color=style.FAINT)
    absent = style.absent_datasets(datasets, {record.dataset for record in records})
    return style.finish(figure, absent, columns=8, markerscale=2.2, handletextpad=0)
