"""What a user's datasets and methods share: their names, and where their files are."""

import os
import re
from pathlib import Path

from goodie.errors import UserError


def checked_name(name: str, kind: str) -> str:
    """Names go into file names, commands, LaTeX and spreadsheets, so they are kept plain."""
    if not re.fullmatch(r"[^\W_][\w.+-]{0,39}", name):
        raise UserError(
            f"'{name}' can't name a {kind}: use up to 40 letters, digits and . + - _, "
            "starting with a letter or digit."
        )
    return name


def locate(name: str, folder: Path, data: Path | None) -> Path:
    """Beside the study file or, failing that, in the data folder."""
    places = [base / os.path.expanduser(name) for base in (folder, data) if base]  # noqa: PTH111
    return next((place for place in places if place.exists()), places[0]).resolve()
