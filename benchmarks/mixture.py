"""GCNMF with and without its saving on wide data."""

import statistics
import time
from unittest.mock import patch

from benchmarks.epochs import short_trial, tuned_epochs
from goodie.data.datasets import DATASETS
from goodie.methods.baselines import gcnmf
from goodie.ops import mixture as sums
from goodie.ops.constant import SPARSE_BELOW
from goodie.study.runner import Runner

CASES = {"coauthor-cs": (0.5, 0.9), "coauthor-physics": (0.5,)}
TYPICAL_EPOCHS = 230


def mixture(data, device):
    """GCNMF under the uniform mask, with every component and with the responsible ones."""
    yield "Dataset", "Missing rate", "Mixture, s", "Epoch, s", "Ratio", "Trial's ratio"
    for name, rates in CASES.items():
        runner = Runner(DATASETS[name].load(data), device)
        for rate in rates:
            short, long = (short_trial(DATASETS[name], "gcnmf", rate, n) for n in (6, 50))
            features, started = runner.data(short).problem.features, time.perf_counter()
            fitted = gcnmf.fit_mixture(features, short.settings["components"], short.seed)
            once = time.perf_counter() - started
            copies = [[part.clone() for part in fitted], fitted]
            with patch.object(gcnmf, "fit_mixture", side_effect=copies):
                after = statistics.mean(tuned_epochs(runner, long))  # with its regroupings
                with (
                    patch.object(sums, "SKIP_BELOW", 0),
                    patch.object(gcnmf, "DENSE_FROM", SPARSE_BELOW),
                ):
                    before = statistics.mean(tuned_epochs(runner, short))
            whole = (once + TYPICAL_EPOCHS * before) / (once + TYPICAL_EPOCHS * after)
            ratios = (f"{ratio:.1f}×" for ratio in (before / after, whole))
            yield name, rate, f"{once:.0f}", f"{before:.2f} → {after:.2f}", *ratios
