"""Write the pins and the conda environment from what is installed in the running Python.

To upgrade: `.venv/bin/pip install --upgrade NAME`, then `.venv/bin/python envs/pin.py`.
"""

import tomllib
from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ENVS = Path(__file__).resolve().parent
HEADER = "# Written by envs/pin.py.\n"
CUDA = ("nvidia-", "cuda-", "triton")  # torch pins these itself, on the platforms that have them


def pins(requirements):
    found, waiting, seen = {}, list(map(Requirement, requirements)), set()
    while waiting:
        wanted = waiting.pop()
        name = canonicalize_name(wanted.name)
        if (name, *sorted(wanted.extras)) in seen or name.startswith(CUDA):
            continue
        seen.add((name, *sorted(wanted.extras)))
        found[name] = distribution(name).version.split("+")[0]
        for needed in map(Requirement, distribution(name).requires or []):
            extras = ["", *wanted.extras]
            if not needed.marker or any(needed.marker.evaluate({"extra": e}) for e in extras):
                waiting.append(needed)
    return [f"{name}=={version}" for name, version in sorted(found.items())]


if __name__ == "__main__":
    project = tomllib.loads((ENVS.parent / "pyproject.toml").read_text())["project"]
    runtime = pins(project["dependencies"])
    tools = [pin for pin in pins(project["optional-dependencies"]["dev"]) if pin not in runtime]
    # No `nodefaults`: conda 26.7 fetches it as a channel, and fails on a mirror that lacks it.
    conda = ["name: goodie", "channels: [conda-forge]", "dependencies:"]
    conda += ["  - python=3.11", "  - pip", "  - pip:", *(f"      - {pin}" for pin in runtime)]
    files = {"requirements.txt": runtime, "requirements-dev.txt": tools, "environment.yaml": conda}
    for name, lines in files.items():
        (ENVS / name).write_text(HEADER + "\n".join(lines) + "\n")
