"""Which content a dataset's name stands for in a run, and so whose records count."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from goodie.data.download import download_folder
from goodie.data.graph import Graph
from goodie.errors import UserError
from goodie.files import digest
from goodie.records.store import Seen
from goodie.spec.dataset import Dataset, Source

NO_FILES = "any"


class Content(NamedTuple):
    seen: Seen  # records count if they have one of its fingerprints
    problem: str = ""  # why the files that are present could not be read


def origin(source: Source, data: Path | None) -> str:
    """A hash of the dataset's files, at far less cost than parsing them."""
    files = source.files(data or download_folder())
    present = files and all(file.is_file() for file in files)
    return digest(*(file.read_bytes() for file in files)) if present else NO_FILES


def seen_in(graph: Graph, files: str = "") -> Seen:
    return Seen(list(dict.fromkeys([graph.fingerprint, graph.content])), files)


def content_of(dataset: Dataset, data: Path | None, last: Seen, offered: Sequence[str]) -> Content:
    """The files that are present decide. They are read only if there is something to judge.

    `last` is the store's note, and `offered` has the fingerprints of the records that come in.
    """
    if dataset.fingerprint:
        return Content(Seen([dataset.fingerprint]))
    files, problem = origin(dataset.source, data), ""
    has_records = bool(last.fingerprints or offered)
    if files not in (NO_FILES, last.origin) and (has_records or dataset.published):
        try:
            return Content(_read(dataset.source, dataset.title, data or download_folder(), files))
        except UserError as error:
            problem = str(error) if has_records else ""  # a job that needs them will say so
    # What was last read here, or else what a download would give, or else the records' word.
    if last.origin and last.fingerprints:
        return Content(last, problem)
    guesses = [dataset.published] if dataset.published else last.fingerprints or offered[-1:]
    return Content(Seen(list(guesses)), problem)


@cache
def _read(source: Source, title: str, data: Path, files: str) -> Seen:
    return seen_in(source.load(title, data), files)


def notes(dataset: Dataset, content: Content, passed_over: Sequence[str]) -> list[str]:
    """`passed_over` has the fingerprint of each record that would count but for its data."""
    title, here, lines = dataset.title, content.seen.fingerprints, []
    if content.problem:
        lines.append(f"{content.problem} Its records are used without a check against the files.")
    if here and dataset.published and dataset.published not in here:
        lines.append(
            f"{title}: the data that was read here (fingerprint {here[0]}) is not the published "
            f"{title} ({dataset.published}). Its results don't compare with published ones."
        )
    if passed_over:
        lines.append(
            f"{title}: {len(passed_over):,} records were made from other data (fingerprint "
            f"{', '.join(sorted(set(passed_over)))}, and not {here[0]}). They are set aside, "
            "and their trials are trained again."
        )
    return lines
