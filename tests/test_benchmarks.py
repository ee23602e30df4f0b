"""That the benchmarks still run. What they measure is no business of a test."""

import os

import torch

from benchmarks.growth import measure
from goodie.data.generated import generate


def test_a_trial_is_measured_in_a_process_of_its_own(monkeypatch):
    monkeypatch.setattr(os, "environ", os.environ.copy())  # it sets the allocator's variables
    epoch, whole, idle, peak = measure(torch.device("cpu"), generate(), "synthetic", "fp", 0.5, 6)
    assert 0 < epoch < whole
    assert 0 < idle <= peak
