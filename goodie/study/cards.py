"""Shares one machine's CUDA cards among its jobs. Left alone, every job would land on card 0."""

import math
import os
import platform
import shutil
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from goodie.errors import UserError


def _ask(*arguments: str) -> str:
    if not shutil.which("nvidia-smi"):
        return ""
    query = ["nvidia-smi", *arguments, "--format=csv,noheader,nounits"]
    answer = subprocess.run(query, capture_output=True, text=True, check=False)
    return "" if answer.returncode else answer.stdout.strip()


def visible_cards(device: str) -> list[str]:
    """Found without torch, which reads CUDA_VISIBLE_DEVICES only once."""
    if (listed := os.environ.get("CUDA_VISIBLE_DEVICES")) is None:
        listed = _ask("--query-gpu=uuid")
    cards = [card for card in listed.replace(",", " ").split() if card != "-1"]
    if cards or device == "auto":
        return cards
    raise UserError(
        "No CUDA card was found. Check nvidia-smi and CUDA_VISIBLE_DEVICES, or run on the CPU "
        "with --profile local --device cpu."
    )


def seats_needed(card: str, seats: int, megabytes: float) -> int:
    """A seat is an equal share of the card's memory. Where that is unknown, one has to do."""
    total = _ask(f"--id={card}", "--query-gpu=memory.total")
    share = megabytes / int(total) if total.isdecimal() else float(megabytes == math.inf)
    return max(1, math.ceil(seats * min(1, share)))


@contextmanager
def claim_card(locks: Path, needed: Mapping[str, int], seats: int) -> Iterator[str]:
    """Wait until a card has the seats that this job needs on it, and take the emptiest."""

    def lock(name: str) -> FileLock:
        return FileLock(locks / f"{platform.node()}-{name.replace('/', '-')}.lock")

    def free(card: str) -> list[FileLock]:
        found = []
        for seat in range(seats):
            with suppress(Timeout), (one := lock(f"{card}-{seat}")).acquire(blocking=False):
                found.append(one)
        return found

    with ExitStack() as held:
        with lock("queue"):  # so that small jobs can't keep a large one waiting for ever
            while not (fits := {c: some for c in needed if len(some := free(c)) >= needed[c]}):
                time.sleep(1)
            card = max(fits, key=lambda one: len(fits[one]))
            for seat in fits[card][: needed[card]]:
                held.enter_context(seat)
        yield card
