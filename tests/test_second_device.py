"""Every method on a pretend accelerator, so that a tensor left on the CPU fails without a card."""

import pytest
import torch
from torch.testing import assert_close

from benchmarks.agreement import CHECKS, without_dropout
from goodie.methods.baselines import gcn
from goodie.ops.dropout import noise
from goodie.training.loop import GPU_LOOKS_EVERY, on_epoch
from tests.helpers import EVERY, runner, trial
from tests.second_device import MixedDevicesError, second_device, waits

pytestmark = pytest.mark.usefixtures("float64", "few_trees")
SHORT = {"max_epochs": 2}
VARIANTS = [{"fusion": name} for name in ("random", "concat")]
VARIANTS += [{"contrast": name} for name in ("supcon", "weak", "strong", "scaled")]


@pytest.fixture(autouse=True)
def little_on_the_host(monkeypatch):
    """These never leave the CPU, so more of them would show nothing."""
    monkeypatch.setattr("goodie.methods.quilt.links.method.STEPS", 10)
    monkeypatch.setattr("goodie.methods.baselines.skipgram.WALKS_PER_NODE", 1)


def agree(one):
    one = without_dropout(one)
    expected = runner().run(one)[1].scores
    with second_device() as device:
        scores = runner(device=device).run(one)[1].scores
        assert scores.device == device or one.method.scores == "pairs"
        assert_close(scores.cpu(), expected, atol=1e-5, rtol=1e-5)


@pytest.mark.parametrize(("method", "task"), EVERY)
@pytest.mark.parametrize(("mask", "rate"), [("uniform", 0.5), ("uniform", 1), ("structural", 0.95)])
def test_methods(method, task, mask, rate):
    agree(trial(method, mask, rate, task, **SHORT))


@pytest.mark.parametrize("variant", VARIANTS, ids=str)
def test_variants(variant):
    agree(trial("goodie", **SHORT, **variant))


@pytest.mark.parametrize(
    ("method", "task", "variant"),
    [(*one, {}) for one in EVERY] + [("goodie", "node", one) for one in VARIANTS],
    ids=str,
)
def test_the_host_waits_only_to_look_at_the_stopping_state(method, task, variant):
    counts = []
    token = on_epoch.set(lambda epoch: counts.append(len(waits)))
    with second_device() as device:
        runner(device=device).run(trial(method, rate=0.98, task=task, max_epochs=12, **variant))
    on_epoch.reset(token)
    assert bool(counts) == ("max_epochs" in trial(method, task=task).settings)
    assert not counts or counts[11] - counts[1] == 10 // GPU_LOOKS_EVERY, waits[counts[1] :]


def test_long_rows_are_multiplied_in_pieces():
    with second_device() as device:
        CHECKS["a product with hubs"](device)


@pytest.mark.parametrize(
    "name", ["predict from text, dates and direction", "predict, many classes", "predict a number"]
)
def test_a_users_tables(name, monkeypatch):
    monkeypatch.setattr("goodie.api.frames.pick_device", torch.device)
    with second_device() as device:
        CHECKS[name](device)


def test_a_planted_mix_is_caught(monkeypatch):
    monkeypatch.setattr(gcn, "dropout", lambda x, rate: x * noise(torch.empty(x.shape), rate))
    with pytest.raises(MixedDevicesError, match="mul"):
        agree(trial("gcn", **SHORT))
