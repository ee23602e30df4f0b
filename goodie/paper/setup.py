"""The paper's tables of datasets and of settings, and the variants that its manuscript has."""

from dataclasses import replace
from itertools import product
from typing import Any

import pandas as pd

from goodie.analysis import setup, sweeps
from goodie.analysis.paired import Pair, paired_note, paired_table
from goodie.analysis.runs import Runs
from goodie.analysis.statistics import FULL_SEEDS, moments, summary
from goodie.analysis.table import Table
from goodie.analysis.titles import NOT_MEASURED, dataset_title
from goodie.data.datasets import DATASETS
from goodie.paper import grid
from goodie.paper.numbers import CREDIT

_SIDES = ("manuscript", "code")


def _graphs(runs: Runs) -> list[str]:
    return list(dict.fromkeys([*grid.graphs(runs), *runs.datasets]))


def _others_apart(table: Table, runs: Runs) -> Table:
    (text,), is_shown = table.parts.values(), table.data["dataset"].isin(grid.graphs(runs))
    parts = {"": text[is_shown], "Graphs that the paper lacks": text[~is_shown]}
    return replace(table, parts={name: part for name, part in parts.items() if len(part)})


def datasets(runs: Runs) -> Table:
    return _others_apart(setup.datasets(runs, _graphs(runs)), runs)


def hyperparameters(runs: Runs) -> Table:
    """As trained, or else as the dataset declares them."""
    trained = setup.goodie_settings(runs, _graphs(runs), grid.MASKS).set_index(["dataset", "mask"])
    rows, whole = [], {structure: name for name, structure in grid.STRUCTURES.items()}
    for name, mask in product(_graphs(runs), grid.MASKS):
        declared = DATASETS[name].defaults("node", mask) if name in DATASETS else {}
        settings = dict(trained.loc[name, mask]) if (name, mask) in trained.index else declared
        if values := {key: settings[key] for key in setup.SETTINGS if settings}:
            graph = whole.get(name, name)
            theirs = DATASETS[graph].defaults("node", mask) if graph in grid.DATASETS else {}
            is_theirs = values.items() <= theirs.items()
            source = {"source": "paper" if is_theirs else "ours"}
            rows.append({"dataset": name, "mask": mask} | values | source)
    data = pd.DataFrame(rows, columns=["dataset", "mask", *setup.SETTINGS, "source"])
    notes = [CREDIT] if "paper" in set(data["source"]) else []
    return _others_apart(replace(setup.settings_table(data), notes=notes), runs)


def _as_in_manuscript(runs: Runs, dataset: str) -> list[tuple[str, str, Any, Any]]:
    """What differs, its mask, and the settings of the manuscript's side and of the code's."""
    found: list[tuple[str, str, Any, Any]] = [
        ("Confidence, with τ", mask, {"tempered_confidence": True}, {}) for mask in grid.MASKS
    ]
    forms = ("repulsion", "scaled")
    theirs, code = (sweeps.best_lambda(runs, dataset, grid.LAMBDAS, form) for form in forms)
    if theirs and code:
        sides = {"contrast": forms[0], "lambda": theirs}, {"contrast": forms[1], "lambda": code}
        name = f"Scaled loss, repulsion alone (λ = {theirs:g}; the code's {code:g})"
        found.append((name, "uniform", *sides))
    return found


def manuscript(runs: Runs, names: list[str]) -> Table:
    tidy, pairs = [], {}
    for dataset in runs.known_datasets(names):
        for change, mask, *sides in _as_in_manuscript(runs, dataset):
            theirs, code = (runs.goodie_with(dataset, s, mask)["test_accuracy"] for s in sides)
            if len(theirs := theirs[theirs.index.isin(code.index)]):
                texts = (summary(one[theirs.index], enough=FULL_SEEDS) for one in (theirs, code))
                pairs[(dataset_title(dataset), change, mask, *texts)] = Pair(theirs, code, _SIDES)
                place = {"dataset": dataset, "change": change, "mask": mask}
                tidy.append(place | moments(theirs) | {"code_mean": code[theirs.index].mean()})
    columns = ["Dataset", "Change", "Mask", "As in the manuscript", "As in the code"]
    heading = f"Test accuracy in percent, missing rate {grid.HEADLINE_RATE}"
    parts = {heading: paired_table(runs, columns, pairs, "Difference")} if pairs else {}
    data = pd.DataFrame(
        tidy, columns=["dataset", "change", "mask", "mean", "std", "seeds", "code_mean"]
    )
    return Table(data, parts, [paired_note(runs) if pairs else f"{NOT_MEASURED.capitalize()}."])
