"""The paper's claims, each as comparisons that must all go its way."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import permutations, product
from typing import NamedTuple

import pandas as pd

from goodie.analysis import sweeps
from goodie.analysis.runs import Runs
from goodie.analysis.statistics import paired
from goodie.analysis.table import Table
from goodie.analysis.titles import FUSIONS, LOSSES, dataset_title, method_title, observed_title
from goodie.paper import grid
from goodie.paper.evidence import FAILS, HOLDS, LONE, OPEN, Case, Comparison, verdict
from goodie.paper.grid import judged_graphs
from goodie.paper.no_features import change
from goodie.paper.numbers import LOSS_WITHOUT_FEATURES, lambda_ranges

SCARCE = 0.9  # a missing rate; the slides draw their line at an observed rate of 0.1
LAMBDA_RANGE = 3  # points


class Claim(NamedTuple):
    text: str
    gist: str  # a few words that can follow "that"
    rule: str
    cases: Callable[[Runs], Iterator[Case]]


CLAIMS: list[Claim] = []  # their numbers are ours


def claim(text: str, gist: str, rule: str) -> Callable[[Callable[[Runs], Iterator[Case]]], None]:
    return lambda cases: CLAIMS.append(Claim(text, gist, rule, cases))


def _rates(runs: Runs, dataset: str, mask: str) -> list[float]:
    return [
        rate for rate in runs.rates(task="node", dataset=dataset, mask=mask) if rate in grid.RATES
    ]


def _is_set_by_mask(runs: Runs, dataset: str, method: str, rate: float) -> bool:
    """As GOODIE is, where the paper gives it another λ under each mask."""
    rows = (runs.rows(dataset, method, mask, rate) for mask in grid.MASKS)
    settings = [found["settings"].iloc[0] for found in rows if len(found)]
    return any(other != settings[0] for other in settings)


def _cells(runs: Runs, methods: list[str]) -> Iterator[tuple[str, str, float, str]]:
    """With a name for each. At rates 0 and 1 the masks hide the same, so like trials count once."""
    for dataset in judged_graphs(runs):
        places: dict[str, tuple[str, float]] = {}
        for mask in grid.MASKS:
            for rate in _rates(runs, dataset, mask):
                apart = 0 < rate < 1 or any(
                    _is_set_by_mask(runs, dataset, method, rate) for method in methods
                )
                places.setdefault(
                    (f"{mask}, " if apart else "") + observed_title(rate), (mask, rate)
                )
        yield from ((dataset, *place, name) for name, place in places.items())


def _compare(
    scores: dict[str, pd.Series],
    pairs: Iterable[tuple[str, str]],
    bound: float = 0,
    digits: int = 2,
) -> list[Comparison]:
    """Of the pairs that share a seed."""
    differences = {
        f"{method_title(a)} − {method_title(b)}": paired(scores[a], scores[b]) for a, b in pairs
    }
    return [
        Comparison(label, difference, bound, digits)
        for label, difference in differences.items()
        if difference
    ]


@claim(
    "With under 10% observed, structure-only methods beat GNN-based ones",
    "the graph alone beats GNNs when little is observed",
    "DeepWalk and Node2Vec both beat GCNMF and PaGNN",
)
def structure_wins(runs: Runs) -> Iterator[Case]:
    walks, networks = ["deepwalk", "node2vec"], ["gcnmf", "pagnn"]
    for dataset, mask, rate, name in _cells(runs, walks + networks):
        scores = {m: runs.accuracy(dataset, m, mask, rate) for m in walks + networks}
        if rate > SCARCE and len(found := _compare(scores, product(walks, networks))) == 4:
            yield Case(dataset, name, found)


@claim(
    "GOODIE holds up at every observed rate",
    "GOODIE keeps up with every baseline",
    "at most 1 point below each baseline",
)
def holds_up(runs: Runs) -> Iterator[Case]:
    pairs = [("goodie", method) for method in grid.METHODS if method != "goodie"]
    for dataset, mask, rate, name in _cells(runs, grid.METHODS):
        scores = {m: runs.accuracy(dataset, m, mask, rate) for m in grid.METHODS}
        if found := _compare(scores, pairs, bound=-1):
            note = f"only {len(found)} of {len(pairs)} baselines" if len(found) < len(pairs) else ""
            yield Case(dataset, name, found, note, is_whole=not note)


def _first_is_best(
    runs: Runs, key: str, values: tuple[str, ...], titles: dict[str, str]
) -> Iterator[Case]:
    for dataset, mask in product(judged_graphs(runs), grid.MASKS):
        by_rate = sweeps.ablation(runs, dataset, mask, key, values)
        means, rates = sweeps.over_rates(by_rate, values)
        if len(means):
            over = f"mean over {len(rates)} rates" if rates[1:] else observed_title(rates[0])
            scores = {titles[value]: means[value] for value in values}
            first, *others = scores
            found = _compare(scores, product([first], others))
            yield Case(dataset, f"{mask}, {over}", found)


@claim(
    "Attention is the best fusion",
    "attention is the best fusion",
    "it beats random-half, sum, mean and concat",
)
def attention_is_best(runs: Runs) -> Iterator[Case]:
    return _first_is_best(runs, "fusion", grid.FUSIONS, FUSIONS)


@claim(
    "Attention moves to the feature branch as more is observed",
    "attention follows the features",
    "its mean weight is higher with 10% or more observed than with less",
)
def attention_moves(runs: Runs) -> Iterator[Case]:
    for dataset, mask in product(judged_graphs(runs), grid.MASKS):
        # With nothing observed there is no feature to attend to, which would flatter the claim.
        rates = [rate for rate in _rates(runs, dataset, mask) if rate < 1]
        found = {r: runs.rows(dataset, "goodie", mask, r)["attention_features"] for r in rates}
        weights = pd.DataFrame(found, dtype=float).dropna(axis=1, how="all").dropna()
        scarce = weights.columns > SCARCE
        low, high = (weights.loc[:, part].mean(axis=1) for part in (scarce, ~scarce))
        if difference := paired(high, low):
            note = f"from {low.mean():.2f} to {high.mean():.2f}"
            name = f"{mask}, {weights.shape[1]} rates"
            yield Case(dataset, name, [Comparison("rise in weight", difference)], note)


@claim(
    "PseudoCon helps, and needs strong, neutral and weak pairs together",
    "the loss needs all kinds of pairs",
    "it beats no contrast, SupCon, each kind of pair alone, and strong with neutral",
)
def all_pairs_help(runs: Runs) -> Iterator[Case]:
    return _first_is_best(runs, "contrast", grid.CONTRASTS, LOSSES)


@claim(
    "Scaled PseudoCon keeps the accuracy at far lower cost",
    "the scaled loss is as good and cheaper",
    "at its best λ on validation, at most 1 point below exact, in half the time an epoch",
)
def scaled_is_cheap(runs: Runs) -> Iterator[Case]:
    for dataset in judged_graphs(runs):
        if (best := sweeps.best_lambda(runs, dataset, grid.LAMBDAS, "scaled")) is None:
            continue
        forms = (
            {"contrast": "scaled", "lambda": best},
            {"contrast": "exact"},
            {"contrast": "none"},
        )
        scaled, exact, none = (runs.goodie_with(dataset, form)["test_accuracy"] for form in forms)
        times = sweeps.epoch_milliseconds(runs, dataset, grid.LAMBDAS)
        share = 100 * times["scaled"] / times["exact"]
        if kept := paired(scaled, exact):
            found, note = [Comparison("scaled − exact", kept, -1)], "no times on like hardware"
            if saved := paired(100 - share, 0):
                found.append(Comparison("% of time saved", saved, 50, 0))
                note = f"in {share.mean():.0f}% of the time"
            # A small λ also keeps the accuracy by switching the loss off.
            note += f"; scaled − none: {gain.text()}" if (gain := paired(scaled, none)) else ""
            yield Case(dataset, f"λ = {best:g}", found, note, is_whole=bool(saved))


@claim(
    "Accuracy is robust to λ from 1e-5 to 10",
    "λ hardly matters",
    f"no λ is more than {LAMBDA_RANGE} points below another",
)
def robust_to_lambda(runs: Runs) -> Iterator[Case]:
    for dataset, mask in product(judged_graphs(runs), grid.MASKS):
        if len(sweep := sweeps.by_lambda(runs, dataset, grid.LAMBDAS, mask).dropna()):
            scores = {f"λ {value:g}": column for value, column in sweep.items()}
            theirs = lambda_ranges().get((dataset, mask))
            note = f"the paper's range is {theirs}" if theirs else ""
            yield Case(
                dataset, mask, _compare(scores, permutations(scores, 2), -LAMBDA_RANGE), note
            )


@claim(
    "GOODIE wins at link prediction", "GOODIE wins on links", "higher AUC than GCN, GCN-NM and FP"
)
def wins_links(runs: Runs) -> Iterator[Case]:
    methods = ["goodie", "gcn", "gcn-nm", "fp"]
    for dataset, mask in product(judged_graphs(runs), grid.MASKS):
        auc = {name: runs.rows(dataset, name, mask, task="link")["test_auc"] for name in methods}
        if len(found := _compare(auc, product(methods[:1], methods[1:]), digits=3)) == 3:
            yield Case(dataset, mask, found)


@claim(
    f"With no features, GOODIE loses at most {LOSS_WITHOUT_FEATURES[1]}% of its accuracy, and is "
    "still above LP",
    "GOODIE loses little with no features",
    "missing rate 1 against rate 0, and against LP",
)
def needs_no_features(runs: Runs) -> Iterator[Case]:
    for dataset, mask, rate, name in _cells(runs, ["goodie"]):
        none, complete = (runs.accuracy(dataset, "goodie", mask, one) for one in (rate, 0))
        lead = paired(none, runs.accuracy(dataset, "lp"))
        if rate == 1 and lead and (loss := change(none, complete)):
            kept = Comparison("change in %", loss, -LOSS_WITHOUT_FEATURES[1])
            case = Case(dataset, name, [kept, Comparison("GOODIE − LP", lead)])
            (other,) = (one for one in case.comparisons if one is not case.deciding)
            yield replace(case, note=f"{other.label}: {other.difference.text()}")


def shown(case: Case) -> dict[str, object]:
    seeds = case.deciding.difference.seeds
    return {
        "Case": f"{dataset_title(case.dataset)}, {case.name}",
        "Outcome": case.outcome,
        "Comparison": case.evidence,
        "Seeds": f"{seeds}" + (f" (another has {case.seeds})" if case.seeds < seeds else ""),
    }


def _notes() -> list[str]:
    broken = lambda_ranges().loc[lambda ranges: ranges > LAMBDA_RANGE].items()
    places = " and ".join(f"{dataset_title(d)} {mask} ({span})" for (d, mask), span in broken)
    return [
        "A verdict is provisional when a comparison is missing or has fewer than 10 seeds.",
        f"Claim 7's limit of {LAMBDA_RANGE} points is ours. The paper's own numbers break it on "
        f"{places}.",
    ]


def table(runs: Runs) -> Table:
    rows, by_graph, each = [], [], []
    for number, (text, _, rule, find) in enumerate(CLAIMS, 1):
        cases = list(find(runs))
        counts = Counter(case.outcome for case in cases)
        lines = [{"Claim": number} | shown(case) for case in cases]
        evidence = " | ".join(f"{one['Case']}: {one['Comparison']}" for one in lines)
        row = {"number": number, "claim": text, "rule": rule, "held": counts[HOLDS]}
        row |= {"cases": len(cases), "verdict": verdict(cases), "evidence": evidence}
        rows.append(
            row | {"inconclusive": counts[OPEN], "failed": counts[FAILS], "one_seed": counts[LONE]}
        )
        graphs = {d: [case for case in cases if case.dataset == d] for d in judged_graphs(runs)}
        by_graph.append(
            {"Claim": number} | {dataset_title(d): verdict(c) for d, c in graphs.items()}
        )
        each += lines
    data = pd.DataFrame(rows)
    titles = {"number": "", "claim": "Claim", "verdict": "Verdict", "held": "Hold"}
    titles |= {"inconclusive": "Inconclusive", "failed": "Fail", "one_seed": "One seed"}
    titles |= {"rule": "Rule for each case"}
    parts = {"": data[list(titles)].rename(columns=titles)}
    if each:
        parts["On each graph"] = pd.DataFrame(by_graph)
        parts["Each case, by the comparison that decides it"] = pd.DataFrame(each)
    return Table(data, parts, _notes())
