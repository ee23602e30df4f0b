"""Tells a slip in a category's spelling from another category: `oslo` from the genotype `aa`."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from unicodedata import normalize

import numpy as np

from goodie.tables.sheet import Column, listed, plain, whole

RARE = 0.1  # of the usual spelling's count
SHORT = 3  # letters; in fewer, as in Aa or mW, the case is likely to carry meaning


def unified(column: Column) -> Column:
    """With each value in its usual spelling. Declared categories have no slips."""
    if column.is_declared:
        return _merged(column, whole)
    return _merged(_merged(column, _exact), _loose, only_slips=True)


def spelling_notes(given: Column, column: Column, kinds: str) -> list[str]:
    """What became of the spellings in `given`. The `kinds` are classes or categories."""
    groups = [texts for texts in _groups(column.texts, _loose) if len(texts) > 1]
    apart = [" / ".join(f"'{text}'" for text in sorted(texts)) for texts in groups]
    now = dict(
        zip(given.texts, (column.texts[c] for c in column.codes[given.examples]), strict=True)
    )
    slips = [f"'{a}' as '{b}'" for a, b in sorted(now.items()) if _exact(a) != _exact(b)]
    start = f"Note: in '{column.name}',"
    notes = [f"{start} {listed(apart)} count as different {kinds}."] if apart else []
    if slips:
        notes.append(f"{start} rare spellings join the usual one. Read {listed(slips)}.")
    return notes


def _exact(text: str) -> str:
    """The same where only a program can have made the difference."""
    return whole(normalize("NFC", text))


def _loose(text: str) -> str:
    """The same in any letter case or width, and with a closing full stop."""
    return plain(normalize("NFKC", text)).rstrip(".") or text


def _groups(texts: Iterable[str], key: Callable[[str], str]) -> Iterable[list[str]]:
    groups = defaultdict(list)
    for text in texts:
        groups[key(text)].append(text)
    return groups.values()


def _merged(column: Column, key: Callable[[str], str], only_slips: bool = False) -> Column:
    if len(set(map(key, column.texts))) == len(column.texts):
        return column
    counts = Counter(dict(zip(column.texts, np.bincount(column.codes).tolist(), strict=True)))
    new: dict[str, str] = {}
    for usual, *others in _groups((text for text, _ in counts.most_common()), key):
        # One common variant shows that the spelling matters, and then the rare ones stay too.
        most = max(RARE * counts[usual] * (len(usual) >= SHORT), min(1, counts[usual] - 1))
        if others and (not only_slips or counts[others[0]] <= most):
            new |= dict.fromkeys(others, usual)
    return column.respelled([new.get(text, text) for text in column.texts])
