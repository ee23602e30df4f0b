"""Where jobs run: cards, partitions, and Snakemake's deployments."""

import csv
import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
import torch

from goodie import torch_build
from goodie.errors import UserError
from goodie.paths import PACKAGE, ROOT
from goodie.training.device import pick_device
from goodie.workflow import deployment
from tests.helpers import plan, shell, snakemake

STUDY = """
datasets: synthetic
methods: gcn, node2vec-feat
missing_rates: 0.5
seeds: 0
"""


@pytest.mark.parametrize(
    ("more", "device"),
    [
        ("--config study=mine.yaml", "cuda"),
        ("--config study=mine.yaml device=cpu", "cpu"),
        ("--configfile keys.yaml", "cuda"),
    ],
)
def test_a_profile_keeps_its_device_beside_a_config(more, device, tmp_path):
    (tmp_path / "mine.yaml").write_text(STUDY)
    (tmp_path / "keys.yaml").write_text("study: mine.yaml")
    flags = ["-np", "--profile", ROOT / "workflow/profiles/gpu", *more.split()]
    assert set(re.findall(r'"device": "(\w+)"', snakemake(*flags, cwd=tmp_path))) == {device}


@pytest.fixture(scope="module")
def narrowed(tmp_path_factory):
    """Two jobs, for two rates out of three. The cards are only names, so it trains on the CPU."""
    folder = tmp_path_factory.mktemp("narrowed")
    (folder / "mine.yaml").write_text(
        "datasets: synthetic\nmethods: gcn\nmissing_rates: 0, 0.5, 1\nseeds: 0\n"
        "experiments: [{}, {task: link, missing_rates: 0, settings: {max_epochs: 5}}]"
    )
    flags = ["--rates", "0,1", "--device", "auto", "--", "--cores", "2", "aggregate"]
    shell("reproduce", "mine.yaml", *flags, cwd=folder, CUDA_VISIBLE_DEVICES="92,95")
    return folder


def test_auto_spreads_over_the_cards(narrowed):
    logs = "".join(log.read_text() for log in narrowed.rglob("0.log"))
    assert sorted(re.findall(r"CUDA_VISIBLE_DEVICES=(.*)", logs)) == ["92", "95"]


@pytest.mark.parametrize(
    ("device", "first"), [("cpu", []), ("auto", ["probe"]), ("cpu", ["prepare"])]
)
def test_the_next_run_trains_what_is_left(narrowed, device, first, tmp_path):
    """Snakemake looks for no input of a file that is there, nor past a job that runs again."""
    folder = shutil.copytree(narrowed, tmp_path / "copy")
    if "prepare" in first:
        (folder / "results/mine/graphs/synthetic.npz").write_text("damaged")
    flags = ["-n", "aggregate", "--config", "study=mine.yaml", f"device={device}"]
    jobs = re.findall(r"^(?:local)?rule (\w+):", snakemake(*flags, cwd=folder), re.MULTILINE)
    assert jobs == [*first, "train", "aggregate"]


def test_cards_that_torch_cant_use_stop_the_run_before_any_job(tmp_path):
    """No machine has a card of this number."""
    (tmp_path / "mine.yaml").write_text(STUDY)
    flags = ["mine.yaml", "--profile", "gpu"]
    printed = shell("reproduce", *flags, status=2, cwd=tmp_path, CUDA_VISIBLE_DEVICES="92")
    assert printed.count("Error:") == printed.count("finds 0 CUDA cards") == 1
    assert not list(tmp_path.rglob("*.all.log"))


def test_a_run_that_fails_before_any_job_shows_snakemakes_reason(tmp_path):
    (tmp_path / "mine.yaml").write_text(STUDY)
    printed = shell("reproduce", "mine.yaml", "--", "--no-such-flag", status=1, cwd=tmp_path)
    assert "unrecognized arguments: --no-such-flag" in printed
    assert "never started" not in printed


@pytest.mark.parametrize(
    ("cuda", "card", "advice"),
    [
        ("13.0", (7.0, 580), "GOODIE_TORCH=cu126 .*==[0-9.]+\\+cu126 --extra-index-url https"),
        ("12.6", (12.0, 580), "GOODIE_TORCH=pypi .*--force-reinstall torch==[0-9.]+`"),
        ("13.0", (9.0, 580), "no kernel image.$"),  # the build is the right one
    ],
)
def test_a_card_that_fails_names_the_build_to_install(cuda, card, advice, monkeypatch):
    def fail(*_, **__):
        raise torch.AcceleratorError("CUDA error: no kernel image\nand more")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.version, "cuda", cuda)
    monkeypatch.setattr(torch, "ones", fail)
    monkeypatch.setattr(torch_build, "cards", lambda: [card])
    with pytest.raises(UserError, match=advice):
        pick_device("cuda")


@pytest.mark.parametrize(
    ("device", "embeds_in"), [("cuda", []), ("cpu", ["big"])], ids=["cuda", "cpu"]
)
def test_only_walks_wait_for_embeddings_which_take_no_cards_partition(device, embeds_in, tmp_path):
    (tmp_path / "mine.yaml").write_text(STUDY)
    config = ["--config", "study=mine.yaml", f"device={device}", "partition=big"]
    printed = snakemake("-n", *config, cwd=tmp_path)
    jobs = re.findall(r"rule (\w+):\n((?: .*\n)+)", printed)
    (embed,) = (text for rule, text in jobs if rule == "embed")
    assert re.findall(r"slurm_partition=(\w+)", embed) == embeds_in
    trains = [text for rule, text in jobs if rule == "train"]
    assert sorted(("node+walks" in text, "embeddings/" in text) for text in trains) == [
        (False, False),
        (True, True),
    ]
    assert all("slurm_partition=big" in text for text in trains)


APPTAINER = f"""#!{sys.executable}
import json, os, sys
if sys.argv[1] == "--version":
    sys.exit(print("apptainer version 1.4.0"))
with open(sys.argv[0] + ".calls", "a") as file:
    print(json.dumps(sys.argv[1:]), file=file)
os.environ["PATH"] = os.path.dirname(sys.executable) + ":" + os.environ["PATH"]
os.environ["HOME"] = sys.argv[sys.argv.index("--home") + 1]
os.execvp(sys.argv[-3], sys.argv[-3:])
"""


@pytest.mark.skipif(" " in sys.executable, reason="a script's first line can't have a space")
def test_apptainer_gets_the_cards_and_every_folder_that_a_job_reads(tmp_path):
    """Snakemake builds the command line. A stand-in notes it, and runs the job on the host."""
    (program := tmp_path / "apptainer").write_text(APPTAINER)
    program.chmod(0o755)
    mine = shutil.copytree(ROOT / "examples", tmp_path / "mine: it's here, too")
    (tmp_path / "studies").mkdir()
    text = (mine / "study.yaml").read_text()
    text = re.sub(r"[\w/-]+\.(py|csv)", lambda found: f'"{mine / found[0]}"', text)
    (study := tmp_path / "studies" / "study.yaml").write_text(text)
    flags = ["--out", tmp_path / "out", "--seeds", "0", "--rates", "0.9", "--device", "auto"]
    flags += ["--methods", "smoothed,fp"]  # ours is imported through a link
    flags += ["--", "runs.csv", "--sdm", "apptainer", "--apptainer-args=--cleanenv"]
    flags += ["--config", f"container={tmp_path / 'goodie.sif'}"]
    variables = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "GOODIE_DATA": ""}
    shell("reproduce", study, *flags, GOODIE_CACHE=str(tmp_path / "cache"), **variables)

    calls = list(map(json.loads, program.with_suffix(".calls").read_text().splitlines()))
    words = next(words for words in calls if " train " in words[-1])
    lines = (word for word in words if word.startswith("type=bind,"))
    mounts = [dict(field.split("=") for field in fields) for fields in csv.reader(lines)]
    assert all(mount["source"] == mount["destination"] for mount in mounts)
    folders = {Path(mount["source"]) for mount in mounts}
    assert folders == {ROOT, mine, study.parent, tmp_path / "out", tmp_path / "cache"}
    assert all(folder.is_dir() for folder in folders)
    assert {"--nv", "--cleanenv"} <= set(words)
    assert f"GOODIE_CACHE={tmp_path / 'cache'}" in words[-1]
    # Of the host's Python packages, a deployed job sees goodie alone.
    path = Path(re.search(r"PYTHONPATH=(\S+)", words[-1])[1])
    assert [entry.resolve() for entry in path.iterdir()] == [PACKAGE]


def test_a_deployed_run_refuses_a_folder_that_python_would_split(tmp_path):
    with pytest.raises(UserError, match="colon"):
        deployment.lay_out(plan("demo", tmp_path / "a:b"))
