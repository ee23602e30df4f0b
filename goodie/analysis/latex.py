"""Tables in LaTeX, with no package but booktabs and graphicx."""

from collections.abc import Iterator, Sequence

import pandas as pd

from goodie.analysis.headings import heading_rows

_WORDS = {"\\": "backslash", "~": "asciitilde", "^": "asciicircum", "<": "less", ">": "greater"}
_MATHS = {"±": "pm", "×": "times", "α": "alpha", "λ": "lambda", "τ": "tau", "✓": "surd"}
_MATHS |= {"≈": "approx", "✗": "times", "↑": "uparrow", "↓": "downarrow"}
_LATEX = {character: f"\\{character}" for character in "&%$#_{}"}
_LATEX |= {character: f"\\text{word}{{}}" for character, word in (_WORDS | {"|": "bar"}).items()}
_LATEX |= {character: f"$\\{word}$" for character, word in _MATHS.items()}
_LATEX |= {"[": "{[}", "]": "{]}", "*": "{*}", "“": "``", "”": "''", "−": "$-$", "–": "--"}
_WRAPPED_FROM = 45  # characters in a cell
_FIT_WIDTH = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"
_FIT_HEIGHT = r"\resizebox*{!}{\ifdim\totalheight>.8\textheight.8\textheight\else\totalheight\fi}"


def text(plain: str) -> str:
    """Scripts that pdfLaTeX has no font for are given by code point."""
    return "".join(_LATEX.get(c, c if ord(c) < 256 else f"(U+{ord(c):04X})") for c in plain)


def _row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _head(part: pd.DataFrame) -> Iterator[str]:
    *groups, names = heading_rows(part.columns)
    for row in groups:
        yield _row([rf"\multicolumn{{{span}}}{{c}}{{{name}}}" for name, span in row])
        end = 0
        for name, span in row:
            end += span
            if name:
                yield rf"\cmidrule(lr){{{end - span + 1}-{end}}}"
    yield _row([name for name, _ in names])


def tabular(part: pd.DataFrame, plain: pd.DataFrame) -> str:
    """Centred, and shrunk to the line's width if it is wider. `plain` sets the columns' widths."""
    widths = (max(len(str(cell)) for cell in [name, *column]) for name, column in plain.items())
    columns = "".join("l" if width < _WRAPPED_FROM else "p{7cm}" for width in widths)
    return _centred(_lines([part], columns))


def _lines(parts: Sequence[pd.DataFrame], columns: str, ruled: int | None = None) -> str:
    lines = [rf"\begin{{tabular}}{{{columns}}}"]
    for number, part in enumerate(parts):
        rows = [_row(list(row)) for row in part.to_numpy()]
        if ruled:
            rows.insert(ruled, r"\midrule")
        top = r"\midrule[\heavyrulewidth]" if number else r"\toprule"
        lines += [top, *_head(part), r"\midrule", *rows]
    return _FIT_WIDTH + "{%\n" + "\n".join([*lines, r"\bottomrule", r"\end{tabular}}"])


def _centred(box: str) -> str:
    return rf"{{\smallskip\centering{box}\par\smallskip}}"


def stack(parts: Sequence[pd.DataFrame], ruled: int | None) -> str:
    """One below the other, shrunk to fit a page, each with a rule above the row `ruled`."""
    box = _lines(parts, "l" * max(part.shape[1] for part in parts), ruled)
    spacing = r"\setlength{\tabcolsep}{4pt}\renewcommand{\arraystretch}{1.15}"  # for the underlines
    return _centred(f"{spacing}{_FIT_HEIGHT}{{{box}}}")


def floated(caption: Sequence[str], label: str, body: str, notes: str) -> str:
    """`caption` has sentences without their full stops. Any may be empty."""
    lines = [
        r"\begin{table}[htbp]",
        rf"\caption{{{text('. '.join(filter(None, caption)))}.}}",
        rf"\label{{tab:{label}}}",
        body,
        notes,
        r"\end{table}",
    ]
    return "\n".join(filter(None, lines))
