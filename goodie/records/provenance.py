"""Which commit, libraries and hardware made a record."""

import platform
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

from goodie.paths import PACKAGE


@cache
def commit() -> str:
    """The checkout's commit, or "" for an installed package."""
    command = ["git", f"--git-dir={PACKAGE.parent / '.git'}", "rev-parse", "--short=10", "HEAD"]
    found = shutil.which("git") and subprocess.run(command, capture_output=True, text=True).stdout
    return (found or "").strip()


@cache
def versions() -> str:
    libraries = (f"{name} {version(name)}" for name in ("torch", "numpy", "scipy", "scikit-learn"))
    return "; ".join([f"python {platform.python_version()}", *libraries])


@cache
def processor() -> str:
    """With its family and model, which decide the kernels and so the rounding."""
    with suppress(OSError, KeyError):  # not every system has them
        if sys.platform == "darwin":
            query = ["/usr/sbin/sysctl", "-n", "machdep.cpu.brand_string"]
            return subprocess.run(query, capture_output=True, text=True).stdout.strip()
        text = Path("/proc/cpuinfo").read_text()
        found = dict(re.findall(r"^(model name|cpu family|model)\s*: (.*)$", text, re.MULTILINE))
        return f"{found['model name']} ({found['cpu family']}/{found['model']})"
    return platform.processor() or platform.machine()
