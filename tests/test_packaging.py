"""The pins, the set-up scripts and the container's command line."""

import hashlib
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

from goodie import torch_build
from goodie.cli.reproduce import reproduce
from goodie.errors import UserError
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
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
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

    def run(*arguments, python=sys.executable, more=(), **scripts):
        for name, script in scripts.items():
            (programs / name).write_text(f"#!/bin/sh\n{script}\n")
            (programs / name).chmod(0o755)
        variables = {"PATH": str(programs), "HOME": str(tmp_path), "PYTHON": python, **dict(more)}
        command = [ROOT / "reproduce", *arguments]
        return subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)

    return run


def test_an_old_python_is_named(launch):
    done = launch(python="old", old='[ "$1" = -V ] && echo Python 3.9.2')
    assert done.returncode == 2
    assert "needs Python 3.11 to 3.13, and old is Python 3.9.2" in done.stderr


def test_windows_is_sent_to_wsl(launch, monkeypatch):
    done = launch(more={"OS": "Windows_NT"})
    assert (done.returncode, "WSL" in done.stderr) == (2, True)
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(UserError, match="WSL"):
        reproduce.main([], standalone_mode=False)


@pytest.mark.parametrize("build", ["", "cpu"])
def test_macos_has_one_build_of_torch(build, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    assert torch_build.attempts("torch==2.13.0", build) == [["torch==2.13.0"]]


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_the_github_workflow_is_valid():
    subprocess.run(["actionlint", ROOT / ".github/workflows/check.yml"], check=True)


def test_a_mount_is_quoted_where_it_must_be(launch, tmp_path):
    words = launch("--container", "--out", 'a,"b', docker='printf "%s\\n" "$@"').stdout.splitlines()
    assert f'type=bind,"source={tmp_path}/a,""b","target={tmp_path}/a,""b"' in words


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
    assert f"type=bind,source={data},target={data},readonly" in words
    assert f"type=bind,source={out},target={out}" in words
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


def test_the_container_gets_a_custom_profiles_cards_pips_settings_and_reused_records(
    launch, tmp_path
):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "config.yaml").write_text("# device=cpu\nconfig: [device=cuda]")
    script = '[ "$1" = image ] && exit 1\nprintf "%s\\n" "$@"'
    arguments = ["--container", "--profile", "mine", "--reuse", "measured"]
    pip = {"PIP_CERT": "my.pem", "PIP_EXTRA_INDEX_URL": "mirror"}
    printed, based, plain = (
        launch(*arguments, docker=script, more=more).stdout.replace("\n", " ")
        for more in (pip, pip | {"BASE_IMAGE": "mine"}, {})
    )
    for words in ("--gpus all", "--build-arg PIP_EXTRA_INDEX_URL", "--security-opt label=disable"):
        assert words in printed
    assert "PIP_INDEX_URL" not in printed
    assert ("PIP_CERT" in printed, "PIP_CERT" in based) == (False, True)
    assert len(set(re.findall(r"goodie:\w+", printed + based + plain))) == 3
    assert f"target={ROOT}/results/measured,readonly" in printed


@pytest.mark.parametrize(
    ("programs", "choice", "builds"),
    [
        ({}, "", ["+cpu", "+cpu", ""]),
        ({}, "cpu", ["+cpu", "+cpu"]),
        ({}, "CU126", ["+cu126", "+cu126"]),
        ({"sbatch": ""}, "", [""]),
        ({"nvidia-smi": "echo Failed to initialize NVML"}, "", ["+cpu", "+cpu", ""]),
        ({"nvidia-smi": "echo 9.0, 580.65.06"}, "", [""]),
        ({"nvidia-smi": "echo 9.0, 580.65.06; echo 7.0, 580.65.06"}, "", ["+cu126", "+cu126", ""]),
        ({"nvidia-smi": "echo 8.0, 550.54.15"}, "", ["+cu126", "+cu126", ""]),
        ({"nvidia-smi": "echo 12.0, 575.57.08"}, "", ["+cu129", "+cu129", ""]),
    ],
)
def test_set_up_takes_the_torch_that_suits(programs, choice, builds, tmp_path):
    """pip is a stand-in that notes its arguments and fails, so that every way is tried."""
    for name in ("envs", "goodie"):
        shutil.copytree(ROOT / name, tmp_path / name)
    (bin := tmp_path / ".venv" / "bin").mkdir(parents=True)
    (bin.parent / ".stamp-python").write_text(hashlib.sha256(b"").hexdigest())
    for name, script in (programs | {"python": 'echo "$@" >> asked; exit 1'}).items():
        (bin / name).write_text(f"#!/bin/sh\n{script}\n")
        (bin / name).chmod(0o755)
    command = [sys.executable, "envs/make_venv.py", "requirements.txt"]
    done = subprocess.run(
        command, cwd=tmp_path, env={"PATH": str(bin), "GOODIE_TORCH": choice}, capture_output=True
    )
    assert (done.returncode, b"setting up torch failed" in done.stderr) == (2, True)
    asked = (tmp_path / "asked").read_text()
    assert re.findall(r"torch==[\d.]+(\S*)", asked) == builds
    assert ("--extra-index-url" in asked) == any(builds)
