"""A table, and its forms: CSV for programs, and Markdown, LaTeX and HTML for readers."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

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
_LATEX |= {"[": "{[}", "]": "{]}", "*": "{*}", "“": "``", "”": "''", "−": "$-$"}
_AS_TEXT = {"index": False, "tablefmt": "github", "disable_numparse": True}
_WRAPPED_FROM = 45  # characters in a LaTeX cell
_ROWS_ON_A_PAGE = 40


def latex_text(text: str) -> str:
    """Scripts that pdfLaTeX has no font for are given by code point."""
    return "".join(_LATEX.get(c, c if ord(c) < 256 else f"(U+{ord(c):04X})") for c in text)


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*|<>]|\](?=\()|\b_|_\b)", r"\\\1", text)


@dataclass(frozen=True)
class Table:
    data: pd.DataFrame  # tidy numbers
    parts: dict[str, pd.DataFrame]  # text for readers, under headings that may be ""
    notes: list[str] = field(default_factory=list)

    def markdown(self) -> str:
        blocks = []
        for heading, part in self.parts.items():
            blocks += [f"**{markdown_text(heading)}**"] * bool(heading)
            blocks.append(_escaped(part, markdown_text).to_markdown(**_AS_TEXT))
        return "\n\n".join([*blocks, *map(markdown_text, self.notes)]) + "\n"

    def latex(self) -> str:
        blocks = [r"% Needs \usepackage{booktabs,graphicx}."]
        for heading, part in self.parts.items():
            if heading:
                blocks.append(rf"\medskip\noindent\textbf{{{latex_text(heading)}}}\nopagebreak")
            for start in range(0, len(part), _ROWS_ON_A_PAGE):
                blocks.append(_tabular(part[start : start + _ROWS_ON_A_PAGE]))
        notes = (rf"\noindent{{\footnotesize {latex_text(note)}}}" for note in self.notes)
        return "\n\n".join([*blocks, *notes]) + "\n"

    def _repr_markdown_(self) -> str:
        return self.markdown()

    def save(self, stem: Path) -> None:
        data = self.data.map(spreadsheet_text)
        write_text(stem.with_suffix(".csv"), data.to_csv(index=False, float_format="%.6g"))
        write_text(stem.with_suffix(".md"), self.markdown())
        write_text(stem.with_suffix(".tex"), self.latex())


def _escaped(part: pd.DataFrame, escape: Callable[[str], str]) -> pd.DataFrame:
    def text(value: object) -> str:
        return escape(" ".join(str(value).split()))

    return part.astype(object).map(text).rename(columns=text)


def _tabular(part: pd.DataFrame) -> str:
    """Shrunk to the line's width if it is wider."""
    widths = (max(len(str(text)) for text in [name, *column]) for name, column in part.items())
    columns = "".join("l" if width < _WRAPPED_FROM else "p{7cm}" for width in widths)
    table = _escaped(part, latex_text).to_latex(index=False, column_format=columns).strip()
    box = r"\smallskip\noindent\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"
    return f"{box}{{%\n{table}}}"
