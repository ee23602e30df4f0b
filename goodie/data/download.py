"""A published dataset: out of a read-only folder, or downloaded once."""

from __future__ import annotations

import os
import shutil
import tempfile
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from goodie.errors import UserError
from goodie.spec.dataset import Size

if TYPE_CHECKING:
    from goodie.data.graph import Graph

_ROUNDING = 2e-3  # of `Graph.sketch`. Rounding PubMed's values to six digits moves it by about 1e-4


def download_folder() -> Path:
    return Path(os.environ.get("GOODIE_CACHE") or Path.home() / ".cache" / "goodie")


@dataclass(frozen=True)
class Download:
    """Files that `DATA/folder/raw/` holds, or that are fetched from `url`."""

    reader: str
    folder: str
    url: str
    names: tuple[str, ...]
    structure: str = ""  # `Graph.structure` of a sound copy, where one has been read
    whole: bool = False  # not cut down to the largest component
    rounded: tuple[str, float] | None = None  # the fingerprint and sketch of a rounded copy
    size: Size | None = None
    class_sizes: tuple[int, ...] = ()  # from the smallest, for a graph with no `structure`
    split_sizes: tuple[int, ...] = ()  # of its own training, validation and test set

    def files(self, data: Path | None) -> list[Path]:
        return self._inside(data / self.folder) if data else []

    def load(self, title: str, data: Path | None) -> Graph:
        from filelock import FileLock

        if data is not None:
            way_out = "Put an intact copy there, or drop --data and GOODIE_DATA to download it."
            return self._read(title, data / self.folder, way_out)
        folder = download_folder() / self.folder
        with FileLock(f"{folder}.lock"):
            if not folder.exists():
                return self._download(title, folder)
        return self._read(title, folder, f"Delete {folder} to download it again.")

    def _inside(self, folder: Path) -> list[Path]:
        return [folder / "raw" / name for name in self.names]

    def _read(self, title: str, folder: Path, way_out: str) -> Graph:
        for file in self._inside(folder):
            if not file.is_file():
                raise UserError(f"{title}: the file {file} is missing. {way_out}")
        try:
            return self._parse(folder)
        except Exception as error:  # a reader fails in any way on arbitrary bytes
            cause = f"a file in {folder} is damaged ({error})"
            raise UserError(f"{title}: {cause}. {way_out}") from error

    def _parse(self, folder: Path) -> Graph:
        from goodie.data.readers import read

        graph = read(self.reader, self._inside(folder))
        graph = graph if self.whole else graph.largest_component()
        self._check_counts(graph)
        if self.structure and graph.structure != self.structure:
            raise ValueError("its edges or labels are not the published ones")
        if self.rounded and abs(graph.sketch - self.rounded[1]) < _ROUNDING:
            return replace(graph, alias=self.rounded[0])
        return graph

    def _check_counts(self, graph: Graph) -> None:
        import numpy as np

        size = self.size and astuple(self.size)
        counts = {
            "nodes, edges, features and classes": (size, astuple(graph.size)),
            "class sizes": (self.class_sizes, sorted(np.unique_counts(graph.labels).counts)),
            "split sizes": (self.split_sizes, np.bincount(graph.parts.ravel())[1:]),
        }
        for name, (published, found) in counts.items():
            if published and published != (found := tuple(map(int, found))):
                raise ValueError(f"its {name} are {found}, and the published ones {published}")

    def _download(self, title: str, folder: Path) -> Graph:
        """The files take their place only after they have been read as the right graph."""
        import requests

        def fetch(url: str, path: Path) -> Path:
            response = requests.get(url, timeout=60)
            response.raise_for_status()
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(response.content)
            return path

        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".draft-") as scratch:
            draft = Path(scratch) / "files"
            try:
                if self.url.endswith(".zip"):
                    shutil.unpack_archive(fetch(self.url, Path(scratch) / "files.zip"), draft)
                    (draft,) = draft.iterdir()  # the archive holds one folder
                else:
                    for name in self.names:
                        fetch(f"{self.url}/{name}", draft / "raw" / name)
                graph = self._parse(draft)
            except Exception as error:
                reached = not isinstance(error, requests.RequestException)
                cause = f"what arrived is not the dataset: {error}" if reached else error
                raise UserError(
                    f"{title}: the download from {self.url} failed. Try again, or put the files "
                    f"in DIR/{self.folder}/raw and pass --data DIR. The cause: {cause}"
                ) from error
            draft.rename(folder)
        return graph
