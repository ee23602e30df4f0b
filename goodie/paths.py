"""Where the package's own files are, in a checkout and in an installed wheel."""

import os
import site
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
PUBLISHED = PACKAGE / "published"
ROOT = PACKAGE / "bundled" if (PACKAGE / "bundled").exists() else PACKAGE.parent
STUDIES = ROOT / "workflow" / "studies"
PROFILES = ROOT / "workflow" / "profiles"
NOTEBOOKS = ROOT / "notebooks"
COMMITTED_RUNS = ROOT / "results" / "measured" / "runs.csv"


def python_path() -> str:
    """PYTHONPATH for a child process that must import this very package.

    Never site-packages, which would also reach the pip that builds a conda environment.
    """
    home = str(Path(__file__).absolute().parent.parent)  # not through a link: see `deployment`
    is_installed = home in (*site.getsitepackages(), site.getusersitepackages())
    return os.pathsep.join(
        filter(None, ["" if is_installed else home, os.environ.get("PYTHONPATH")])
    )
