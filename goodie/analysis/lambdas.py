"""Figures on PseudoCon's weight λ, and on its scaled form, which needs a λ of its own."""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from goodie.analysis import style, sweeps
from goodie.analysis.runs import Runs
from goodie.analysis.statistics import FULL_SEEDS, seed_count
from goodie.analysis.titles import dataset_title
from goodie.spec.colours import INDIGO, SKY

DARKEST = 6  # points


def scaled_bars(runs: Runs, datasets: list[str], values: Sequence[float]) -> Figure:
    """The exact loss at its default λ, beside the scaled one at the best of `values`."""
    datasets, found = runs.known_datasets(datasets), {}
    for dataset in datasets:
        if (best := sweeps.best_lambda(runs, dataset, values, "scaled")) is not None:
            forms = ({"contrast": "exact"}, {"contrast": "scaled", "lambda": best})
            scores = (runs.goodie_with(dataset, form)["test_accuracy"] for form in forms)
            if len(both := pd.concat(scores, axis=1, join="inner", ignore_index=True)):
                found[dataset] = both, best
    figure, axes = style.panels([""] if found else [], 1, (2 + 1.4 * len(found), 3.2))
    for ax in axes:
        looks = {"Exact PseudoCon": SKY, "Scaled PseudoCon": INDIGO}
        for form, (label, colour) in enumerate(looks.items()):
            scores = pd.DataFrame({name: both[form] for name, (both, _) in found.items()})
            style.bars(
                ax, np.arange(len(found)) + 0.42 * (form - 0.5), scores, label=label, color=colour
            )
        names = (
            f"{dataset_title(name)}\n{seed_count([len(both)])}\nscaled λ = {best:g}"
            for name, (both, best) in found.items()
        )
        ax.set_xticks(range(len(found)), names)
        ax.set(xlim=(-0.7, len(found) - 0.3), ylim=(0, 100), ylabel="Test accuracy (%)")
        ax.xaxis.grid(False)
    return style.finish(figure, style.absent_datasets(datasets, found))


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


def scaled_sweep(runs: Runs, datasets: list[str], values: Sequence[float]) -> Figure:
    """The scaled loss over λ, against the exact one and none, and what an epoch costs."""
    datasets, values = runs.known_datasets(datasets), [value for value in values if value > 0]
    exact = {d: runs.goodie_with(d, {"contrast": "exact"})["test_accuracy"] for d in datasets}
    found = {d: sweeps.by_lambda(runs, d, values, contrast="scaled") for d in datasets}
    found = {d: s.dropna(axis=1, how="all") for d, s in found.items() if len(s) and len(exact[d])}
    tried = sorted({*values, *sweeps.lambdas(runs)})  # the exact loss may have had others
    times = {d: one for d in found if len(one := sweeps.epoch_milliseconds(runs, d, tried))}
    titles = [*map(dataset_title, found), *(["Time for an epoch"] if times else [])]
    figure, axes = style.panels(titles, 3, (4, 2.9))
    for ax, (dataset, sweep) in zip(axes, found.items(), strict=False):
        style.level(ax, exact[dataset], "Exact, at its default λ", **style.look(runs, "goodie"))
        if len(none := runs.goodie_with(dataset, {"contrast": "none"})["test_accuracy"]):
            style.level(ax, none, "No contrast", band=False, color=style.FAINT, linestyle=":")
        means, how = sweep.mean(), style.variant_look(0)
        x, spreads = np.log10(sweep.columns), sweep.std(ddof=0)
        ax.errorbar(x, means, spreads, label="Scaled", linewidth=1.5, elinewidth=0.8, **how)
        if best := sweeps.best_lambda(runs, dataset, values, "scaled"):
            label = "Scaled, best on validation"
            ax.plot(np.log10(best), means[best], "*", color=how["color"], ms=15, label=label)
        ticks = values[:: 1 + len(values) // 5]
        ax.set_xticks(np.log10(ticks), (f"{value:g}" for value in ticks))
        ax.set(xlabel="λ", ylabel="Test accuracy (%)")
        style.seeds_title(ax, [len(exact[dataset]), len(none), *sweep.count()])
    if times:
        _epoch_times(axes[-1], runs, times)
    absent = style.absent_datasets(datasets, found)
    if untimed := ", ".join(style.absent_datasets(found, times)):
        absent.append(f"times on like hardware for {untimed}")
    return style.finish(figure, absent)


def _heat_map(
    ax: Axes, rows: dict[str, pd.DataFrame], beside: Mapping[tuple[str, float], str]
) -> None:
    """`rows` has each dataset's accuracies by seed and λ."""
    means = pd.DataFrame({name: sweep.mean() for name, sweep in rows.items()}, dtype=float).T
    behind = means.rsub(means.max(axis=1), axis=0)
    sns.heatmap(behind, ax=ax, cmap="YlOrBr", vmin=0, vmax=DARKEST, cbar=False, linewidths=1)
    for (row, column), mean in np.ndenumerate(means):
        dataset, value = means.index[row], means.columns[column]
        text, seeds = "–" if pd.isna(mean) else f"{mean:.1f}", rows[dataset][value].count()
        is_dark = behind.iloc[row, column] > 0.62 * DARKEST
        if 0 < seeds < FULL_SEEDS:
            text += f" (n={seeds})"
            hatched = Rectangle((column, row), 1, 1, hatch="///", fill=False, linewidth=0)
            ax.add_patch(hatched).set_edgecolor((0.5, 0.5, 0.5, 0.35))
        text = "\n".join(filter(None, [text, beside.get((dataset, value))]))
        colour = "white" if is_dark else "black"
        ax.text(column + 0.5, row + 0.5, text, ha="center", va="center", c=colour, in_layout=False)
    ax.set_xticks(np.arange(means.shape[1]) + 0.5, (f"{value:g}" for value in means.columns))
    ax.set_yticks(np.arange(len(rows)) + 0.5, map(dataset_title, rows), rotation=0)
    ax.grid(False)


def heat_maps(
    runs: Runs,
    datasets: list[str],
    masks: list[str],
    values: Sequence[float],
    beside: Mapping[str, Mapping[tuple[str, float], str]] | None = None,
) -> Figure:
    """A row for each graph that has more than one λ, or a text `beside` it under that mask."""
    datasets, beside = runs.known_datasets(datasets), beside or {}
    found = {(d, m): sweeps.by_lambda(runs, d, values, m) for d, m in product(datasets, masks)}
    swept = [place for place, sweep in found.items() if sweep.notna().any().sum() > 1]
    kept = {*swept, *((d, mask) for mask, texts in beside.items() for d, _ in texts if swept)}
    by_mask = {mask: {d: found[d, mask] for d in datasets if (d, mask) in kept} for mask in masks}
    by_mask = {mask: rows for mask, rows in by_mask.items() if rows}
    size = (9.5, 0.7 + 0.48 * max(map(len, by_mask.values()), default=0))
    figure, axes = style.panels([f"{mask.title()} mask" for mask in by_mask], 1, size)
    for ax, (mask, rows) in zip(axes, by_mask.items(), strict=True):
        _heat_map(ax, rows, beside.get(mask, {}))
    if axes:
        axes[-1].set_xlabel("λ")
        label = "Points below the row's best"
        figure.colorbar(axes[0].collections[0], ax=axes, label=label, extend="max", aspect=40)
        if any(ax.patches for ax in axes):
            style.footer(figure, f"A hatched cell has only n of {FULL_SEEDS} seeds.")
    absent = ", ".join(style.absent_places(datasets, masks, swept))
    return style.finish(figure, [f"the sweep on {absent}"] if absent else [])
