"""A reproduction's report: what was found, and then the slides in their order."""

from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd

from goodie.analysis import report
from goodie.analysis.outputs import Output
from goodie.analysis.runs import Runs
from goodie.analysis.table import Table
from goodie.paper import claims, summary, verdicts
from goodie.paper.evidence import verdict
from goodie.paper.outputs import OUTPUTS

MAIN_FIGURE = "figures/accuracy_by_rate_uniform"


def _judged(runs: Runs) -> dict[str, dict[str, Any]]:
    """By the claim's number."""
    found = {}
    for number, claim in enumerate(claims.CLAIMS, 1):
        cases = list(claim.cases(runs))
        each = pd.DataFrame(map(claims.shown, cases))
        found[str(number)] = {
            "claim": claim,
            "verdict": verdict(cases),
            "outcomes": Counter(case.outcome for case in cases),
            "cases": report.html(Table(each, {"": each}).markdown(), fold=False) if cases else "",
        }
    return found


def write_report(runs: Runs, out: Path, outputs: list[Output]) -> None:
    theirs = [one for one in outputs if one in OUTPUTS.values() and "apart" not in one.tags]
    slides = [report.item(out, one, open_parts=1) for one in theirs]
    others = [one for one in outputs if one not in theirs]
    others.sort(key=lambda one: (bool(one.appendix), "apart" in one.tags))
    drawn = (one for one in slides if one.output.kind == "figures" and one.content)
    judged, counts = _judged(runs), verdicts.counts(verdicts.judged(runs))
    report.write(
        runs,
        out,
        Path(__file__).with_name("reproduction.html"),
        sentences=summary.sentences(runs, counts, [one["verdict"] for one in judged.values()]),
        main=min(drawn, key=lambda one: str(one.output) != MAIN_FIGURE, default=None),
        slides=slides,
        others=[report.item(out, one, None if "whole" in one.tags else 1) for one in others],
        claims=judged,
        numbers={name: summary.counted(row) for name, row in counts.iterrows()},
    )
