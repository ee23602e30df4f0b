"""The page that `predict --report` writes. It needs no other file and no network."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, FileSystemLoader

from goodie.api import summary
from goodie.files import write_text
from goodie.fitting.assessment import Assessment
from goodie.fitting.class_mix import in_mix
from goodie.fitting.evidence import Loss
from goodie.tables.graph import NamedGraph

MOST_COLUMNS, MOST_CLASSES, MOST_SUSPECTS, MOST_POINTS = 30, 12, 20, 600


def write_report(
    path: Path, own: NamedGraph, found: Assessment, findings: list[str], losses: list[Loss]
) -> None:
    assert own.labels
    gaps = [(v.column.name, v, np.isnan(v.by_row).mean()) for v in own.variables if v.column.name]
    scores = {found.method: found.score, **found.baselines}
    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
    page = templates.get_template("report.html").render(
        labels=own.labels,
        notes=own.notes,
        findings=findings,
        score=found.score,
        scores=scores,
        headline=summary.headline(found.score),
        interval=summary.interval_beside(found.score),
        full=max(one.value for one in scores.values()) or 1 if found.score.of_numbers else 1,
        gaps=sorted(gaps, key=lambda row: -row[2])[:MOST_COLUMNS],
        columns=len(gaps),
        losses=losses,
        **(_of_classes if own.labels.classes else _of_numbers)(own, found),
    )
    write_text(path, page)


def _of_classes(own: NamedGraph, found: Assessment) -> dict[str, Any]:
    assert own.labels
    score, names = found.score, np.array(own.labels.classes, dtype=object)
    p, truth, everyone = score.held.answers, score.truth, np.arange(len(score.truth))
    said = score.decide(p)
    if score.shift.ratios is not None:  # given labels are judged in their own mix of classes
        p = in_mix(p, 1 / score.shift.ratios)
    shown = np.sort(
        np.argsort(-np.bincount(truth, minlength=len(names)), kind="stable")[:MOST_CLASSES]
    )
    place = np.full(len(names), len(shown))
    place[shown] = np.arange(len(shown))
    confusion = np.zeros((place.max() + 1,) * 2, dtype=int)
    np.add.at(confusion, (place[truth], place[said]), 1)

    answers = pd.DataFrame({"said": p[everyone, said], "right": said == truth})
    size = min(10, max(1, len(truth) // 25))
    bins = answers.groupby(answers["said"].rank(method="dense", pct=True).mul(size).apply(np.ceil))
    calibration = bins.mean().assign(count=bins.size())

    likeliest, odds = p.argmax(axis=1), p[everyone, truth] / p.max(axis=1)
    suspects = [row for row in np.argsort(odds, kind="stable")[:MOST_SUSPECTS] if odds[row] < 0.5]
    return {
        "confusion": list(zip([*names[shown], "(the others)"], confusion, strict=False)),
        "points": calibration.to_numpy(float).tolist(),
        "ticks": [(at, f"{at:.0%}") for at in np.linspace(0, 1, 5)],
        "miss": np.average(
            (calibration["said"] - calibration["right"]).abs(), weights=calibration["count"]
        ),
        "suspects": [
            (
                own.ids.texts[score.held.rows[row]],
                *(f"{names[c]} ({p[row, c]:.0%})" for c in (truth[row], likeliest[row])),
            )
            for row in suspects
        ],
    }


def _of_numbers(own: NamedGraph, found: Assessment) -> dict[str, Any]:
    from matplotlib.ticker import MaxNLocator

    score = found.score
    said, truth = score.held.answers, score.truth
    low, high = score.around(said, score.held.rows)
    outside = np.maximum(low - truth, truth - high) / (high - low + 1e-30)
    ticks = MaxNLocator(4).tick_values(np.min([said, truth]), np.max([said, truth]))
    start, span = ticks[0], np.ptp(ticks)
    some = np.random.default_rng(0).permutation(len(truth))[:MOST_POINTS]
    return {
        "points": [((said[row] - start) / span, (truth[row] - start) / span, 0) for row in some],
        "ticks": [((tick - start) / span, f"{tick:z,.7g}") for tick in ticks],
        "width": float(np.median(high - low)),
        "suspects": [
            (
                own.ids.texts[score.held.rows[row]],
                f"{truth[row]:.6g}",
                f"{said[row]:.4g} ({low[row]:.4g} to {high[row]:.4g})",
            )
            for row in np.argsort(-outside)[:MOST_SUSPECTS]
            if outside[row] > 0
        ],
    }
