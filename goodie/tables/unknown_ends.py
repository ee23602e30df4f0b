"""Edges to ids that the node table lacks, and why they may be there."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from goodie.errors import UserError
from goodie.tables.gaps import is_blank
from goodie.tables.joining import FITS, Reading, called
from goodie.tables.layout import no_header
from goodie.tables.sheet import Sheet, folded, listed, whole

CHOICES = ("error", "drop", "add")
_EXAMINED = 1000


def check_ends(reading: Reading, nodes: Sheet, table: Sheet, choice: str) -> list[str]:
    """Refuses the unknown ends, or gives notes on what the `choice` does with them."""
    ids, unknown = reading.ids, unknown_ids(reading)
    if not unknown:
        return []
    if ids.name and ids.name in unknown:
        raise no_header(nodes, f"'{ids.name}' is both its first cell and an edge's end")
    if choice != "drop" and (blank := next(filter(is_blank, unknown), None)) is not None:
        problem = f"'{blank}' stands for a missing value" if blank else "it is empty"
        way_out = " --unknown-ends drop leaves out such edges." if reading.fit >= FITS else ""
        raise _error_at(reading, blank, f"{problem}.{way_out}")
    end, cause = next(_causes(unknown, reading, nodes, table), (unknown[0], ""))
    if choice == "error" or not any(reading.shares):  # then the tables don't belong together
        problem = f"'{end}' is not an id in {ids.source}. {cause or _ways_out(reading)}"
        raise _error_at(reading, end, problem)
    names = listed([f"'{text}'" for text in unknown])
    if choice == "drop":
        note = f"Edges dropped for an unknown end: {reading.strangers:,}, to {names}."
    else:
        note = f"Nodes added for unknown ends, with empty cells: {len(unknown):,}, {names}."
    return [note, f"Note: '{end}' is unknown. {cause}"] if cause else [note]


def unknown_ids(reading: Reading) -> list[str]:
    """In the order in which the edges name them."""
    rows, sides = np.nonzero(reading.edges.T < 0)
    ends = [np.array(end.texts, object)[end.codes[rows]] for end in reading.ends]
    return list(dict.fromkeys(map(whole, pd.unique(np.choose(sides, ends)))))


def _error_at(reading: Reading, text: str, problem: str) -> UserError:
    found = np.column_stack([e.mapped([whole(t) == text for t in e.texts]) for e in reading.ends])
    row, side = np.argwhere(found)[0]
    return reading.ends[side].error(row, problem)


def _causes(
    unknown: list[str], reading: Reading, nodes: Sheet, table: Sheet
) -> Iterator[tuple[str, str]]:
    """An end, and why it may mean a known node. To drop or add it would give a wrong graph."""
    ids, some = reading.ids, [text for text in unknown[:_EXAMINED] if not is_blank(text)]
    known = set(map(whole, ids.texts))
    for change, cause in (
        (folded, "differs only in letter case. Spell both alike"),
        (lambda text: whole(text).lstrip("0"), "differs only in leading zeros. Save both as text"),
    ):
        twins = {change(text): text for text in ids.texts}
        yield from ((t, f"'{twins[change(t)]}' {cause}.") for t in some if change(t) in twins)
    for text in some:
        if re.fullmatch(r"\d[.,]?\d*e\+\d+", text.lower()):
            yield text, "A spreadsheet has rounded a long id. Export it again as text."
        if text.encode(table.encoding or "utf-8", "replace").decode(errors="replace") in known:
            yield text, "The edges are in UTF-8. Add --edges-encoding utf-8."
        parts = re.findall(r"[^\s,;|:'\"\[\]{}()]+", text)
        if len(parts) > 1 and known.issuperset(parts):
            yield text, "It holds several ids. Give each edge a row of its own."
        if len(parts) == 1 and parts[0] in known:
            yield text, f"'{parts[0]}' differs only in punctuation. Spell both alike."
    mentioned = {whole(text) for end in reading.ends for text in end.texts}
    for other in nodes.columns:
        if other.name and other is not ids and mentioned <= set(other.texts):
            yield unknown[0], f"All ends are in its column '{other.name}'. Try --id {other.name}."
    if all(text.isdecimal() and len(text) < 20 for text in mentioned | known):
        numbers = set(map(int, known))
        for step in (1, -1):
            if {int(text) + step for text in mentioned} <= numbers and min(numbers) == (step > 0):
                yield unknown[0], "One table may count the nodes from 0, and the other from 1."


def _ways_out(reading: Reading) -> str:
    choices = (
        f"--unknown-ends drop leaves out such edges ({reading.strangers:,}), and --unknown-ends "
        "add makes a node for each such id."
    )
    if reading.fit >= 0.5:
        return choices
    few = f"Few ends are in {called(reading.ids)}. Name the right columns with --id and --ends."
    return f"{few} If these are right, {choices}" if any(reading.shares) else few
