"""A table, and its forms: CSV for programs, and Markdown, LaTeX and HTML for readers."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from goodie.files import spreadsheet_text, write_text

SYNTHETIC_NOTE = (
    "Synthetic data: results on “Synthetic graph” come from a generated graph, and say nothing "
    "about the paper."
)
_WORDS = {"\\": "backslash", "~": "asciitilde", "^": "asciicircum", "<": "less", ">": "greater"}
_MATHS = {"±": "pm", "×": "times", "α": "alpha", "λ": "lambda", "τ": "tau", "✓": "surd"}
_MATHS |= {"≈": "approx", "✗": "times"}
_LATEX = {character: f"\\{character}" for character in "&%$#_{}"}
_LATEX |= {character: f"\\text{word}{{}}" for character, word in (_WORDS | {"|": "bar"}).items()}
_LATEX |= {character: f"$\\{word}$" for character, word in _MATHS.items()}
_LATEX |= {"[": "{[}", "]": "{]}", "*": "{*}", "“": "``", "”": "''", "−": "$-$", "–": "--"}
_AS_TEXT = {"index": False, "tablefmt": "github", "disable_numparse": True}
GROUPED = ": "  # between a column's group and its name, as Markdown has one row of headings
_WRAPPED_FROM = 45  # characters in a LaTeX cell
_ROWS_ON_A_PAGE = 36
_FLOATS_AT_ONCE = 15  # LaTeX can hold back only so many


def latex_text(text: str) -> str:
    """Scripts that pdfLaTeX has no font for are given by code point."""
    return "".join(_LATEX.get(c, c if ord(c) < 256 else f"(U+{ord(c):04X})") for c in text)


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*|<>]|\](?=\()|\b_|_\b)", r"\\\1", text)


def group_and_name(heading: str) -> tuple[str, str]:
    group, _, name = heading.rpartition(GROUPED)
    return group, name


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

    def markdown(self) -> str:
        blocks = []
        for heading in self.parts:
            blocks += [f"**{markdown_text(heading)}**"] if heading else []
            blocks.append(self._escaped(heading, markdown_text, "**{}**").to_markdown(**_AS_TEXT))
        return "\n\n".join([*blocks, *map(markdown_text, self.notes)]) + "\n"

    def latex(self) -> str:
        """A float for each part, or for each page of a long one. The first has the notes."""
        blocks, floats = [r"% Needs \usepackage{booktabs,graphicx}."], 0
        notes = rf"{{\footnotesize {latex_text(' '.join(self.notes))}\par}}" if self.notes else ""
        for heading, part in self.parts.items():
            text = self._escaped(heading, latex_text, r"\textbf{{{}}}")
            for start in range(0, len(part), _ROWS_ON_A_PAGE):
                floats, end = floats + 1, start + _ROWS_ON_A_PAGE
                caption = ". ".join(
                    filter(None, [self.title, heading, "Continued" if start else ""])
                )
                lines = [
                    r"\begin{table}[htbp]",
                    rf"\caption{{{latex_text(caption)}.}}",
                    rf"\label{{tab:{self.label}{f'-{floats}' if floats > 1 else ''}}}",
                    _tabular(text[start:end], part),
                    notes if floats == 1 else "",
                    r"\end{table}",
                    r"\clearpage" if end < len(part) or floats % _FLOATS_AT_ONCE == 0 else "",
                ]
                blocks.append("\n".join(filter(None, lines)))
        return "\n\n".join(blocks + ([notes] if not floats else [])) + "\n"

    def _repr_markdown_(self) -> str:
        return self.markdown()

    def save(self, stem: Path, with_title: bool = False) -> None:
        data = self.data.map(spreadsheet_text)
        write_text(stem.with_suffix(".csv"), data.to_csv(index=False, float_format="%.6g"))
        title = f"# {markdown_text(self.title)}\n\n" if with_title else ""
        write_text(stem.with_suffix(".md"), title + self.markdown())
        write_text(stem.with_suffix(".tex"), self.latex())

    def _escaped(self, heading: str, escape: Callable[[str], str], bold: str) -> pd.DataFrame:
        def text(value: object) -> str:
            return escape(" ".join(str(value).split()))

        part = self.parts[heading].astype(object).map(text).rename(columns=text)
        for row, column in self.bold.get(heading, ()):
            part.iloc[row, column] = bold.format(part.iloc[row, column])
        return part


def _tabular(text: pd.DataFrame, plain: pd.DataFrame) -> str:
    """Centred, and shrunk to the line's width if it is wider."""
    widths = (max(len(str(cell)) for cell in [name, *column]) for name, column in plain.items())
    columns = "".join("l" if width < _WRAPPED_FROM else "p{7cm}" for width in widths)
    if any(GROUPED in name for name in text.columns):
        text = text.set_axis(pd.MultiIndex.from_tuples(map(group_and_name, text.columns)), axis=1)
    table = text.to_latex(index=False, column_format=columns, multicolumn_format="c").strip()
    box = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"
    return f"{{\\smallskip\\centering{box}{{%\n{table}}}\\par\\smallskip}}"
