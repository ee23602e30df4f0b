"""What a person asked for, from the command line or from Snakemake's `--config`."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from goodie.errors import choose
from goodie.study.study import NARROWING


@dataclass(frozen=True)
class Request:
    study: str = "demo"
    out: Path = Path("results")
    data: Path | None = None
    device: str = "cpu"
    jobs_per_card: int = 0  # if set, jobs share out this machine's cards among themselves
    retrain_stale: bool = False
    only: Mapping[str, str] = field(default_factory=dict)

    @staticmethod
    def of(config: Mapping[str, Any]) -> Request:
        keys = ("study", "out", "data", "device", "jobs_per_card", "retrain_stale", "container")
        given = {
            choose("config key", k, (*keys, *NARROWING)): v
            for k, v in config.items()
            if v is not None
        }
        data = given.get("data") or os.environ.get("GOODIE_DATA")
        return Request(
            str(given.get("study", "demo")),
            Path(str(given.get("out", "results"))).resolve(),
            Path(str(data)).resolve() if data else None,
            choose("device", given.get("device", "cpu"), ("cpu", "cuda", "auto")),
            int(given.get("jobs_per_card", 0)),
            bool(given.get("retrain_stale")),
            {
                key: str(given[key]).strip("[]").replace("'", "")
                for key in NARROWING
                if key in given
            },
        )
