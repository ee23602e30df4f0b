"""Where the package's own files are, in a checkout and in an installed wheel."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
PUBLISHED = PACKAGE / "published"
ROOT = PACKAGE / "bundled" if (PACKAGE / "bundled").exists() else PACKAGE.parent
STUDIES = ROOT / "workflow" / "studies"
PROFILES = ROOT / "workflow" / "profiles"
NOTEBOOKS = ROOT / "notebooks"
