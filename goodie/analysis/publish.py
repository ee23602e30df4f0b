"""Saves what a notebook draws."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from IPython.display import Image
from matplotlib.figure import Figure

from goodie.analysis import style
from goodie.analysis.outputs import OUTPUTS
from goodie.analysis.runs import Runs
from goodie.analysis.table import SYNTHETIC_NOTE, Table
from goodie.files import atomic
from goodie.spec.colours import WINE


@dataclass(frozen=True)
class Publisher:
    """Whatever is drawn from a generated graph says so."""

    runs: Runs
    out: str
    wanted: list[str] | None = None  # such as "figures/fusion"; None for all

    def table(self, name: str, table: Table) -> Table:
        declared = OUTPUTS.get(f"tables/{name}")
        title = declared.title if declared else name
        table = replace(table, title=title, label=name.replace("_", "-"))
        if self.runs.is_synthetic:
            # Also in the CSV, whose rows may name no dataset.
            data = table.data.assign(note="the study's data includes a synthetic graph")
            table = replace(table, data=data, notes=[SYNTHETIC_NOTE, *table.notes])
        if self.wanted is None or f"tables/{name}" in self.wanted:
            table.save(Path(self.out, "tables", name))
        return table

    def figure(self, name: str, figure: Figure) -> Any:
        if self.wanted is not None and f"figures/{name}" not in self.wanted:
            return None
        if self.runs.is_synthetic:
            style.footer(
                figure, "Synthetic data, from a generated graph", color=WINE, weight="bold"
            )
        path = Path(self.out, "figures", f"{name}.png")
        with atomic(path) as draft:
            # For the report, which adds the gaps to the caption and leaves out an empty figure.
            facts = {"Description": figure.get_label(), "Panels": str(len(figure.axes))}
            figure.savefig(draft, dpi=150, metadata=facts)
        figure.set_layout_engine("none")  # the layout is settled, and costs most of a drawing
        with atomic(path.with_suffix(".pdf")) as draft:
            figure.savefig(draft, metadata={"CreationDate": None})
        return Image(path.read_bytes())
