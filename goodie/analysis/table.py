"""A table, and its forms: CSV for programs, and Markdown, LaTeX and HTML for readers."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from goodie.analysis import latex
from goodie.files import spreadsheet_text, write_text

SYNTHETIC_NOTE = (
    "Synthetic data: results on “Synthetic graph” come from a generated graph, and say nothing "
    "about the paper."
)
_AS_TEXT = {"index": False, "tablefmt": "github", "disable_numparse": True}
_ROWS_ON_A_PAGE = 36
_FLOATS_AT_ONCE = 15  # LaTeX can hold back only so many


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*|<>]|\](?=\()|\b_|_\b)", r"\\\1", text)


Cells = Collection[tuple[int, int]]  # rows and columns, by position


def best_cells(values: pd.DataFrame, digits: int, offset: int, in_rows: bool = False) -> Cells:
    """The highest of each column or row as it is printed, in a part with `offset` more columns."""
    shown = values.round(digits)
    is_best = shown.eq(shown.max(axis=int(in_rows)), axis=int(not in_rows))
    return {(int(row), int(column) + offset) for row, column in np.argwhere(is_best.to_numpy())}


@dataclass(frozen=True)
class Table:
    data: pd.DataFrame  # tidy numbers
    parts: dict[str, pd.DataFrame]  # text for readers, under headings that may be ""
    notes: list[str] = field(default_factory=list)
    bold: Mapping[str, Cells] = field(default_factory=dict)  # by heading
    title: str = ""
    label: str = "results"
    underlined: Mapping[str, Cells] = field(default_factory=dict)
    is_one_float: bool = False  # its parts continue each other, under the first one's heading
    ruled: int | None = None  # in that float, the row of each part that has a rule above it

    def markdown(self) -> str:
        blocks = []
        for heading in self.parts:
            blocks += [f"**{markdown_text(heading)}**"] if heading else []
            part = self._escaped(heading, markdown_text, "**{}**", "<ins>{}</ins>")
            blocks.append(part.to_markdown(**_AS_TEXT))
        return "\n\n".join([*blocks, *map(markdown_text, self.notes)]) + "\n"

    def latex(self) -> str:
        notes = rf"{{\footnotesize {latex.text(' '.join(self.notes))}\par}}" if self.notes else ""
        parts = {
            heading: self._escaped(heading, latex.text, r"\textbf{{{}}}", r"\underline{{{}}}")
            for heading in self.parts
        }
        if self.is_one_float and parts:
            body = latex.stack(list(parts.values()), self.ruled)
            floats = [latex.floated([self.title, next(iter(parts))], self.label, body, notes)]
        else:
            floats = list(self._floats(parts, notes)) or [notes]
        return "\n\n".join([r"% Needs \usepackage{booktabs,graphicx}.", *floats]) + "\n"

    def _floats(self, parts: Mapping[str, pd.DataFrame], notes: str) -> Iterator[str]:
        """One for each part, or for each page of a long one. The first has the notes."""
        pages = (
            (h, row) for h, part in parts.items() for row in range(0, len(part), _ROWS_ON_A_PAGE)
        )
        for number, (heading, start) in enumerate(pages, 1):
            part, end = parts[heading], start + _ROWS_ON_A_PAGE
            caption = [self.title, heading, "Continued" if start else ""]
            label, below = (self.label, notes) if number == 1 else (f"{self.label}-{number}", "")
            one = latex.floated(
                caption, label, latex.tabular(part[start:end], self.parts[heading]), below
            )
            is_flushed = end < len(part) or number % _FLOATS_AT_ONCE == 0
            yield one + ("\n\\clearpage" if is_flushed else "")

    def _repr_markdown_(self) -> str:
        return self.markdown()

    def save(self, stem: Path, with_title: bool = False) -> None:
        data = self.data.map(spreadsheet_text)
        write_text(stem.with_suffix(".csv"), data.to_csv(index=False, float_format="%.6g"))
        title = f"# {markdown_text(self.title)}\n\n" if with_title else ""
        write_text(stem.with_suffix(".md"), title + self.markdown())
        write_text(stem.with_suffix(".tex"), self.latex())

    def _escaped(
        self, heading: str, escape: Callable[[str], str], bold: str, underlined: str
    ) -> pd.DataFrame:
        def text(value: object) -> str:
            return escape(" ".join(str(value).split()))

        part = self.parts[heading].astype(object).map(text).rename(columns=text)
        for form, cells in ((bold, self.bold), (underlined, self.underlined)):
            for row, column in cells.get(heading, ()):
                part.iloc[row, column] = form.format(part.iloc[row, column])
        return part
