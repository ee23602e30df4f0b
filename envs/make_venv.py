"""Make `.venv` from the files of pins named as arguments, unless it already matches them."""

import fcntl
import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from goodie import torch_build  # noqa: E402

VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
INSTALL = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-compile"]


def fail(message):
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(2)


def ensure(name, content, *commands):
    """Runs `commands` until one succeeds. The stamp comes last, so a cut-off step is redone."""
    stamp, wanted = VENV / f".stamp-{name}", hashlib.sha256(content).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Setting up .venv: {name}", file=sys.stderr, flush=True)
    for command in commands:
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode == 0:
            stamp.write_text(wanted)
            return
    print(done.stdout + done.stderr, file=sys.stderr)
    fail(f"setting up {name} failed, as shown above. Then run again.")


def install_torch():
    """A choice is remembered, so that a cluster's .venv is the same from every node."""
    remembered = VENV / ".torch-build"
    try:
        build = torch_build.chosen() or (remembered.read_text() if remembered.exists() else "auto")
    except ValueError as error:
        fail(error)
    pin = re.search(r"^torch==.*", (ROOT / "envs" / "requirements.txt").read_text(), re.M)[0]
    if remembered.exists() and remembered.read_text() != build:  # any build satisfies the pin
        subprocess.run([PYTHON, "-m", "pip", "uninstall", "--quiet", "--yes", "torch"], check=False)
        (VENV / ".stamp-torch").unlink(missing_ok=True)
        remembered.unlink()
    pins = ["--constraint", ROOT / "envs" / "requirements.txt"]
    ways = ([*INSTALL, *pins, *way] for way in torch_build.attempts(pin, build))
    ensure("torch", f"{pin} {build}".encode(), *ways)
    if not remembered.exists():
        remembered.write_text(build)


def main(files):
    if sys.platform == "darwin" and platform.machine() != "arm64":
        fail("torch has no build for an Intel Mac, nor for Intel's Python. Use --container.")
    made_for, origin = VENV / ".made-for", f"{ROOT} {sys.version_info[:2]}"
    if made_for.exists() and (made_for.read_text() != origin or not PYTHON.exists()):
        shutil.rmtree(VENV)  # its scripts name another folder or another Python
    ensure("python", b"", [sys.executable, "-m", "venv", VENV])
    made_for.write_text(origin)
    install_torch()
    for name in files:
        pins = ROOT / "envs" / name
        ensure(name, pins.read_bytes(), [*INSTALL, "--requirement", pins])
    project = (ROOT / "pyproject.toml").read_bytes()
    ensure("goodie", project, [*INSTALL, "--no-deps", "--editable", ROOT])


if __name__ == "__main__":
    # Two commands may start at once. NFS locks only a file that is open for writing.
    path = ROOT / ".venv.lock" if os.access(ROOT, os.W_OK) else Path(os.devnull)
    with path.open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        main(sys.argv[1:])
