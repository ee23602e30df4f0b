"""A user's datasets in a study, checked before any job starts."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from goodie.errors import UserError, choose
from goodie.spec.dataset import Dataset, Size, SplitRule
from goodie.spec.metrics import METRICS, STOPPING, choose_metric
from goodie.spec.settings import SHARED, parse
from goodie.study.file import UserDataset
from goodie.study.user_names import checked_name, locate


def dataset_from(entry: UserDataset, folder: Path, data: Path | None, graph: Any) -> Dataset:
    """`graph` spares reading the files."""
    from goodie.tables.graph import read_dataset

    name, source = checked_name(entry.name, "dataset"), _source(entry, folder, data)
    given = {choose("dataset setting", key, SHARED): text for key, text in entry.settings.items()}
    parsed = {key: parse(key, text) for key, text in given.items()}
    settings = {key: value for key, value in parsed.items() if value != SHARED[key].default_word}
    metric = choose_metric("dataset metric", entry.metric, STOPPING)
    split = None if entry.split else SplitRule()
    dataset = Dataset(name, name, Size(0, 0, 0, 0), source, split, settings, metric=metric)
    if graph is None:
        if not all(file.exists() for file in source.files(data)):
            return dataset  # absent files are an error only once there is something to train
        if entry.file:
            graph = source.load(name, data)
        else:
            try:
                named = read_dataset(source)
            except UserError as error:
                raise UserError(_for_a_study(str(error))) from None
            graph = named.graph
            dataset = replace(dataset, notes=tuple(map(_for_a_study, named.notes)))
    if not METRICS[metric].applies("node", graph.classes):
        raise UserError(f"{name} has {graph.classes} classes, and the metric {metric} needs two.")
    split = None if graph.parts.any() else split
    return replace(dataset, size=graph.size, split=split, fingerprint=graph.fingerprint)


def _for_a_study(message: str) -> str:
    """Without the sentences that advise an option which a study file lacks."""

    def can_be_said(sentence: str) -> bool:
        options = re.findall(r"(?<= )--([a-z][a-z-]+)", f" {sentence}")
        return all(option.replace("-", "_") in UserDataset.model_fields for option in options)

    fact, *advice = re.split(r"(?<=\.) ", message)
    return " ".join([fact, *filter(can_be_said, advice)])


def _source(entry: UserDataset, folder: Path, data: Path | None) -> Any:
    from goodie.data.arrays import Arrays
    from goodie.tables.graph import Tables

    options = entry.model_dump(
        exclude={"name", "file", "settings", "metric"}, exclude_defaults=True
    )
    if entry.file:
        if given := [key for key, value in options.items() if value]:
            raise UserError(
                f"the dataset {entry.name} is one .npz file, so it takes no {given[0]}."
            )
        return Arrays(locate(entry.file, folder, data))
    needed = ["graph"] if entry.graph else ["nodes", "edges"] if entry.label else ["edges"]
    if absent := [
        key for key in (*needed, *(["label"] if entry.split else [])) if not options.get(key)
    ]:
        raise UserError(
            f"the dataset {entry.name} → {absent[0]}: it is missing. Your own dataset needs nodes, "
            "edges and label, or for links the edges alone, or an .npz as its file. A built-in one "
            "is just its name."
        )
    files = [key for key in ("graph", "nodes", "edges") if key in options]
    options |= {key: locate(options[key], folder, data) for key in files}
    options["nodes_optional"] = not entry.label
    options |= {key: tuple(value) for key, value in options.items() if isinstance(value, list)}
    return Tables(**options)
