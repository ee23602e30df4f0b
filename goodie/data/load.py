"""From a dataset's name to its graph: out of a read-only folder, or downloaded once."""

import os
import shutil
import tempfile
from pathlib import Path

import requests
from filelock import FileLock

from goodie.data.catalog import Dataset, Source, Tables
from goodie.data.generated import generate
from goodie.data.graph import Graph
from goodie.data.readers import read
from goodie.errors import UserError


def download_folder() -> Path:
    return Path(os.environ.get("GOODIE_CACHE") or Path.home() / ".cache" / "goodie")


def load(dataset: Dataset, data: Path | None = None) -> Graph:
    source = dataset.source
    if source is None:
        return generate()
    if isinstance(source, Tables):
        from goodie.data.own import read_graph

        return read_graph(source).graph
    if data is not None:
        way_out = "Put a sound copy there, or drop --data and GOODIE_DATA to download it."
        return _read(dataset.title, source, data / source.folder, way_out)
    folder = download_folder() / source.folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            return _download(dataset.title, source, folder)
    return _read(dataset.title, source, folder, f"Delete {folder} to download it again.")


def _read(title: str, source: Source, folder: Path, way_out: str) -> Graph:
    for file in source.paths(folder):
        if not file.is_file():
            raise UserError(f"{title}: the file {file} is missing. {way_out}")
    try:
        return _parse(source, folder)
    except Exception as error:  # a reader fails in any way on arbitrary bytes
        raise UserError(f"{title}: a file in {folder} is damaged ({error}). {way_out}") from error


def _parse(source: Source, folder: Path) -> Graph:
    graph = read(source.reader, source.paths(folder))
    graph = graph if source.whole else graph.largest_component()
    if source.structure and graph.structure != source.structure:
        raise ValueError("its edges or labels are not the published ones")
    return graph


def _download(title: str, source: Source, folder: Path) -> Graph:
    """The files take their place only after they have been read as the right graph."""
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".draft-") as scratch:
        draft = Path(scratch) / "files"
        try:
            if source.url.endswith(".zip"):
                shutil.unpack_archive(_fetch(source.url, Path(scratch) / "files.zip"), draft)
                (draft,) = draft.iterdir()  # the archive holds one folder
            else:
                for name in source.files:
                    _fetch(f"{source.url}/{name}", draft / "raw" / name)
            graph = _parse(source, draft)
        except Exception as error:
            reached = not isinstance(error, requests.RequestException)
            cause = f"what arrived is not the dataset: {error}" if reached else error
            raise UserError(
                f"{title}: the download from {source.url} failed ({cause}). Try again, or put "
                f"the files in DIR/{source.folder}/raw and pass --data DIR."
            ) from error
        draft.rename(folder)
    return graph


def _fetch(url: str, path: Path) -> Path:
    response = requests.get(url, timeout=60)
    response.raise_for_status()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(response.content)
    return path
