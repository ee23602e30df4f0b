"""Exact PseudoCon against a matrix product, and its low-rank path against its tiles."""

import time
from unittest.mock import patch

import torch
import torch.nn.functional as F

from benchmarks.epochs import ROUNDS, clock
from goodie.data.datasets import DATASETS
from goodie.data.masks import MASKS
from goodie.methods import METHODS
from goodie.ops import partition
from goodie.ops.contrast import PseudoCon
from goodie.ops.low_rank import low_rank
from goodie.ops.products import matmul
from goodie.spec.trial import make_trial
from goodie.study.runner import Runner
from goodie.training.loop import isolated

CASES = (("pubmed", "uniform"), ("coauthor-cs", "structural"), ("coauthor-cs", "uniform"))


def pseudocon(data, device):
    """Exact PseudoCon with its gradient, on PubMed's labels and 64 live units."""
    labels = torch.as_tensor(DATASETS["pubmed"].load(data).labels, device=device)
    nodes, square = len(labels), torch.rand(2048, 2048, device=device)
    z = torch.randn(nodes, 64, device=device).relu().requires_grad_()
    confidence = torch.rand(nodes, device=device)
    # A new loss starts with the tiles. They need half of the similarities, and the gradient.
    work = {
        "PseudoCon": (3 * 64 * nodes**2, lambda: PseudoCon(labels, confidence, 0.01)(z).backward()),
        "torch.mm": (2 * 2048**3, lambda: square @ square),
        "goodie's product kernel": (2 * 2048**3, lambda: matmul(square, square)),
    }
    rates = dict.fromkeys(work, 0)
    with isolated(0, device):
        for name, (operations, run) in [*work.items()] * ROUNDS:
            started = clock(device)
            run()
            rates[name] = max(rates[name], operations / (clock(device) - started) / 1e9)
    yield "Work", "GFLOP/s", "PseudoCon's share", "Target"
    for name, rate in rates.items():
        is_product = name != "PseudoCon"
        yield (
            name,
            f"{rate:.0f}",
            f"{rates['PseudoCon'] / rate:.0%}" * is_product,
            "55%" * is_product,
        )


def _gradient(z, rounds=ROUNDS):
    """Of the quadratic part, and the least time of the calls after the first."""
    loss, times = partition.LogPartition(z.new_ones(len(z)), 0.01, signed=False), []
    z = z.clone().requires_grad_()
    for _ in range(1 + rounds):
        started = time.process_time()
        (gradient,) = torch.autograd.grad(loss(F.normalize(z)), z)
        times.append(time.process_time() - started)
    return gradient, min(times[1:], default=0)


def bunched(data, _):
    """PseudoCon's quadratic part on a CPU, for GOODIE's embeddings after 40 epochs at 0.9999."""
    yield "Dataset", "Mask", "16 MB of tiles kept, s", "1 GB", "Low rank", "Rank", "Ratio", "Errors"
    cpu = torch.device("cpu")
    for name, mask in CASES:
        place = (DATASETS[name], METHODS["goodie"], "node", MASKS[mask], 0.9999, 0)
        runner = Runner(DATASETS[name].load(data), cpu)
        z = runner.run(make_trial(*place, {"max_epochs": 40}))[1].embedding
        with isolated(0, cpu):
            shipped, after = _gradient(z)
            with patch.object(partition, "LOW_RANK_FROM", 10**9):
                tiles, kept = _gradient(z)
                with patch.object(partition, "KEPT_ENTRIES", 2**22):
                    before, truth = _gradient(z)[1], _gradient(z.double(), 0)[0]
        errors = [f"{(one - truth).norm() / truth.norm():.0e}" for one in (tiles, shipped)]
        row = (name, mask, f"{before:.2f}", f"{kept:.2f}")
        started = time.process_time()
        if matrix := low_rank(F.normalize(z), 0.01):
            ratio = f"{before / after:.1f}×"
            yield *row, f"{after:.2f}", len(matrix.factor), ratio, " → ".join(errors)
        else:
            wasted = f"gives up in {time.process_time() - started:.2f}"
            yield *row, wasted, "", f"{before / kept:.1f}×", errors[0]
