"""The pins, the set-up scripts and the container's command line."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from goodie.paths import NOTEBOOKS, ROOT


def pins(name):
    return (ROOT / "envs" / name).read_text().splitlines()[1:]


def test_the_pins_the_environment_and_the_image_agree():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    runtime = pins("requirements.txt")
    for wanted, pinned in (
        (project["dependencies"], runtime),
        (project["optional-dependencies"]["dev"], runtime + pins("requirements-dev.txt")),
    ):
        versions = dict(pin.split("==") for pin in pinned)
        for requirement in map(Requirement, wanted):
            assert versions[canonicalize_name(requirement.name)] in requirement.specifier
    python, _, through_pip = yaml.safe_load((ROOT / "envs" / "environment.yaml").read_bytes())[
        "dependencies"
    ]
    assert through_pip == {"pip": runtime}
    assert f"BASE_IMAGE={python.replace('=', ':')}-" in (ROOT / "Dockerfile").read_text()


def test_the_files_that_reach_the_image_are_enough_to_build_the_package(tmp_path):
    for name in re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE):
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, tmp_path / name)
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd=tmp_path, check=True
    )
    (wheel,) = tmp_path.glob("dist/*.whl")
    needed = {"goodie/checked.json", "goodie/bundled/workflow/profiles/default/config.yaml"}
    assert needed <= set(zipfile.ZipFile(wheel).namelist())
    for source in re.findall(r"^COPY (\S+)", (ROOT / "Dockerfile").read_text(), re.MULTILINE):
        assert (tmp_path / source).exists()


def test_notebooks_are_stripped():
    for file in NOTEBOOKS.glob("*.ipynb"):
        assert not any(cell.get("outputs") for cell in json.loads(file.read_bytes())["cells"]), file


@pytest.fixture
def launch(tmp_path):
    """Runs ./reproduce with only the given stand-in programs on the PATH, and so no real engine."""
    (programs := tmp_path / "bin").mkdir()
    (programs / "dirname").symlink_to(shutil.which("dirname"))

    def run(*arguments, python=sys.executable, **scripts):
        for name, script in scripts.items():
            (programs / name).write_text(f"#!/bin/sh\n{script}\n")
            (programs / name).chmod(0o755)
        variables = {"PATH": str(programs), "HOME": str(tmp_path), "PYTHON": python}
        command = [ROOT / "reproduce", *arguments]
        return subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)

    return run


def test_an_old_python_is_named(launch):
    done = launch(python="old", old='[ "$1" = -V ] && echo Python 3.9.2')
    assert done.returncode == 2
    assert "needs Python 3.11 to 3.13, and old is Python 3.9.2" in done.stderr


def test_no_engine(launch):
    for scripts, words in (
        ({}, "Neither was found"),
        ({"docker": "exit 1"}, "`docker info` fails"),
    ):
        done = launch("--container", **scripts)
        assert done.returncode == 2
        assert "Docker or Podman" in done.stderr
        assert words in done.stderr


@pytest.mark.parametrize(("engine", "gpus"), [("docker", "all"), ("podman", "nvidia.com/gpu=all")])
@pytest.mark.parametrize("built", [False, True])
def test_the_container_gets_data_results_and_cards(launch, engine, gpus, built, tmp_path):
    (tmp_path / "my data").mkdir()
    script = f'[ "$1" = image ] && exit {int(not built)}\nprintf "%s\\n" "$@"'
    arguments = [
        "paper",
        "--container",
        "--data",
        "my data",
        "--profile",
        "gpu",
        "--",
        "--cores",
        "3",
    ]
    words = launch(*arguments, **{engine: script}).stdout.splitlines()
    assert ("build" in words) != built
    data, out = tmp_path / "my data", tmp_path / "results"
    assert f'type=bind,"source={data}","target={data}",readonly' in words
    assert f'type=bind,"source={out}","target={out}"' in words
    assert {gpus, f"{os.getuid()}:{os.getgid()}"} <= set(words)
    inside = [
        "paper",
        "--out",
        str(out),
        "--profile",
        "gpu",
        "--data",
        str(data),
        "--",
        "--cores",
        "3",
    ]
    assert words[words.index("reproduce") + 1 :] == inside
