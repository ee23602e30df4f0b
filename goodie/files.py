"""Files that appear whole or not at all, short hashes to name them by, and safe cell text."""

import hashlib
import json
import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a draft beside `path`, which replaces it only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".draft-{uuid.uuid4().hex[:8]}{path.suffix}")
    try:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as draft:
        draft.write_text(text, encoding="utf-8")


def digest(*parts: object) -> str:
    """Sixteen hex digits that identify bytes and JSON values."""
    hashed = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes) else json.dumps(part, sort_keys=True).encode()
        hashed.update(len(data).to_bytes(8, "little") + data)
    return hashed.hexdigest()[:16]


def spreadsheet_text(value: object) -> object:
    """What a spreadsheet would calculate gets an apostrophe. @ada and -3 are left alone."""
    is_formula = isinstance(value, str) and re.match(r"\s*(=|[-+@].*[(|!+*/=])", value, re.DOTALL)
    return f"'{value}" if is_formula else value
