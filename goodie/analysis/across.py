"""Methods across datasets: mean ranks, and tests that take each dataset as one observation.

This follows Demšar (JMLR 2006). A graph's masks, rates and seeds share its data, and are averaged.
"""

import math
from collections.abc import Collection

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import stats

from goodie.analysis import style
from goodie.analysis.paired import (
    BETTER,
    INCONCLUSIVE,
    WORSE,
    outcome_text,
    pair,
    paired_note,
    paired_table,
)
from goodie.analysis.runs import Runs
from goodie.analysis.statistics import LEVEL, holm, p_text, paired
from goodie.analysis.table import Table, best_cells
from goodie.analysis.titles import NOT_MEASURED, dataset_title
from goodie.data.masks import MASKS
from goodie.spec.settings import counted


def by_seed(runs: Runs, methods: list[str], without: Collection[str] = ()) -> pd.DataFrame:
    """Each graph's and seed's mean, over the trials that all the methods have, but for masks."""
    shared = runs.grid(methods).dropna(axis=1, how="all").dropna()
    kept = shared[~shared.index.isin(without, level="mask")]
    return kept.groupby(["graph", "seed"], sort=False).mean()


def revealing_masks(runs: Runs) -> list[str]:
    return [mask for mask in runs.masks if mask in MASKS and MASKS[mask].reveals_class]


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


def _outcome(leads: pd.Series, holm_p: float) -> str:
    """The side is that of the signed ranks, which the test is about, and not that of the mean."""
    if holm_p >= LEVEL:
        return INCONCLUSIVE
    leads = leads[leads != 0]
    return BETTER if (np.sign(leads) * leads.abs().rank()).sum() > 0 else WORSE


def _standings(runs: Runs, seeds: pd.DataFrame, reference: str) -> pd.DataFrame:
    """By method, from the best mean rank to the worst."""
    means = seeds.groupby("graph", sort=False).mean()
    data = pd.DataFrame({"mean_rank": ranks(runs, seeds).mean(), "mean": means.mean()})
    gaps = means.drop(columns=reference).sub(means[reference], axis=0)
    leads = runs.sign * gaps.round(9)
    data["difference"], data["wins"] = gaps.mean(), (leads > 0).sum()
    data["p"] = pd.Series({method: _signed_rank_p(gaps[method]) for method in gaps})
    data["holm_p"] = pd.Series(holm(data["p"][gaps.columns]), gaps.columns)
    data["outcome"] = pd.Series({m: _outcome(leads[m], data["holm_p"][m]) for m in gaps})
    return data.sort_values("mean_rank", kind="stable")


def _across(runs: Runs, means: pd.DataFrame, data: pd.DataFrame, reference: str) -> pd.DataFrame:
    rows = []
    for method, one in data.iterrows():
        names = runs.title(str(method)), runs.title(reference)
        row = {"Method": names[0], "Mean rank": f"{one['mean_rank']:.2f}"}
        if method != reference and (difference := paired(means[method], means[reference])):
            row[f"Minus {names[1]}"] = difference.text(runs.digits).replace("seed", "dataset")
            row["Ahead on"] = f"{one['wins']:.0f} of {len(means)}"
            row["Outcome"] = outcome_text(one["outcome"], names)
            row["Holm's p"] = p_text(one["holm_p"])
        rows.append(row)
    return pd.DataFrame(rows).fillna("")


def _on_each(runs: Runs, seeds: pd.DataFrame, reference: str) -> pd.DataFrame:
    pairs = {
        (dataset_title(graph), runs.title(method)): pair(runs, scores, method, reference)
        for graph, scores in seeds.groupby("graph", sort=False)
        for method in seeds.columns.drop(reference)
    }
    return paired_table(runs, ["Dataset", "Method"], pairs, f"Minus {runs.title(reference)}")


def _compared(runs: Runs, seeds: pd.DataFrame, suffix: str = "") -> Table:
    """The mean ranks, the means and the tests on each dataset. `suffix` ends their headings."""
    reference = runs.reference if runs.reference in seeds else seeds.columns[0]
    data = _standings(runs, seeds, reference)
    means = seeds[data.index].groupby("graph", sort=False).mean()
    each = means.T.map(lambda mean: f"{mean:.{runs.digits}f}").rename(columns=dataset_title)
    each.insert(0, "Method", list(map(runs.title, data.index)), True)
    first = f"Across {counted(len(means), 'dataset')}{suffix}"
    has_budgets = runs.frame["dataset"].nunique() > runs.frame["graph"].nunique()
    axes = "label budgets, masks and rates" if has_budgets else "masks and rates"
    second = f"{runs.label()}, over the {axes}{suffix}"
    parts = {first: _across(runs, means, data, reference), second: each}
    parts[f"On each dataset{suffix}"] = _on_each(runs, seeds[data.index], reference)
    bold = {
        first: best_cells(-data[["mean_rank"]], 2, 1),
        second: best_cells(runs.sign * means.T, runs.digits, 1),
    }
    return Table(data, {name: part for name, part in parts.items() if len(part)}, bold=bold)


def table(runs: Runs, methods: list[str]) -> Table:
    """With all the masks, and again without those that give the class away."""
    absent = [f"{NOT_MEASURED.capitalize()}: {name}." for name in _left_out(runs, methods)]
    absent += ["Only what all the methods have is compared."] if absent else []
    absent += runs.unranked_notes(runs.methods)
    if (seeds := by_seed(runs, methods)).empty:
        return Table(pd.DataFrame(columns=["method"]), {}, absent)
    whole, datasets = _compared(runs, seeds), len(seeds.index.unique("graph"))
    data, parts, bold = whole.data, whole.parts, dict(whole.bold)
    is_hopeless = (len(data) - 1) * 2 / 2**datasets >= LEVEL
    notes = [
        f"Across datasets, “better” follows Wilcoxon's signed-rank test, at {LEVEL:.0%} after "
        "Holm's correction for that part's rows. The 95% t intervals aren't corrected."
        + (" So few datasets can't pass that test." if is_hopeless else ""),
        "On each dataset: " + paired_note(runs, "that part's rows"),
    ]
    if (revealing := revealing_masks(runs)) and len(rest := by_seed(runs, methods, revealing)):
        names = " and ".join(revealing)
        fair = _compared(runs, rest, f", without {names}")
        data = data.join(fair.data.add_suffix("_unrevealed"))
        parts, bold = parts | fair.parts, bold | dict(fair.bold)
        notes.append(f"Under {names}, which values a node lacks says something of its class.")
    return Table(data.reset_index(names="method"), parts, notes + absent, bold)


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
