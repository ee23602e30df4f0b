"""The checks of `python -m benchmarks.gpu`, and a rehearsal of that command on the CPU."""

import json
import subprocess
import sys

import pytest
import torch

from benchmarks import agreement, gpu
from goodie.methods.baselines import gcn
from tests.helpers import environment


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA card")
@pytest.mark.parametrize("name", agreement.CHECKS)
def test_a_card_agrees_with_the_cpu(name):
    agreement.CHECKS[name](torch.device("cuda"))


@pytest.mark.parametrize("name", ["gcn node, uniform 0.5", "gcn node, float32", "gcn node, twice"])
def test_a_check_notices_a_result_that_moves(name, monkeypatch):
    agreement.CHECKS[name](agreement.CPU)
    factors = iter(range(1, 100))
    monkeypatch.setattr(gcn, "dropout", lambda x, rate: x + next(factors))
    with pytest.raises(AssertionError, match="not"):
        agreement.CHECKS[name](agreement.CPU)


REHEARSAL = """
import sys
absent = "click gensim matplotlib ogb openpyxl papermill pydantic pytest snakemake yaml"
sys.modules.update(dict.fromkeys(absent.split()))
from benchmarks import gpu
gpu.GRAPHS, gpu.METHODS, gpu.JOBS = ["synthetic"], ["fp"], [1, 2]
gpu.CHECKS = {"passes": gpu.CHECKS["deepwalk node, float32"], "fails": lambda device: 1 / 0}
sys.exit(gpu.main(["--device", "cpu"]))
"""


def test_the_command_reports_a_failure_and_still_times(tmp_path):
    command = [sys.executable, "-c", REHEARSAL]
    done = subprocess.run(command, cwd=tmp_path, env=environment(), capture_output=True, text=True)
    assert (done.returncode, "1 passed, 1 failed" in done.stdout) == (1, True), done.stderr
    results = json.loads((tmp_path / "gpu.json").read_bytes())
    assert list(results["tests"]["failed"]) == ["fails"]
    _, (graph, method, *times, _, _) = gpu.rows(results)
    assert (graph.startswith("synthetic"), method) == (True, "fp")
    assert [time != "not measured" for time in times] == [True, True, True, False, False]
