"""Why a run failed, where that is no trial's fault and would otherwise stay in the logs."""

import errno
import os
import re
import tempfile
from pathlib import Path

_FULL = (errno.ENOSPC, errno.EDQUOT)
_REFUSAL = r"SLURM sbatch failed\. The error message was '(.*?)'\.\n\s*sbatch call"
_NOT_SUBMITTED = r"Job submission failed with exception: (.*)"


def causes(folder: Path, since: float) -> list[str]:
    """From the logs that were written `since` the run began."""
    logs = (log for log in folder.glob("logs/**/*.log") if not log.name.endswith(".all.log"))
    said = "\n".join(
        log.read_text("utf-8", errors="replace") for log in logs if log.stat().st_mtime >= since
    )
    refusals = [*re.findall(_REFUSAL, said, re.DOTALL), *re.findall(_NOT_SUBMITTED, said)]
    found = [f"Slurm refused a job: {' '.join(words.split())}" for words in refusals]
    # On a disk that is still full, even the log may lack the error.
    said += _error_of_a_write(folder)
    for words in filter(said.__contains__, map(os.strerror, _FULL)):
        found.append(
            f"The disk is full ({words}). Free some space for {folder}, and run the same command "
            "again. Finished trials are kept."
        )
    return list(dict.fromkeys(found))


def _error_of_a_write(folder: Path) -> str:
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            file.write(bytes(2**20))
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        return str(error)
    return ""
