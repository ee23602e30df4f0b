"""What a study's searches tried and picked."""

from itertools import product

import pandas as pd

from goodie.analysis.runs import Runs
from goodie.analysis.table import Table
from goodie.analysis.titles import dataset_title
from goodie.spec.listing import SEARCH
from goodie.spec.task import TASKS
from goodie.spec.trial import parse_variant, spell_variant


def table(runs: Runs) -> Table:
    """Every candidate's mean on validation, and each search's pick."""
    tidy, picks = [], []
    found = dict(iter(runs.part(SEARCH).frame.groupby(["task", "dataset", "method"])))
    datasets = dict.fromkeys([*runs.datasets, *(dataset for _, dataset, _ in found)])
    for task, dataset, method in product(TASKS, datasets, runs.methods):
        if (rows := found.get((task, dataset, method))) is None:
            continue
        tried = dict(iter(rows.groupby("variant", sort=False)["val_score"]))
        used = runs.where(task=task, dataset=dataset, method=method, variant="")["settings"][:1]
        keys = parse_variant(next(iter(tried)))
        picked = next((spell_variant({key: one.get(key) for key in keys}) for one in used), "")
        place = {"task": task, "dataset": dataset, "method": method}
        for variant, scores in tried.items():
            row = {"candidate": variant, "validation": scores.mean(), "trials": len(scores)}
            tidy.append(place | row | {"picked": variant == picked})
        means = [scores.mean() for scores in tried.values()]
        picks.append(
            {
                "Dataset": ", ".join(filter(None, [dataset_title(dataset), TASKS[task].tag])),
                "Method": runs.title(method),
                "Candidates": len(tried),
                "Picked": picked.replace(",", ", ") or "not yet",
                "Validation, worst to best": f"{min(means):.1f} to {max(means):.1f}",
            }
        )
    untuned = [m for m in runs.methods if m not in {row["method"] for row in tidy}]
    notes = [f"No search, as there is no grid: {', '.join(map(runs.title, untuned))}."]
    return Table(
        pd.DataFrame(tidy), {"": pd.DataFrame(picks)} if picks else {}, notes if untuned else []
    )
