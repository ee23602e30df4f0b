"""Shares out one machine's CUDA cards. Left alone, every local job would land on card 0."""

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


def visible_cards() -> list[str]:
    """Found without torch, which reads CUDA_VISIBLE_DEVICES only once."""
    if (listed := os.environ.get("CUDA_VISIBLE_DEVICES")) is None and shutil.which("nvidia-smi"):
        query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
        answer = subprocess.run(query, capture_output=True, text=True, check=False)
        listed = "" if answer.returncode else answer.stdout
    if cards := [card for card in (listed or "").replace(",", " ").split() if card != "-1"]:
        return cards
    raise UserError(
        "No CUDA card was found. Check nvidia-smi and CUDA_VISIBLE_DEVICES, or run on the CPU "
        "with --profile local --device cpu."
    )


@contextmanager
def claim_card(locks: Path, jobs_per_card: int) -> Iterator[str]:
    """Wait for a seat. Every card gets one job before any gets a second."""
    seats = list(product(range(jobs_per_card), visible_cards()))
    while True:
        for seat, card in seats:
            lock = FileLock(locks / f"{platform.node()}-{card.replace('/', '-')}-{seat}.lock")
            with suppress(Timeout), lock.acquire(blocking=False):
                yield card
                return
        time.sleep(1)
