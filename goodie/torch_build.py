"""Which build of torch suits this machine, and the ways to install it.

Set-up imports this before anything is installed, so it needs only the standard library.
"""

import os
import re
import shutil
import subprocess
import sys

INDEX = "https://download.pytorch.org/whl"
PYPI = "pypi"  # whichever build pip's own indexes have: on PyPI, the one for CUDA 13.0


def cards() -> list[tuple[float, int]]:
    """The compute capability and the driver's major version of each CUDA card."""
    if not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", "--query-gpu=compute_cap,driver_version", "--format=csv,noheader"]
    answer = subprocess.run(query, capture_output=True, text=True, check=False).stdout
    return [(float(cap), int(driver)) for cap, driver in re.findall(r"(\d+\.\d+), (\d+)", answer)]


def named(cuda: str | None) -> str:
    """The build that has this `torch.version.cuda`."""
    return {None: "cpu", "13.0": PYPI}.get(cuda) or f"cu{cuda}".replace(".", "")


def suitable() -> str:
    """By the table in torch/cuda/__init__.py. CUDA 13 needs driver 580 and capability 7.5."""
    if not (found := cards()):
        return PYPI if shutil.which("sbatch") else "cpu"  # a login node can't see the cards
    capabilities, driver = [capability for capability, _ in found], found[0][1]
    if min(capabilities) >= 7.5 and driver >= 580:
        return PYPI
    return "cu126" if max(capabilities) < 10 else "cu129"


def chosen() -> str:
    """The user's choice, or "" for none."""
    build = os.environ.get("GOODIE_TORCH", "").strip().lower()
    if build not in ("", "auto", "cpu", PYPI) and not re.fullmatch(r"cu\d{3}", build):
        raise ValueError(
            f"GOODIE_TORCH is '{build}'. Use auto, cpu, pypi or a build such as cu126."
        )
    return build


def attempts(pin: str, build: str) -> list[list[str]]:
    """pip's arguments, to be tried in turn. A mirror of the user's comes before torch's index."""
    wanted = suitable() if build in ("", "auto") else build
    if wanted == PYPI or sys.platform == "darwin":  # macOS has one build, with no suffix
        return [[pin]]
    exact = f"{pin}+{wanted}"
    ways = [[exact], [exact, "--extra-index-url", f"{INDEX}/{wanted}", "--retries", "1"]]
    # PyPI's build also runs on a CPU, so it serves where no other index can be reached.
    return ways if wanted == build else [*ways, [pin]]
