"""Methods across datasets: mean ranks, and tests that take each dataset as one observation.

This follows Demšar (JMLR 2006). A graph's masks, rates and seeds share its data, and are averaged.
"""

import math

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import stats

from goodie.analysis import style
from goodie.analysis.paired import paired_note, paired_table
from goodie.analysis.runs import Runs
from goodie.analysis.statistics import holm, p_text, paired
from goodie.analysis.table import Table, best_cells
from goodie.analysis.titles import NOT_MEASURED, dataset_title
from goodie.spec.settings import counted


def by_seed(runs: Runs, methods: list[str]) -> pd.DataFrame:
    """Each graph's and seed's mean, over the trials that all the methods have."""
    return (
        runs.grid(methods)
        .dropna(axis=1, how="all")
        .dropna()
        .groupby(["graph", "seed"], sort=False)
        .mean()
    )


def ranks(runs: Runs, seeds: pd.DataFrame) -> pd.DataFrame:
    """By graph and method. 1 is the best, and equal means share their ranks."""
    means = seeds.groupby("graph", sort=False).mean().round(9)
    return (runs.sign * means).rank(axis=1, ascending=False)


def critical_difference(methods: int, datasets: int) -> float:
    """Nemenyi's, at 5%: mean ranks nearer than this may differ by chance."""
    quantile = stats.studentized_range.ppf(0.95, methods, np.inf) / math.sqrt(2)
    return float(quantile * math.sqrt(methods * (methods + 1) / (6 * datasets)))


def _signed_rank_p(gaps: pd.Series) -> float:
    return float(stats.wilcoxon(gaps.round(9)).pvalue) if gaps.round(9).any() else 1.0


def _left_out(runs: Runs, methods: list[str]) -> list[str]:
    """What some method lacks, and so no mean has."""
    names = []
    for method, scores in runs.grid(methods).items():
        places = scores.isna().groupby(["graph", "mask"], sort=False).any()
        lacking = []
        for graph, masks in places.groupby("graph", sort=False):
            some = ", ".join(masks[masks].index.unique("mask"))
            lacking += [dataset_title(graph) + (f" ({some})" if not masks.all() else "")] * int(
                masks.any()
            )
        where = f", in some or all trials on {', '.join(lacking)}" if scores.count() else ""
        names += [runs.title(method) + where] if lacking else []
    return names


def table(runs: Runs, methods: list[str]) -> Table:
    seeds, reference = by_seed(runs, methods), runs.reference
    absent = [f"{NOT_MEASURED.capitalize()}: {name}." for name in _left_out(runs, methods)]
    absent += ["Only what all the methods have is compared."] if absent else []
    if seeds.empty:
        return Table(pd.DataFrame(columns=["method"]), {}, absent)
    reference = reference if reference in seeds else seeds.columns[0]
    means, placed = seeds.groupby("graph", sort=False).mean(), ranks(runs, seeds)
    order = list(placed.mean().sort_values(kind="stable").index)
    others = [method for method in order if method != reference]
    gaps = means[others].sub(means[reference], axis=0)
    data = pd.DataFrame({"mean_rank": placed.mean(), "mean": means.mean()}).loc[order]
    data["difference"], data["wins"] = gaps.mean(), (runs.sign * gaps.round(9) > 0).sum()
    data["p"] = pd.Series({method: _signed_rank_p(gaps[method]) for method in others})
    data["holm_p"] = pd.Series(holm(data["p"][others]), others)

    titles, minus = list(map(runs.title, order)), f"Minus {runs.title(reference)}"
    ranked = pd.DataFrame({"Method": titles, "Mean rank": data["mean_rank"].map("{:.2f}".format)})
    found = {m: difference.text(runs.digits) for m in others if (difference := paired(gaps[m], 0))}
    ranked[minus] = pd.Series({m: text.replace("seed", "dataset") for m, text in found.items()})
    ranked["Ahead on"] = data["wins"][others].map(lambda wins: f"{wins:.0f} of {len(means)}")
    ranked["Holm's p"] = data["holm_p"][others].map(p_text)
    each = means[order].T.map(lambda mean: f"{mean:.{runs.digits}f}").rename(columns=dataset_title)
    each.insert(0, "Method", titles, True)
    first, second = (
        f"Across {counted(len(means), 'dataset')}",
        f"{runs.label()}, over the masks and rates",
    )
    parts = {first: ranked.fillna(""), second: each}
    parts["On each dataset"] = _on_each(runs, seeds[[reference, *others]], minus)
    bold = {
        first: best_cells(-data[["mean_rank"]], 2, 1),
        second: best_cells(runs.sign * means[order].T, runs.digits, 1),
    }
    notes = [
        "Across datasets, the interval is a 95% t interval, and p is that of Wilcoxon's "
        "signed-rank test, with Holm's correction."
        + (
            " So few datasets can't bring it under 0.05."
            if len(others) * 2 / 2 ** len(means) > 0.05
            else ""
        ),
        f"On each dataset: {paired_note(runs)}",
    ]
    return Table(data.reset_index(names="method"), parts, notes + absent, bold)


def _on_each(runs: Runs, seeds: pd.DataFrame, minus: str) -> pd.DataFrame:
    reference, *others = seeds.columns
    pairs = {
        (dataset_title(graph), runs.title(method)): (scores[method], scores[reference])
        for graph, scores in seeds.groupby("graph", sort=False)
        for method in others
    }
    return paired_table(runs, ["Dataset", "Method"], pairs, minus)


def cliques(mean_ranks: list[float], within: float) -> list[tuple[float, float]]:
    """The widest runs of sorted ranks that span less than `within`."""
    reach = {max(r for r in mean_ranks if r - low < within): low for low in reversed(mean_ranks)}
    return sorted((low, high) for high, low in reach.items() if high > low)


def diagram(runs: Runs, methods: list[str]) -> Figure:
    seeds = by_seed(runs, methods)
    absent, count = _left_out(runs, methods), seeds.shape[1]
    if seeds.empty or count < 2:
        return style.finish(style.panels([], 1)[0], absent)
    placed = ranks(runs, seeds)
    mean, within = placed.mean().sort_values(kind="stable"), critical_difference(count, len(placed))
    groups, half = cliques(list(mean), within), math.ceil(count / 2)
    top = 0.6 + 0.4 * len(groups)
    figure, (ax,) = style.panels([""], 1, (8, 0.3 * (top + half) + 0.6))
    edges = (1 - 0.06 * count, count + 0.06 * count)
    for number, (method, rank) in enumerate(mean.items()):
        is_left = number < half
        depth, end = top + (number if is_left else count - 1 - number), edges[not is_left]
        how = style.look(runs, str(method))
        ax.plot([rank, rank, end], [0, depth, depth], color=how["color"], linewidth=1.2)
        ax.plot(rank, 0, clip_on=False, zorder=4, markersize=7, **how)
        name = f" {runs.title(str(method))} ({rank:.2f}) "
        ax.text(end, depth, name, ha="right" if is_left else "left", va="center")
    for number, ends in enumerate(groups):
        ax.plot(
            ends, [0.5 + 0.4 * number] * 2, color="#222222", linewidth=3.5, solid_capstyle="round"
        )
    ax.xaxis.set(ticks_position="top", label_position="top")
    ax.set(xticks=range(1, count + 1), yticks=[], xlim=edges, ylim=(top + half - 0.5, 0))
    ax.set_xlabel(f"Mean rank on {len(placed)} datasets (1 is the best)")
    ax.spines[:].set_visible(False)
    ax.spines["top"].set(visible=True, bounds=(1, count))
    ax.grid(False)
    style.footer(
        figure, f"A bar joins methods within the critical difference of {within:.2f} (Nemenyi, 5%)."
    )
    return style.finish(figure, absent)
