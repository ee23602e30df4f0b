"""How jobs share CUDA cards. A stand-in for nvidia-smi knows a card of 8 GB and one of 80."""

import math
import os
import threading
from contextlib import ExitStack, nullcontext

import pytest
import torch

from goodie.data.datasets import DATASETS
from goodie.errors import is_out_of_memory
from goodie.study import steps
from goodie.study.cards import claim_card, seats_needed
from goodie.study.memory import card_megabytes
from goodie.study.runner import Runner
from goodie.training.device import pick_device
from tests.helpers import plan, trial

NVIDIA_SMI = """#!/bin/sh
case $1 in --id=small) echo 8192 ;; --id=large) echo 81559 ;; *) exit 6 ;; esac
"""


@pytest.fixture(autouse=True)
def cards(tmp_path, monkeypatch):
    (tmp_path / "nvidia-smi").write_text(NVIDIA_SMI)
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "small,large")


def test_a_job_takes_seats_by_its_share_of_the_cards_memory():
    light = card_megabytes(trial("fp", dataset=DATASETS["cora"]))
    heavy = card_megabytes(trial("gcnmf", dataset=DATASETS["coauthor-physics"]))
    for card, expected in {"small": [1, 3, 3], "large": [1, 1, 3], "unknown": [1, 1, 3]}.items():
        assert [seats_needed(card, 3, size) for size in (light, heavy, math.inf)] == expected


def test_jobs_spread_over_the_cards(tmp_path):
    with ExitStack() as held:
        taken = [held.enter_context(claim_card(tmp_path, {"2": 1, "5": 1}, 2)) for _ in range(3)]
    assert taken == ["2", "5", "2"]
    with claim_card(tmp_path, {"2": 2}, 2), claim_card(tmp_path, {"2": 1, "5": 2}, 2) as card:
        assert card == "5"


def test_a_large_job_waits_for_room_and_no_later_one_overtakes_it(tmp_path):
    order = []

    def job(seats):
        with claim_card(tmp_path, {"0": seats}, 3):
            order.append(seats)

    jobs = [threading.Thread(target=job, args=[seats]) for seats in (3, 1)]
    with claim_card(tmp_path, {"0": 1}, 3):
        for one in jobs:
            one.start()
            one.join(0.5)
        assert order == []
    for one in jobs:
        one.join()
    assert order == [3, 1]


@pytest.mark.parametrize(
    "error",
    [
        RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
        RuntimeError("cusolver error: CUSOLVER_STATUS_ALLOC_FAILED"),
        torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB"),
        torch.AcceleratorError("CUDA error: out of memory"),
        RuntimeError("DefaultCPUAllocator: can't allocate memory"),
    ],
    ids=lambda error: str(error)[:30],
)
def test_a_job_that_lacks_memory_is_retried_with_a_card_to_itself(error, tmp_path, monkeypatch):
    def starve(*_):
        raise error

    (study := tmp_path / "mine.yaml").write_text("datasets: synthetic\nmethods: lp\nseeds: 0")
    planned, claims = plan(study, tmp_path, device="auto", jobs_per_card=3), []
    monkeypatch.setattr(steps, "claim_card", lambda _, n, __: claims.append(n) or nullcontext("x"))
    monkeypatch.setattr(Runner, "run", starve)
    steps.prepare(planned.request, "synthetic")
    for attempt in "12":
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "small,large")
        with pytest.raises(MemoryError):
            steps.train(planned.request, *planned.blocks[0], attempt)
    assert claims == [{"small": 1, "large": 1}, {"small": 3, "large": 3}]
    assert not is_out_of_memory(RuntimeError("CUDA error: CUBLAS_STATUS_NOT_SUPPORTED"))


def test_a_full_card_is_not_a_wrong_build(monkeypatch):
    def fail(*_, **__):
        raise torch.AcceleratorError("CUDA error: out of memory")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch, "ones", fail)
    with pytest.raises(MemoryError):
        pick_device("cuda")
