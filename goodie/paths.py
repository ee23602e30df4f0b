"""Where the package's own files are, in a checkout and in an installed wheel."""

import os
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
PUBLISHED = PACKAGE / "published"
ROOT = PACKAGE / "bundled" if (PACKAGE / "bundled").exists() else PACKAGE.parent
STUDIES = ROOT / "workflow" / "studies"
PROFILES = ROOT / "workflow" / "profiles"
NOTEBOOKS = ROOT / "notebooks"


def python_path() -> str:
    """PYTHONPATH for a child process that must import this very package."""
    return os.pathsep.join(filter(None, [str(PACKAGE.parent), os.environ.get("PYTHONPATH")]))
