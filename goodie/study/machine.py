"""One machine's memory, and its CUDA cards. Left alone, every local job would land on card 0."""

import os
import platform
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import product
from pathlib import Path

from filelock import FileLock, Timeout

from goodie.errors import UserError

_GRANT = ("MEM_PER_NODE", "MEM_PER_CPU", "CPUS_ON_NODE")


def megabytes(root: Path = Path("/")) -> int:
    """The least of the physical memory, this process's cgroups' limits and Slurm's grant."""
    limits = [str(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))]
    for line in (root / "proc/self/cgroup").read_text().splitlines():
        _, kind, group = line.split(":", 2)
        name = "memory.limit_in_bytes" if kind else "memory.max"  # versions 1 and 2
        for level in (Path(group), *Path(group).parents):
            with suppress(OSError):
                limits.append(Path(f"{root}/sys/fs/cgroup/{kind}/{level}/{name}").read_text())
    node, each, cpus = (int(os.getenv(f"SLURM_{name}") or 0) for name in _GRANT)
    found = (int(limit) // 2**20 for limit in limits if limit.strip().isdigit())
    return min(filter(None, [*found, node, each * cpus]))


def visible_cards(device: str) -> list[str]:
    """Found without torch, which reads CUDA_VISIBLE_DEVICES only once."""
    if (listed := os.environ.get("CUDA_VISIBLE_DEVICES")) is None and shutil.which("nvidia-smi"):
        query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
        answer = subprocess.run(query, capture_output=True, text=True, check=False)
        listed = "" if answer.returncode else answer.stdout
    cards = [card for card in (listed or "").replace(",", " ").split() if card != "-1"]
    if cards or device == "auto":
        return cards
    raise UserError(
        "No CUDA card was found. Check nvidia-smi and CUDA_VISIBLE_DEVICES, or run on the CPU "
        "with --profile local --device cpu."
    )


@contextmanager
def claim_card(locks: Path, cards: list[str], jobs_per_card: int) -> Iterator[str]:
    """Wait for a seat. Every card gets one job before any gets a second."""
    seats = list(product(range(jobs_per_card), cards))
    while True:
        for seat, card in seats:
            lock = FileLock(locks / f"{platform.node()}-{card.replace('/', '-')}-{seat}.lock")
            with suppress(Timeout), lock.acquire(blocking=False):
                yield card
                return
        time.sleep(1)
