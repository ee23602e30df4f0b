"""Tables of what was run: the datasets, GOODIE's settings, and the machines."""

from itertools import product

import pandas as pd

from goodie.analysis import paper
from goodie.analysis.runs import Runs
from goodie.analysis.table import Table
from goodie.analysis.titles import NOT_MEASURED, dataset_title
from goodie.data.datasets import DATASETS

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
    text = text.loc[:, (text != "").any()]
    return Table(data.astype(object).reset_index(), {"": text.reset_index(names="Dataset")})


def hyperparameters(runs: Runs) -> Table:
    rows = []
    keys = ["alpha", "tau", "lambda", "contrast"]
    for name, mask in product(_all_datasets(runs), paper.MASKS if runs.is_paper else runs.masks):
        used = runs.where(task=runs.task, dataset=name, method="goodie", variant="", mask=mask)
        declared = (
            [DATASETS[name].defaults("node", mask)] if name in DATASETS and runs.is_paper else []
        )
        for settings in [*used["settings"], *declared][:1]:
            usual = DATASETS[name].defaults("node", mask) if name in paper.DATASETS else {}
            source = "paper" if all(settings[key] == usual.get(key) for key in keys) else "ours"
            rows.append((name, mask, *(settings[key] for key in keys), source))
    data = pd.DataFrame(rows, columns=["dataset", "mask", *keys, "source"])
    text = data.assign(dataset=data["dataset"].map(dataset_title))
    text = text.map(lambda value: f"{value:g}" if isinstance(value, float) else value)
    text.columns = ["Dataset", "Mask", "α", "τ", "λ", "PseudoCon", "Source"]
    return Table(
        data, {"": text}, [paper.CREDIT] * bool(set(data["dataset"]) & set(paper.DATASETS))
    )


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
        values = pd.DataFrame(list(used["settings"]))
        listed = (f"{key} {' / '.join(map(str, values[key].dropna().unique()))}" for key in values)
        rows.append((runs.title(method), task, used["revision"].iloc[0], ", ".join(listed)))
    columns = ["Method", "Task", "Revision", "Settings (by dataset where several)"]
    return {"Machines": machines, "Methods": pd.DataFrame(rows, columns=columns)}
