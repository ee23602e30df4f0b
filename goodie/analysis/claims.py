"""The paper's eight claims, each tested by a rule that was fixed before measuring.

A rule is decided on mean paired differences. Their intervals are shown beside it.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product

import pandas as pd

from goodie.analysis.runs import (
    NOT_MEASURED,
    PAPER_DATASETS,
    PAPER_METHODS,
    PAPER_RATES,
    Runs,
    dataset_title,
    method_title,
)
from goodie.analysis.statistics import Difference, mean_over, paired
from goodie.analysis.verdicts import FULL_SEEDS
from goodie.methods.settings import FUSIONS, MASKS

LAMBDAS = (1e-5, 1e-4, 1e-3, 1e-2, 0.1, 1.0, 10.0)
CONTRAST_ABLATION = ("pseudocon", "none", "supcon", "strong", "weak")
_FEWEST_RATES = 3  # for a rank correlation


@dataclass(frozen=True)
class Case:
    name: str
    holds: bool
    evidence: str
    seeds: int


def _datasets(runs: Runs, among: list[str] = PAPER_DATASETS) -> list[str]:
    """The generated graph stands in only where none of the paper's was run."""
    real = [name for name in runs.datasets if name in PAPER_DATASETS]
    return [name for name in real if name in among] if real else ["synthetic"]


def _rates(runs: Runs, dataset: str, mask: str) -> list[float]:
    return [rate for rate in runs.rates(dataset=dataset, mask=mask) if rate in PAPER_RATES]


def _name(dataset: str, mask: str = "", rate: float | None = None) -> str:
    observed = "" if rate is None else f"observed {1 - rate:.4g}"
    return ", ".join(filter(None, [dataset_title(dataset), mask, observed]))


def _closest(
    name: str, gaps: dict[str, Difference | None], holds: Callable[[float], bool], digits: int = 2
) -> Iterator[Case]:
    """A case that needs all of its comparisons, and is decided by the least favourable."""
    known = {label: gap for label, gap in gaps.items() if gap}
    if known and len(known) == len(gaps):
        label = min(known, key=lambda key: known[key].mean)
        seeds = min(gap.seeds for gap in known.values())
        yield Case(
            name, holds(round(known[label].mean, 9)), f"{label}: {known[label].text(digits)}", seeds
        )


def _beats(gap: float) -> bool:
    return gap > 0


def structure_wins(runs: Runs) -> Iterator[Case]:
    for dataset, mask in product(_datasets(runs, ["citeseer"]), MASKS):
        for rate in (rate for rate in _rates(runs, dataset, mask) if rate > 0.9):
            gaps = {
                f"{method_title(a)} − {method_title(b)}": paired(
                    runs.accuracy(dataset, a), runs.accuracy(dataset, b, mask, rate)
                )
                for a, b in product(("deepwalk", "node2vec"), ("gcnmf", "pagnn"))
            }
            yield from _closest(_name(dataset, mask, rate), gaps, _beats)


def holds_up(runs: Runs) -> Iterator[Case]:
    for dataset, mask in product(_datasets(runs), MASKS):
        for rate in _rates(runs, dataset, mask):
            goodie = runs.accuracy(dataset, "goodie", mask, rate)
            gaps: dict[str, Difference | None] = {
                f"GOODIE − {method_title(method)}": gap
                for method in PAPER_METHODS
                if method != "goodie"
                and (gap := paired(goodie, runs.accuracy(dataset, method, mask, rate)))
            }
            name = (
                f"{_name(dataset, mask, rate)}, {len(gaps)} of {len(PAPER_METHODS) - 1} baselines"
            )
            yield from _closest(name, gaps, lambda gap: gap >= -1)


def ablation(
    runs: Runs, dataset: str, key: str, values: tuple[str, ...]
) -> dict[float, list[pd.Series]]:
    """The accuracy of each value, at each rate at which any but the first was run."""
    by_rate = {
        rate: [
            runs.goodie_with(dataset, key, value, rate=rate)["test_accuracy"] for value in values
        ]
        for rate in runs.rates(dataset=dataset, mask="uniform")
    }
    return {rate: cells for rate, cells in by_rate.items() if any(map(len, cells[1:]))}


def _first_is_best(runs: Runs, key: str, values: tuple[str, ...]) -> Iterator[Case]:
    for dataset in _datasets(runs):
        whole = [c for c in ablation(runs, dataset, key, values).values() if all(map(len, c))]
        first, *others = (mean_over([cells[i] for cells in whole]) for i in range(len(values)))
        gaps = {
            f"{values[0]} − {v}": paired(first, o) for v, o in zip(values[1:], others, strict=True)
        }
        yield from _closest(f"{_name(dataset)}, mean over {len(whole)} rates", gaps, _beats)


def attention_moves(runs: Runs) -> Iterator[Case]:
    for dataset, mask in product(_datasets(runs), MASKS):
        cells = {1 - r: runs.cell(dataset, "goodie", mask, r) for r in _rates(runs, dataset, mask)}
        cells = {observed: rows for observed, rows in cells.items() if len(rows)}
        if len(cells) >= _FEWEST_RATES:
            means = [
                (observed, rows["attention_features"].mean()) for observed, rows in cells.items()
            ]
            rho = pd.DataFrame(means).corr("spearman").fillna(0).iloc[0, 1]
            evidence = f"Spearman {rho:+.2f} over {len(cells)} rates"
            yield Case(
                _name(dataset, mask), round(rho, 9) > 0.5, evidence, min(map(len, cells.values()))
            )


def both_forms(runs: Runs, dataset: str) -> list[pd.DataFrame]:
    """Exact and scaled on the seeds that both ran on like hardware, with milliseconds an epoch."""
    forms = [runs.goodie_with(dataset, "contrast", form) for form in ("exact", "scaled")]
    exact, scaled = forms[0].align(forms[1], join="inner", axis=0)
    alike = exact["hardware"] == scaled["hardware"]

    def timed(rows: pd.DataFrame) -> pd.DataFrame:
        seconds = rows["train_cpu_seconds"].where(rows["device"] == "cpu", rows["train_seconds"])
        return rows.assign(milliseconds=1000 * seconds / rows["epochs"])

    return [timed(rows[alike]) for rows in (exact, scaled)]


def scaled_is_cheap(runs: Runs) -> Iterator[Case]:
    for dataset in _datasets(runs):
        exact, scaled = both_forms(runs, dataset)
        if gap := paired(scaled["test_accuracy"], exact["test_accuracy"]):
            share = scaled["milliseconds"].mean() / exact["milliseconds"].mean()
            evidence = f"scaled − exact: {gap.text()}, in {share:.0%} of the time"
            yield Case(_name(dataset), gap.mean >= -1 and share <= 0.5, evidence, gap.seeds)


def lambda_sweep(runs: Runs, dataset: str, mask: str) -> dict[float, pd.Series]:
    return {v: runs.goodie_with(dataset, "lambda", v, mask)["test_accuracy"] for v in LAMBDAS}


def robust_to_lambda(runs: Runs) -> Iterator[Case]:
    for dataset, mask in product(_datasets(runs), MASKS):
        sweep = pd.concat(lambda_sweep(runs, dataset, mask), axis=1, join="inner")
        if len(sweep):
            worst, best = sweep.mean().idxmin(), sweep.mean().idxmax()
            gaps = {f"λ {worst:g} − λ {best:g}": paired(sweep[worst], sweep[best])}
            yield from _closest(_name(dataset, mask), gaps, lambda gap: gap >= -3)


def wins_links(runs: Runs) -> Iterator[Case]:
    for dataset, mask in product(_datasets(runs), MASKS):
        methods = ("goodie", "gcn", "gcn-nm", "fp")
        auc = {name: runs.cell(dataset, name, mask, task="link")["test_auc"] for name in methods}
        gaps = {f"GOODIE − {method_title(m)}": paired(auc["goodie"], auc[m]) for m in methods[1:]}
        yield from _closest(_name(dataset, mask), gaps, _beats, digits=3)


CLAIMS: list[tuple[str, str, Callable[[Runs], Iterator[Case]]]] = [
    (
        "Below an observed rate of 0.1, structure-only methods beat GNN-based ones",
        "DeepWalk and Node2Vec both beat GCNMF and PaGNN",
        structure_wins,
    ),
    (
        "GOODIE holds up at every observed rate",
        "within 1 point of the paper's best baseline, or above it",
        holds_up,
    ),
    (
        "Attention is the best fusion",
        "the best mean over the ablation's rates",
        lambda runs: _first_is_best(runs, "fusion", FUSIONS),
    ),
    (
        "Attention moves to the feature branch as more is observed",
        "Spearman correlation with the observed rate above 0.5",
        attention_moves,
    ),
    (
        "PseudoCon helps when strong and weak pairs both take part",
        "it beats none, supcon, strong and weak on the mean over rates",
        lambda runs: _first_is_best(runs, "contrast", CONTRAST_ABLATION),
    ),
    (
        "Scaled PseudoCon keeps the accuracy at far lower cost",
        "at most 1 point below exact, in at most half the time an epoch",
        scaled_is_cheap,
    ),
    (
        "Accuracy is robust to λ from 1e-5 to 10",
        "best and worst λ within 3 points",
        robust_to_lambda,
    ),
    ("GOODIE wins at link prediction", "higher AUC than GCN, GCN-NM and FP", wins_links),
]


def outcome(cases: list[Case]) -> str:
    if not cases:
        return NOT_MEASURED
    held = sum(case.holds for case in cases)
    verdict = (
        "supported" if held == len(cases) else "contradicted" if 2 * held < len(cases) else "mixed"
    )
    return (
        verdict if min(case.seeds for case in cases) >= FULL_SEEDS else f"{verdict} (provisional)"
    )
