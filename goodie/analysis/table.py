"""A table, and its forms: CSV for programs, and Markdown, LaTeX and HTML for readers."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from goodie.files import write_text

SYNTHETIC_NOTE = (
    "Synthetic data: results on “Synthetic graph” come from a generated graph, and say nothing "
    "about the paper."
)
_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "“": "``",
    "”": "''",
    "±": r"$\pm$",
    "−": "$-$",
    "×": r"$\times$",
    "α": r"$\alpha$",
    "λ": r"$\lambda$",
    "τ": r"$\tau$",
    "✓": r"$\surd$",
    "✗": r"$\times$",
}
_WRAPPED_FROM = 45  # characters in a LaTeX cell
_ROWS_ON_A_PAGE = 40


def latex_text(text: str) -> str:
    """Scripts that pdfLaTeX has no font for are given by code point."""
    return "".join(_LATEX.get(c, c if ord(c) < 256 else f"(U+{ord(c):04X})") for c in text)


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*|<>]|\](?=\()|\b_|_\b)", r"\\\1", text)


def _spreadsheet_text(value: object) -> object:
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value


@dataclass(frozen=True)
class Table:
    data: pd.DataFrame  # tidy numbers
    parts: dict[str, pd.DataFrame]  # text for readers, under headings that may be ""
    notes: list[str] = field(default_factory=list)

    def markdown(self) -> str:
        blocks = []
        for heading, part in self.parts.items():
            rows = [[markdown_text(cell) for cell in row] for row in _rows(part)]
            widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
            rows.insert(1, ["-" * width for width in widths])
            lines = (" | ".join(map(str.ljust, row, widths)) for row in rows)
            blocks += [f"**{markdown_text(heading)}**"] * bool(heading)
            blocks.append("\n".join(f"| {line} |" for line in lines))
        return "\n\n".join([*blocks, *map(markdown_text, self.notes)]) + "\n"

    def latex(self) -> str:
        blocks = [r"% Needs \usepackage{booktabs,graphicx}."]
        for heading, part in self.parts.items():
            blocks += [rf"\medskip\noindent\textbf{{{latex_text(heading)}}}\nopagebreak"] * bool(
                heading
            )
            for start in range(0, len(part), _ROWS_ON_A_PAGE):
                blocks.append(_tabular(part[start : start + _ROWS_ON_A_PAGE]))
        notes = (rf"\noindent{{\footnotesize {latex_text(note)}}}" for note in self.notes)
        return "\n\n".join([*blocks, *notes]) + "\n"

    def _repr_markdown_(self) -> str:
        return self.markdown()

    def save(self, stem: Path) -> None:
        data = self.data.map(_spreadsheet_text)
        write_text(stem.with_suffix(".csv"), data.to_csv(index=False, float_format="%.6g"))
        write_text(stem.with_suffix(".md"), self.markdown())
        write_text(stem.with_suffix(".tex"), self.latex())


def _rows(part: pd.DataFrame) -> list[list[str]]:
    rows = [list(part.columns), *part.to_numpy().tolist()]
    return [[" ".join(str(cell).split()) for cell in row] for row in rows]


def _tabular(part: pd.DataFrame) -> str:
    """Shrunk to the line's width if it is wider."""
    widths = (max(map(len, column)) for column in zip(*_rows(part), strict=True))
    columns = "".join("l" if width < _WRAPPED_FROM else "p{7cm}" for width in widths)
    header, *body = (" & ".join(map(latex_text, row)) + r" \\" for row in _rows(part))
    box = r"\smallskip\noindent\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
    lines = [box, rf"\begin{{tabular}}{{{columns}}}", r"\toprule", header, r"\midrule", *body]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}}"])
