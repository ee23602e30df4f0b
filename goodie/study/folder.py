"""`OUT/STUDY`: where everything is in it, and its lock."""

import os
import platform
import re
import shutil
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from goodie.files import write_text
from goodie.spec.trial import Trial
from goodie.study.blocks import Block


@dataclass(frozen=True)
class Folder:
    path: Path

    @property
    def runs(self) -> Path:
        return self.path / "runs.csv"

    @property
    def device(self) -> Path:
        return self.path / "device.txt"

    def graph(self, dataset: str) -> Path:
        return self.path / "graphs" / f"{dataset}.npz"

    def embedding(self, dataset: str, kind: str, seed: object) -> Path:
        return self.path / "embeddings" / dataset / kind / f"{seed}.npy"

    def cell(self, block: Block) -> Path:
        return self.path / "cells" / f"{block}.csv"

    def trial_log(self, trial: Trial) -> Path:
        """It exists if the trial raised an error."""
        return self.path / "logs" / "trials" / (re.sub(r"[^\w.=+]", "-", str(trial))[:200] + ".log")

    def live(self, kind: str) -> Path:
        """What this run's jobs tell it: trials `running` and `ended`, and users' `errors`."""
        return self.path / ".live" / kind

    def told(self, kind: str) -> list[str]:
        texts = []
        for file in sorted(self.live(kind).glob("[!.]*")):
            with suppress(FileNotFoundError):  # the trial has just ended
                texts.append(file.read_text(encoding="utf-8"))
        return texts

    def lock(self) -> BaseFileLock:
        """Wait for the folder, and clear what dead runs left. A killed run's lock frees itself."""
        lock, holder = FileLock(self.path / ".lock", mode=0o666), self.live("holder")
        try:
            lock.acquire(timeout=1)  # by then a new holder has given its name
        except Timeout:
            (name,) = self.told("holder") or ["another run"]
            print(f"{self.path} is in use by {name}. Waiting for it to end.", file=sys.stderr)
            lock.acquire()
        shutil.rmtree(holder.parent, ignore_errors=True)
        write_text(holder / "name", f"process {os.getpid()} on {platform.node()}")
        for draft in self.path.rglob(".draft-*"):
            draft.unlink()
        return lock
