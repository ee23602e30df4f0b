"""`./reproduce --container`: build the image if needed and run the study in it.

It needs no `.venv`. Folders are mounted under their own paths, so printed paths hold outside.
"""

import argparse
import csv
import hashlib
import io
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def fail(message):
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(2)


def find_engine():
    """The first that answers, and what it says of itself."""
    installed = [name for name in ("docker", "podman") if shutil.which(name)]
    for name in installed:
        answer = subprocess.run([name, "info"], capture_output=True, text=True, check=False)
        if answer.returncode == 0:
            return name, answer.stdout
    state = f"`{installed[0]} info` fails: start its engine" if installed else "Neither was found"
    return fail(f"--container needs Docker or Podman. {state}. Install one, or drop --container.")


def build_arguments():
    """The Dockerfile's arguments that are set here. The default base has no file of the user's."""
    names = re.findall(r"^ARG (\w+)", (ROOT / "Dockerfile").read_text(), re.MULTILINE)
    if "BASE_IMAGE" not in os.environ:
        names.remove("PIP_CERT")
    return {name: os.environ[name] for name in names if name in os.environ}


def image_name():
    """It changes with any file or argument that goes into the image."""
    allowed = [line[1:] for line in (ROOT / ".dockerignore").read_text().split() if line[0] == "!"]
    hashed = hashlib.sha256(repr(build_arguments()).encode())
    for top in (ROOT / name for name in ["Dockerfile", *allowed]):
        for file in sorted([top, *top.rglob("*")]):
            if file.is_file() and "__pycache__" not in file.parts:
                hashed.update(file.read_bytes())
    return f"goodie:{hashed.hexdigest()[:12]}"


def mount(folder, writable):
    """A line of CSV, quoted only where it must be: Podman before 4.1 can't read the quotes."""
    fields = ["type=bind", f"source={folder}", f"target={folder}"]
    csv.writer(line := io.StringIO()).writerow(fields if writable else [*fields, "readonly"])
    return ["--mount", line.getvalue().removesuffix("\r\n")]


def profile_device(name):
    """From the profile's files, without a YAML parser: the host may have none."""
    folder = Path(name) if Path(name).is_absolute() else ROOT / "workflow/profiles" / name.lower()
    text = "\n".join(file.read_text() for file in sorted(folder.glob("*.yaml")))
    found = re.search(r"""^[^#\n]*\bdevice\s*[:=]\s*["']?(\w+)""", text, re.MULTILINE)
    return found[1].lower() if found else "cpu"


def main(arguments):
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--data", default=os.environ.get("GOODIE_DATA"))
    parser.add_argument("--out", default="results")
    parser.add_argument("--profile", default="local")
    parser.add_argument("--device", default="")
    parser.add_argument("--reuse")
    end = arguments.index("--") if "--" in arguments else len(arguments)
    given, rest = parser.parse_known_args(
        [word for word in arguments[:end] if word != "--container"]
    )
    if given.profile.lower() == "slurm":
        fail("--container runs on one machine. For Slurm, see Apptainer in docs/running.md.")
    if given.data and not Path(given.data).is_dir():
        fail(f"The data folder {given.data} is missing.")
    engine, info = find_engine()

    image = image_name()
    if subprocess.run([engine, "image", "inspect", image], capture_output=True).returncode:
        lent = [word for name in build_arguments() for word in ("--build-arg", name)]
        if subprocess.run([engine, "build", "--tag", image, *lent, str(ROOT)]).returncode:
            fail("The image could not be built, as shown above.")

    out = Path(given.out).resolve()
    cache = Path(os.environ.get("GOODIE_CACHE") or Path.home() / ".cache" / "goodie").resolve()
    folders = {}
    for place, word in enumerate(rest):
        if word.lower().endswith((".yaml", ".yml")) and Path(word).is_file():
            rest[place] = str(Path(word).resolve())
            folders[Path(rest[place]).parent] = False
    if Path(given.profile, "config.yaml").is_file():
        given.profile = str(Path(given.profile).resolve())
        folders[Path(given.profile)] = False
    rest += ["--out", str(out), "--profile", given.profile]
    rest += ["--device", given.device] * bool(given.device)
    if given.data:
        folders[Path(given.data).resolve()] = False
        rest += ["--data", str(Path(given.data).resolve())]
    if given.reuse:  # the image doesn't hold the committed records
        reused = (
            ROOT / "results/measured/runs.csv" if given.reuse == "measured" else Path(given.reuse)
        )
        if not (reused := reused.resolve()).exists():
            fail(f"--reuse {reused} is missing.")
        folders[reused if reused.is_dir() else reused.parent] = False
        rest += ["--reuse", str(reused)]
    for folder in (out, cache):
        folder.mkdir(parents=True, exist_ok=True)  # else the engine would make it, as root
        folders[folder] = True

    flags = ["--rm", "--init", "--env", f"GOODIE_CACHE={cache}", *["--tty"] * sys.stdout.isatty()]
    flags += [flag for folder, writable in folders.items() for flag in mount(folder, writable)]
    # SELinux would deny the mounts. Relabelling them instead would change the user's own folders.
    flags += ["--security-opt", "label=disable"]
    # Under rootless Docker, the container's root is the calling user.
    is_mapped = engine == "docker" and "rootless" in info
    flags += ["--user", "0:0" if is_mapped else f"{os.getuid()}:{os.getgid()}"]
    flags += ["--userns=keep-id"] * (engine == "podman" and os.getuid() != 0)
    device = given.device.lower() or profile_device(given.profile)
    if device == "cuda" or (device == "auto" and shutil.which("nvidia-smi")):
        flags += ["--gpus", "all"] if engine == "docker" else ["--device", "nvidia.com/gpu=all"]
        flags += ["--env", "CUDA_VISIBLE_DEVICES"] * ("CUDA_VISIBLE_DEVICES" in os.environ)
    os.execvp(engine, [engine, "run", *flags, image, "reproduce", *rest, *arguments[end:]])


if __name__ == "__main__":
    main(sys.argv[1:])
