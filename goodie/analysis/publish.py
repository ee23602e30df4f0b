"""Saves what a notebook draws."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

from IPython.display import Image
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from goodie.analysis import pointing, style
from goodie.analysis.outputs import OUTPUTS, Output
from goodie.analysis.runs import Runs
from goodie.analysis.table import SYNTHETIC_NOTE, Table
from goodie.files import atomic
from goodie.spec.colours import WINE

DPI = 150
TITLE_INCHES = 0.35


@dataclass(frozen=True)
class Publisher:
    """Whatever is drawn from a generated graph says so."""

    runs: Runs
    out: str
    wanted: list[str] | None = None  # such as "figures/fusion"; None for all

    declared: ClassVar[Mapping[str, Output]] = OUTPUTS
    shows_titles: ClassVar[bool] = False  # else the page that a file goes into gives its caption

    def wants(self, output: str) -> bool:
        return self.wanted is None or self._file(output) in self.wanted

    def _file(self, output: str) -> str:
        """Without its suffix. It has the appendix's name in front, if it is wanted so."""
        renamed = output.replace("/", f"/{self.runs.path}-")
        return renamed if renamed in (self.wanted or ()) else output

    def table(self, name: str, table: Table) -> Table:
        stem = Path(self.out, self._file(f"tables/{name}"))
        table = replace(
            table, title=self._title(f"tables/{name}"), label=stem.name.replace("_", "-")
        )
        if self.runs.is_synthetic:
            # Also in the CSV, whose rows may name no dataset.
            data = table.data.assign(note="the study's data includes a synthetic graph")
            table = replace(table, data=data, notes=[SYNTHETIC_NOTE, *table.notes])
        if self.wants(f"tables/{name}"):
            table.save(stem, self.shows_titles)
        return table

    def figure(self, name: str, figure: Figure) -> Any:
        if not self.wants(f"figures/{name}"):
            return None
        if self.runs.is_synthetic:
            style.footer(
                figure, "Synthetic data, from a generated graph", color=WINE, weight="bold"
            )
        figure.set_dpi(DPI)
        figure.draw_without_rendering()
        figure.set_layout_engine(None)  # the layout is settled, and costs most of a drawing
        page = self._page(figure, self._title(f"figures/{name}"))
        # For the report, which adds the gaps to the caption and leaves out an empty figure.
        facts = {"Description": figure.get_label(), "Panels": str(len(figure.axes))}
        facts["Lines"] = json.dumps(pointing.describe(figure, page), separators=(",", ":"))
        path = Path(self.out, self._file(f"figures/{name}") + ".png")
        with atomic(path) as draft:
            figure.savefig(draft, dpi=DPI, bbox_inches=page, metadata=facts)
        with atomic(path.with_suffix(".pdf")) as draft:
            figure.savefig(draft, bbox_inches=page, metadata={"CreationDate": None})
        return Image(path.read_bytes())

    def _title(self, name: str) -> str:
        return self.declared[name].title if name in self.declared else name.partition("/")[2]

    def _page(self, figure: Figure, title: str) -> Bbox:
        """In inches. A title goes above the figure, whose layout would put it on the legend."""
        width, height = figure.get_size_inches()
        if self.shows_titles:
            for legend in figure.legends:  # else it would rise with the page's top
                legend.set_bbox_to_anchor((0, 0, width, height), figure.dpi_scale_trans)
            where: dict[str, Any] = {"transform": figure.dpi_scale_trans, "va": "center"}
            figure.text(0.06, height + TITLE_INCHES / 2, title, size=11.5, weight="bold", **where)
            height += TITLE_INCHES
        return Bbox.from_bounds(0, 0, width, height)
