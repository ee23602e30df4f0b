"""A small study on a real one-node Slurm."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from goodie.data.generated import generate
from goodie.records.store import Store
from goodie.spec.metrics import MEASURES
from goodie.study.study import load_study
from tests.helpers import COMMAND, environment, goodie, metrics, runner, shell

ISOLATED = ["unshare", "--net", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc"]
STUDY = """
datasets: [synthetic]
methods: [fp, goodie, {name: own, file: own.py}]
missing_rates: [0, 0.5, 0.9]
seeds: 0,2
settings: {max_epochs: 30}
experiments: [{}, {methods: [node2vec-feat], missing_rates: [0.5], seeds: 0}]
figures: []
tables: []
"""


def test_a_python_that_jobs_cant_start_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: name)
    monkeypatch.setattr(sys, "executable", "/home/my lab/goodie/.venv/bin/python")
    result = goodie("reproduce", "--profile", "slurm", "--out", tmp_path / "out")
    assert (result.exit_code, "no spaces" in result.output) == (2, True)
    assert not (tmp_path / "out").exists()


@pytest.mark.skipif(" " in sys.executable, reason="Slurm jobs can't start a path with a space")
def test_a_study_through_the_slurm_profile(tmp_path):
    if absent := [
        name
        for name in ("slurmctld", "slurmd", "munged", "ip", "unshare")
        if not shutil.which(name)
    ]:
        pytest.skip(f"Slurm can't be started without {', '.join(absent)}")
    if subprocess.run([*ISOLATED, "true"], capture_output=True).returncode:
        pytest.skip("Slurm can't be started without the right to make namespaces")
    (tmp_path / "own.py").write_text(
        "def fit(problem, settings):\n    return problem.x.nan_to_num()[:, :4]\n"
    )
    (study := tmp_path / "mine.yaml").write_text(STUDY)
    local = [runner(generate()).run(trial)[0] for trial in load_study(study).trials]
    for record in (record for record in local if record["missing_rate"] == 0):
        Store(tmp_path / "my out").put(record)
    command = [*COMMAND, "reproduce", study, "--out", tmp_path / "my out", "--profile", "slurm"]
    command += ["--account", "lab", "--partition", "cards", "--cpu-partition", "cores"]
    command += ["--device", "auto", "--gres", "gpu:1"]
    # This Slurm has no accounting database to ask.
    command += [
        "--",
        "--slurm-status-command",
        "squeue",
        "--slurm-init-seconds-before-status-checks",
        "2",
    ]
    command += ["--seconds-between-status-checks", "2"]
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        script = ["sh", Path(__file__).with_name("slurm.sh"), folder]
        done = subprocess.run(
            [*ISOLATED, *script, *command],
            env=environment(),
            capture_output=True,
            text=True,
            timeout=240,
        )
        if done.returncode == 77:
            pytest.skip(f"Slurm did not start: {done.stderr}")
        logs = tmp_path / "my out" / "mine" / "logs"
        assert done.returncode == 0, done.stderr + (logs / "snakemake.log").read_text()
        jobs = Path(folder, "jobs.log").read_text().splitlines()

        submitted = re.findall(
            r"SLURM jobid (\d+) .*?/rule_([a-z]+)/", (logs / "snakemake.log").read_text()
        )

    # Preparing, drawing and the cell that the store has are not submitted.
    went = {job["JobId"]: job for job in (dict(re.findall(r"(\w+)=(\S*)", line)) for line in jobs)}
    assert {job["Account"] for job in went.values()} == {"lab"}
    assert sorted((rule, went[number]["Partition"]) for number, rule in submitted) == [
        ("embed", "cores"),
        ("probe", "cards"),
        *[("train", "cards")] * 2,
    ]
    assert "gres=gpu:1" in (logs / "snakemake.log").read_text()
    printed = "".join(map(Path.read_text, logs.rglob("*.all.log")))
    cards = re.findall(r"CUDA_VISIBLE_DEVICES=(.*)", printed)
    assert cards == ["1", "1"]
    expected = {record["key"]: [record[name] for name in (*MEASURES, "epochs")] for record in local}
    assert metrics(logs.parent / "runs.csv") == expected


REFUSES = """#!/bin/sh
[ "$1" = --version ] && echo slurm 22.05.8 && exit
echo "$@" >> "$0.calls"
echo "sbatch: error: Batch job submission failed: Requested node configuration is not available" >&2
exit 1
"""


@pytest.mark.skipif(" " in sys.executable, reason="Slurm jobs can't start a path with a space")
@pytest.mark.parametrize(
    ("flags", "asked"), [([], "--gpus=1"), (["--gres", "gpu:a100:1"], "--gres=gpu:a100:1")]
)
def test_what_a_job_asks_for_and_a_refusal_in_slurms_words(flags, asked, tmp_path):
    """Every program of Slurm is a stand-in."""
    (programs := tmp_path / "bin").mkdir()
    for name in ("sbatch", "sacct", "squeue", "sacctmgr", "sshare", "sinfo", "scontrol", "scancel"):
        (programs / name).write_text(REFUSES if name == "sbatch" else "#!/bin/sh\necho lab\n")
        (programs / name).chmod(0o755)
    (tmp_path / "mine.yaml").write_text("datasets: synthetic\nmethods: lp\nseeds: 0")
    words = ["mine.yaml", "--profile", "slurm", "--account", "lab", "--partition", "1.10", *flags]
    words += ["--", "runs.csv", "--slurm-init-seconds-before-status-checks", "1"]
    path = f"{programs}:{os.environ['PATH']}"
    printed = shell("reproduce", *words, status=2, cwd=tmp_path, PATH=path)
    assert printed.count("Slurm refused a job: sbatch: error: Batch job submission failed") == 1
    assert "never started" not in printed

    call = (programs / "sbatch.calls").read_text().partition("--wrap")[0]
    assert re.findall(r"--g(?:res|pus)\S+", call) == [asked]
    assert "-p 1.10" in call
    # torch with CUDA, and two Snakemake processes
    assert int(re.search(r"--mem (\d+)", call)[1]) >= 2500 + 2 * 150
