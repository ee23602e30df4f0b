"""Tables of what was run: the datasets, GOODIE's settings, and the machines."""

import pandas as pd

from goodie.analysis.runs import NOT_MEASURED, Runs, dataset_title, method_title
from goodie.analysis.table import Table
from goodie.analysis.tables import CREDIT
from goodie.data.catalog import DATASETS
from goodie.methods.settings import MASKS, defaults, published_settings

_COUNTS = ["nodes", "edges", "features", "classes", "train_size", "val_size", "test_size"]


def _all_datasets(runs: Runs) -> list[str]:
    return list(dict.fromkeys([*runs.shown(), *runs.datasets]))


def datasets(runs: Runs) -> Table:
    counts = runs.frame.astype(dict.fromkeys(_COUNTS, float)).set_index("dataset")
    counts.loc[counts["task"] == "link", _COUNTS[4:]] = None  # those count edges
    first = counts[_COUNTS].groupby("dataset").first()
    data = first.reindex(_all_datasets(runs)).astype("Int64")
    text = data.astype(object).map(lambda count: "" if pd.isna(count) else f"{count:,}")
    text = text.assign(nodes=text["nodes"].replace("", NOT_MEASURED)).rename(index=dataset_title)
    text.columns = ["Nodes", "Edges", "Features", "Classes", "Training", "Validation", "Test"]
    return Table(data.astype(object).reset_index(), {"": text.reset_index(names="Dataset")})


def hyperparameters(runs: Runs) -> Table:
    rows = []
    for name in _all_datasets(runs):
        for mask in MASKS:
            used = runs.where(task="node", dataset=name, method="goodie", variant="", mask=mask)
            if len(used) or name in DATASETS:
                chosen = (
                    used["settings"].iloc[0]
                    if len(used)
                    else defaults(DATASETS[name], "node", mask)
                )
                values = [chosen[key] for key in ("alpha", "tau", "lambda", "contrast")]
                rows.append(
                    (name, mask, *values, "paper" if name in published_settings() else "ours")
                )
    data = pd.DataFrame(
        rows, columns=["dataset", "mask", "alpha", "tau", "lambda", "contrast", "source"]
    )
    text = data.assign(dataset=data["dataset"].map(dataset_title))
    text = text.map(lambda value: f"{value:g}" if isinstance(value, float) else value)
    text.columns = ["Dataset", "Mask", "α", "τ", "λ", "PseudoCon", "Source"]
    return Table(data, {"": text}, [CREDIT])


def provenance(runs: Runs) -> dict[str, pd.DataFrame]:
    """Versions, hardware and settings, for the report's last section."""
    groups = runs.frame.groupby(["hardware", "threads", "versions", "commit"]).size()
    machines = groups.reset_index(name="records").rename(columns=str.capitalize)
    rows = []
    for (method, task), used in runs.where(variant="").groupby(["method", "task"], sort=False):
        values = pd.DataFrame(list(used["settings"]))
        listed = (f"{key} {' / '.join(map(str, values[key].dropna().unique()))}" for key in values)
        rows.append((method_title(method), task, used["revision"].iloc[0], ", ".join(listed)))
    methods = pd.DataFrame(
        rows, columns=["Method", "Task", "Revision", "Settings (by dataset where several)"]
    )
    return {"Machines": machines, "Methods": methods}
