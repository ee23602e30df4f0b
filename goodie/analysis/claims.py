"""The paper's eight claims, each tested by a rule that was fixed before measuring.

A rule is decided on mean paired differences. Their intervals are shown beside it.
"""

from collections.abc import Callable, Iterator
from itertools import product
from typing import NamedTuple

import pandas as pd

from goodie.analysis import paper
from goodie.analysis.runs import NOT_MEASURED, Runs, dataset_title, method_title, seconds
from goodie.analysis.statistics import Difference, paired
from goodie.analysis.table import Table
from goodie.analysis.verdicts import qualified

_FEWEST_RATES = 3  # for a rank correlation


class Case(NamedTuple):
    name: str
    holds: bool
    evidence: str
    seeds: int


Rule = Callable[[Runs], Iterator[Case]]
CLAIMS: list[tuple[str, str, Rule]] = []  # in the paper's order


def claim(text: str, rule: str) -> Callable[[Rule], None]:
    return lambda cases: CLAIMS.append((text, rule, cases))


def _datasets(runs: Runs, among: list[str] = paper.DATASETS) -> list[str]:
    """The generated graph stands in only where none of the paper's was run."""
    real = [name for name in runs.datasets if name in paper.DATASETS]
    return [name for name in real if name in among] if real else ["synthetic"]


def _rates(runs: Runs, dataset: str, mask: str) -> list[float]:
    return [rate for rate in runs.rates(dataset=dataset, mask=mask) if rate in paper.RATES]


def _name(dataset: str, mask: str = "", rate: float | None = None) -> str:
    observed = "" if rate is None else f"observed {1 - rate:.4g}"
    return ", ".join(filter(None, [dataset_title(dataset), mask, observed]))


def _closest(
    name: str, gaps: dict[str, Difference | None], slack: float = 0, digits: int = 2
) -> Iterator[Case]:
    """A case that needs all of its comparisons to be above 0, or at most `slack` below it."""
    known = {label: gap for label, gap in gaps.items() if gap}
    if known and len(known) == len(gaps):
        label = min(known, key=lambda key: known[key].mean)
        least, seeds = round(known[label].mean, 9), min(gap.seeds for gap in known.values())
        holds = least >= -slack if slack else least > 0
        yield Case(name, holds, f"{label}: {known[label].text(digits)}", seeds)


def _gaps(
    scores: dict[str, pd.Series], firsts: list[str], title: Callable[[str], str] = method_title
) -> dict[str, Difference | None]:
    """Each of `firsts` minus each of the others."""
    pairs = product(firsts, (name for name in scores if name not in firsts))
    return {f"{title(a)} − {title(b)}": paired(scores[a], scores[b]) for a, b in pairs}


@claim(
    "Below an observed rate of 0.1, structure-only methods beat GNN-based ones",
    "DeepWalk and Node2Vec both beat GCNMF and PaGNN",
)
def structure_wins(runs: Runs) -> Iterator[Case]:
    walks = ["deepwalk", "node2vec"]
    for dataset, mask in product(_datasets(runs, ["citeseer"]), paper.MASKS):
        for rate in (rate for rate in _rates(runs, dataset, mask) if rate > 0.9):
            scores = {m: runs.accuracy(dataset, m, mask, rate) for m in (*walks, "gcnmf", "pagnn")}
            yield from _closest(_name(dataset, mask, rate), _gaps(scores, walks))


@claim(
    "GOODIE holds up at every observed rate",
    "within 1 point of the paper's best baseline, or above it",
)
def holds_up(runs: Runs) -> Iterator[Case]:
    for dataset, mask in product(_datasets(runs), paper.MASKS):
        for rate in _rates(runs, dataset, mask):
            scores = {m: runs.accuracy(dataset, m, mask, rate) for m in paper.METHODS}
            gaps = _gaps(scores, ["goodie"])
            gaps = {label: gap for label, gap in gaps.items() if gap}
            name = f"{_name(dataset, mask, rate)}, {len(gaps)} of {len(scores) - 1} baselines"
            yield from _closest(name, gaps, slack=1)


def ablation(
    runs: Runs, dataset: str, key: str, values: tuple[str, ...]
) -> dict[float, pd.DataFrame]:
    """For each rate at which any but the first value was run, the accuracy by seed and value.

    Only on shared seeds: the default has often run on more, which would shift its mean.
    """
    by_rate = {}
    for rate in runs.rates(dataset=dataset, mask="uniform"):
        scores = {v: runs.goodie_with(dataset, key, v, rate=rate)["test_accuracy"] for v in values}
        if set(run := {v: one for v, one in scores.items() if len(one)}) - {values[0]}:
            by_rate[rate] = pd.concat(run, axis=1, join="inner")
    return by_rate


def _first_is_best(runs: Runs, key: str, values: tuple[str, ...]) -> Iterator[Case]:
    for dataset in _datasets(runs):
        frames = ablation(runs, dataset, key, values).values()
        if whole := [frame for frame in frames if frame.shape[1] == len(values)]:
            gaps = _gaps(dict(sum(whole[1:], whole[0]) / len(whole)), [values[0]], str)
            yield from _closest(f"{_name(dataset)}, mean over {len(whole)} rates", gaps)


@claim("Attention is the best fusion", "the best mean over the ablation's rates")
def attention_is_best(runs: Runs) -> Iterator[Case]:
    return _first_is_best(runs, "fusion", paper.FUSIONS)


@claim(
    "Attention moves to the feature branch as more is observed",
    "Spearman correlation with the observed rate above 0.5",
)
def attention_moves(runs: Runs) -> Iterator[Case]:
    for dataset, mask in product(_datasets(runs), paper.MASKS):
        found = {1 - r: runs.rows(dataset, "goodie", mask, r) for r in _rates(runs, dataset, mask)}
        weights = {observed: r["attention_features"] for observed, r in found.items() if len(r)}
        if len(weights) >= _FEWEST_RATES:
            means = pd.DataFrame((observed, one.mean()) for observed, one in weights.items())
            rho = means.corr("spearman").fillna(0).iloc[0, 1]
            seeds = min(map(len, weights.values()))
            evidence = f"Spearman {rho:+.2f} over {len(weights)} rates"
            yield Case(_name(dataset, mask), round(rho, 9) > 0.5, evidence, seeds)


@claim(
    "PseudoCon helps when strong and weak pairs both take part",
    "it beats none, supcon, strong and weak on the mean over rates",
)
def both_pairs_help(runs: Runs) -> Iterator[Case]:
    return _first_is_best(runs, "contrast", paper.CONTRASTS)


def both_forms(runs: Runs, dataset: str) -> list[pd.DataFrame]:
    """Exact and scaled on the seeds that both ran on like hardware, with milliseconds an epoch."""
    forms = [runs.goodie_with(dataset, "contrast", form) for form in ("exact", "scaled")]
    exact, scaled = forms[0].align(forms[1], join="inner", axis=0)
    alike = [rows[exact["hardware"] == scaled["hardware"]] for rows in (exact, scaled)]
    return [r.assign(milliseconds=1000 * seconds(r, "train_") / r["epochs"]) for r in alike]


@claim(
    "Scaled PseudoCon keeps the accuracy at far lower cost",
    "at most 1 point below exact, in at most half the time an epoch",
)
def scaled_is_cheap(runs: Runs) -> Iterator[Case]:
    for dataset in _datasets(runs):
        exact, scaled = both_forms(runs, dataset)
        if gap := paired(scaled["test_accuracy"], exact["test_accuracy"]):
            share = scaled["milliseconds"].mean() / exact["milliseconds"].mean()
            evidence = f"scaled − exact: {gap.text()}, in {share:.0%} of the time"
            yield Case(_name(dataset), gap.mean >= -1 and share <= 0.5, evidence, gap.seeds)


def lambda_sweep(runs: Runs, dataset: str, mask: str) -> pd.DataFrame:
    """The accuracy by seed and λ."""
    found = {v: runs.goodie_with(dataset, "lambda", v, mask) for v in paper.LAMBDAS}
    return pd.concat({value: rows["test_accuracy"] for value, rows in found.items()}, axis=1)


@claim("Accuracy is robust to λ from 1e-5 to 10", "best and worst λ within 3 points")
def robust_to_lambda(runs: Runs) -> Iterator[Case]:
    for dataset, mask in product(_datasets(runs), paper.MASKS):
        if len(sweep := lambda_sweep(runs, dataset, mask).dropna()):
            worst, best = sweep.mean().idxmin(), sweep.mean().idxmax()
            gaps = {f"λ {worst:g} − λ {best:g}": paired(sweep[worst], sweep[best])}
            yield from _closest(_name(dataset, mask), gaps, slack=3)


@claim("GOODIE wins at link prediction", "higher AUC than GCN, GCN-NM and FP")
def wins_links(runs: Runs) -> Iterator[Case]:
    for dataset, mask in product(_datasets(runs), paper.MASKS):
        methods = ("goodie", "gcn", "gcn-nm", "fp")
        auc = {name: runs.rows(dataset, name, mask, task="link")["test_auc"] for name in methods}
        yield from _closest(_name(dataset, mask), _gaps(auc, ["goodie"]), digits=3)


def outcome(cases: list[Case]) -> str:
    if not cases:
        return NOT_MEASURED
    share = sum(case.holds for case in cases) / len(cases)
    verdict = "supported" if share == 1 else "contradicted" if share < 0.5 else "mixed"
    return qualified(verdict, min(case.seeds for case in cases))


def table(runs: Runs) -> Table:
    data, shown, details = [], [], []
    for number, (text, rule, test) in enumerate(CLAIMS, 1):
        cases = list(test(runs))
        held, verdict = sum(case.holds for case in cases), outcome(cases)
        evidence = "; ".join(f"{case.name}: {case.evidence}" for case in cases)
        data.append((number, text, rule, held, len(cases), verdict, evidence))
        shown.append((number, text, rule, f"{held} of {len(cases)}", verdict))
        details += [(number, c.name, "yes" if c.holds else "no", *c[2:]) for c in cases]
    each = pd.DataFrame(details, columns=["Claim", "Case", "Holds", "Difference", "Seeds"])
    whole = pd.DataFrame(shown, columns=["", "Claim", "Rule for each case", "Holds in", "Verdict"])
    parts = {"": whole, "Each case, by its least favourable comparison": each}
    columns = ["number", "claim", "rule", "held", "cases", "verdict", "evidence"]
    note = "A verdict is provisional when a case has fewer than 10 seeds."
    return Table(pd.DataFrame(data, columns=columns), parts, [note])
