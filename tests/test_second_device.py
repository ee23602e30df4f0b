"""Every method on a pretend accelerator, so that a tensor left on the CPU fails without a card."""

import pytest
import torch
from torch.testing import assert_close

from goodie.methods import gcn
from goodie.ops.dropout import noise
from tests.helpers import runner, trial
from tests.second_device import MixedDevicesError, second_device
from tests.test_trials import EVERY

pytestmark = pytest.mark.usefixtures("float64")
SHORT = {"max_epochs": 2}


def agree(one):
    expected = runner().run(one)[1].scores
    with second_device() as device:
        scores = runner(device=device).run(one)[1].scores
        assert scores.device == device or one.method.embedding  # scikit-learn's stay on the CPU
        assert_close(scores.cpu(), expected, atol=1e-5, rtol=1e-5)


@pytest.mark.parametrize(("method", "task"), EVERY)
@pytest.mark.parametrize(("mask", "rate"), [("uniform", 0.5), ("uniform", 1), ("structural", 0.95)])
def test_methods(method, task, mask, rate):
    agree(trial(method, mask, rate, task, **SHORT))


@pytest.mark.parametrize(
    "variant",
    [{"fusion": name} for name in ("random", "concat")]
    + [{"contrast": name} for name in ("supcon", "weak", "strong", "scaled")],
    ids=str,
)
def test_variants(variant):
    agree(trial("goodie", **SHORT, **variant))


def test_a_planted_mix_is_caught(monkeypatch):
    monkeypatch.setattr(gcn, "dropout", lambda x, rate: x * noise(torch.empty(x.shape), rate))
    with pytest.raises(MixedDevicesError, match="mul"):
        agree(trial("gcn", **SHORT))
