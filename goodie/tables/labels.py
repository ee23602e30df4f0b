"""The label column and the split column of a user's node table."""

from unicodedata import normalize

import numpy as np

from goodie.data.graph import TEST, TRAIN, UNLABELLED, UNUSED, VAL
from goodie.errors import UserError
from goodie.tables.numbers import is_blank
from goodie.tables.sheet import Column, folded

MOST_CLASSES = 1000
FEWEST_LABELS = 10
_PLACEHOLDERS = ("-1", "unknown", "none", "missing")
_PARTS = {"": UNUSED, "train": TRAIN, "training": TRAIN, "test": TEST, "testing": TEST}
_PARTS |= dict.fromkeys(("val", "valid", "validation", "dev"), VAL)


def read_labels(column: Column) -> tuple[list[str], np.ndarray]:
    # An accent can be encoded in two ways that look the same.
    first = {normalize("NFC", text): text for text in reversed(column.texts)}
    names = [first[normalize("NFC", text)] for text in column.texts]
    classes = sorted(set(names) - {""})
    place = f"{column.path}, column '{column.name}'"
    if len(classes) > MOST_CLASSES:
        raise UserError(
            f"{place}: {len(classes):,} classes are past the limit of {MOST_CLASSES:,}."
        )
    if len(classes) == 1:
        raise column.error_at(classes[0], f"'{classes[0]}' is the only class. Label a second one.")
    number = {name: index for index, name in enumerate(classes)}
    labels = column.mapped([number.get(name, UNLABELLED) for name in names]).astype(int)
    if (count := np.count_nonzero(labels != UNLABELLED)) < FEWEST_LABELS:
        raise UserError(
            f"{place}: {count} rows have a label, too few. Give {FEWEST_LABELS} or more."
        )
    if count == len(classes):
        raise UserError(f"{place}: too few labels, as no class has two. Is it the right column?")
    return classes, labels


def class_warnings(classes: list[str]) -> list[str]:
    """Class names stay as they are written, so a likely slip is only pointed out."""
    spellings: dict[str, list[str]] = {}
    for name in classes:
        plain = folded(normalize("NFKC", name)).rstrip(".").removesuffix(".0")
        spellings.setdefault(plain, []).append(f"'{name}'")
    twins = (" and ".join(names) for names in spellings.values() if len(names) > 1)
    blanks = (name for name in classes if is_blank(name) or folded(name) in _PLACEHOLDERS)
    return [
        *(
            f"Note: {names} are spelled almost alike, and count as different classes."
            for names in twins
        ),
        *(
            f"Note: '{name}' is a class. To have a label predicted, leave it empty."
            for name in blanks
        ),
    ]


def read_parts(column: Column, labels: np.ndarray) -> np.ndarray:
    if wrong := [text for text in column.texts if folded(text) not in _PARTS]:
        raise column.error_at(wrong[0], f"'{wrong[0]}' is not train, val, test or empty.")
    parts = column.mapped([_PARTS[folded(text)] for text in column.texts])
    if len(bare := np.flatnonzero((parts != UNUSED) & (labels == UNLABELLED))):
        raise column.error(bare[0], "this node has no label, so its split must be empty.")
    for name in ("train", "val", "test"):
        if _PARTS[name] not in parts:
            raise UserError(f"{column.path}, column '{column.name}': no row says {name}.")
    return parts
