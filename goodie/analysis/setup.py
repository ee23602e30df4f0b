"""Tables of what was run: the datasets, GOODIE's settings, and the machines."""

from itertools import product

import pandas as pd

from goodie.analysis.runs import Runs
from goodie.analysis.table import Table
from goodie.analysis.titles import NOT_MEASURED, dataset_title
from goodie.data.datasets import DATASETS
from goodie.spec.task import TASKS

SETTINGS = {"alpha": "α", "tau": "τ", "lambda": "λ", "contrast": "PseudoCon"}
_COUNTS = ["nodes", "edges", "features", "classes", "train_size", "val_size", "test_size"]


def datasets(runs: Runs, names: list[str]) -> Table:
    counts = runs.frame.astype(dict.fromkeys(_COUNTS, float)).set_index("dataset")
    counts.loc[[not TASKS[task].on_labels for task in counts["task"]], _COUNTS[4:]] = None
    first = counts[_COUNTS].groupby("dataset").first()
    data = first.reindex(names).astype("Int64")
    text = data.astype(object).map(lambda count: "" if pd.isna(count) else f"{count:,}")
    text = text.assign(nodes=text["nodes"].replace("", NOT_MEASURED)).rename(index=dataset_title)
    text.columns = ["Nodes", "Edges", "Features", "Classes", "Training", "Validation", "Test"]
    text = text.loc[:, (text != "").any()]
    return Table(data.astype(object).reset_index(), {"": text.reset_index(names="Dataset")})


def goodie_settings(runs: Runs, names: list[str], masks: list[str]) -> pd.DataFrame:
    """As it was trained, for each dataset and mask that has a record."""
    used = runs.where(task=runs.task, method="goodie", variant="")
    first = used.groupby(["dataset", "mask"])["settings"].first()
    places = (place for place in product(names, masks) if place in first.index)
    rows = ((*place, *(first[place][key] for key in SETTINGS)) for place in places)
    return pd.DataFrame(rows, columns=["dataset", "mask", *SETTINGS])


def _setting_text(value: object) -> str:
    """Among a list's values, each trial's folds chose."""
    if isinstance(value, list):
        return " or ".join(map(_setting_text, value))
    return f"{value:g}" if isinstance(value, float) else str(value)


def settings_table(data: pd.DataFrame) -> Table:
    text = data.assign(dataset=data["dataset"].map(dataset_title))
    text = text.map(_setting_text)
    return Table(data, {"": text.rename(columns=lambda name: SETTINGS.get(name, name.title()))})


def unpublished(runs: Runs) -> str:
    """A warning, if a built-in dataset's name stands for other data."""
    pairs = runs.everything[["dataset", "fingerprint"]].drop_duplicates().itertuples(index=False)
    titles = [
        DATASETS[name].title
        for name, fingerprint in pairs
        if name in DATASETS and DATASETS[name].published not in ("", fingerprint)
    ]
    listed = ", ".join(dict.fromkeys(titles))
    return listed and f"The data behind {listed} has another fingerprint than the published graph."


def provenance(runs: Runs) -> dict[str, pd.DataFrame]:
    """Versions, hardware and settings, for the report's last section."""
    groups = (
        runs.everything.drop_duplicates("key")
        .groupby(["hardware", "threads", "versions", "commit"])
        .size()
    )
    machines = groups.reset_index(name="records").rename(columns=str.capitalize)
    rows = []
    for (method, task), used in runs.where(variant="").groupby(["method", "task"], sort=False):
        values = pd.DataFrame(
            [{k: _setting_text(v) for k, v in one.items()} for one in used["settings"]]
        )
        listed = (f"{key} {' / '.join(values[key].dropna().unique())}" for key in values)
        rows.append((runs.title(method), task, used["revision"].iloc[0], ", ".join(listed)))
    columns = ["Method", "Task", "Revision", "Settings (by dataset where several)"]
    return {"Machines": machines, "Methods": pd.DataFrame(rows, columns=columns)}
