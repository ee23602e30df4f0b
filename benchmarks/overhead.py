"""What the workflow costs on top of its trials."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from goodie.records.runs import read_runs


def overhead(data, device):
    """The `quick` study from an empty folder, on every core."""
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "goodie", "reproduce", "quick", "--out", out]
        command += ["--device", device.type, *(["--data", str(data)] if data else [])]
        started = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        wall = time.perf_counter() - started
        busy = sum(record["seconds"] for record in read_runs(Path(out) / "quick" / "runs.csv"))
    cores = os.cpu_count()
    yield "Cores", "Wall time, s", "In trials, s a core", "Outside trials", "Target"
    yield cores, f"{wall:.0f}", f"{busy / cores:.0f}", f"{1 - busy / cores / wall:.0%}", "under 15%"
