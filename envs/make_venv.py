"""Make `.venv` from the files of pins named as arguments, unless it already matches them."""

import fcntl
import hashlib
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
INSTALL = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-compile"]


def ensure(name, content, command):
    """A step's stamp is written last, so a step that was cut off is done again."""
    stamp, wanted = VENV / f".stamp-{name}", hashlib.sha256(content).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Setting up .venv: {name}", file=sys.stderr, flush=True)
    if subprocess.run(command, stdout=sys.stderr, check=False).returncode:
        print(f"Error: setting up {name} failed, as shown above. Then run again.", file=sys.stderr)
        sys.exit(2)
    stamp.write_text(wanted)


def main(files):
    made_for, origin = VENV / ".made-for", f"{ROOT} {sys.version_info[:2]}"
    if made_for.exists() and (made_for.read_text() != origin or not PYTHON.exists()):
        shutil.rmtree(VENV)  # its scripts name another folder or another Python
    ensure("python", b"", [sys.executable, "-m", "venv", VENV])
    made_for.write_text(origin)
    for name in files:
        pins = ROOT / "envs" / name
        ensure(name, pins.read_bytes(), [*INSTALL, "--requirement", pins])
    project = (ROOT / "pyproject.toml").read_bytes()
    ensure("goodie", project, [*INSTALL, "--no-deps", "--editable", ROOT])


if __name__ == "__main__":
    with Path(__file__).open() as lock:  # two commands may start at once
        fcntl.flock(lock, fcntl.LOCK_EX)
        main(sys.argv[1:])
