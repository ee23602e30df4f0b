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
_LONGEST_LINE = 80  # characters that fit across a page in small type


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
        lines = [r"% Needs \usepackage{booktabs,longtable}.", r"\begingroup\footnotesize"]
        for heading, part in self.parts.items():
            header, *body = (" & ".join(map(latex_text, row)) + r" \\" for row in _rows(part))
            lines += [rf"\par\noindent\textbf{{{latex_text(heading)}}}"] * bool(heading)
            lines += [rf"\begin{{longtable}}{{{_latex_columns(part)}}}", r"\toprule", header]
            lines += [r"\midrule\endhead", *body, r"\bottomrule", r"\end{longtable}"]
        lines += [rf"\par\noindent {latex_text(note)}" for note in self.notes]
        return "\n".join([*lines, r"\par\endgroup", ""])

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


def _latex_columns(part: pd.DataFrame) -> str:
    """A wide table shares out the line, and wraps its cells."""
    widths = [min(40, max(map(len, column))) + 2 for column in zip(*_rows(part), strict=True)]
    if sum(widths) <= _LONGEST_LINE:
        return "l" * len(widths)
    return "".join(rf"p{{\dimexpr{w / sum(widths):.3f}\linewidth-2\tabcolsep}}" for w in widths)
