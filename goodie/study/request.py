"""What a person asked for, from the command line or from Snakemake's config."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from goodie.errors import UserError, choose
from goodie.paths import COMMITTED_RUNS, ROOT
from goodie.study.study import NARROWING, find_study

_PATHS = ("data", "reuse", "container")


@dataclass(frozen=True)
class Request:
    study: Path
    out: Path
    data: Path | None = None
    reuse: Path | None = None  # a `runs.csv`, or another output folder
    device: str = "cpu"
    jobs_per_card: int = 1  # local jobs share out this machine's cards; with 0 a scheduler does
    partition: str = ""  # Slurm's, for the training jobs
    cpu_partition: str = ""  # and for those that never need a card
    gres: str = ""  # such as gpu:1, where Slurm takes --gres and not --gpus
    retrain_stale: bool = False
    container: Path = ROOT / "goodie.sif"
    only: Mapping[str, str] = field(default_factory=dict)

    @staticmethod
    def of(config: Mapping[str, Any]) -> "Request":
        keys = [*(one.name for one in fields(Request) if one.name != "only"), *NARROWING]
        given = {choose("config key", k, keys): str(v) for k, v in config.items() if v is not None}
        given["data"] = given.get("data") or os.environ.get("GOODIE_DATA", "")
        if given.get("reuse") == "measured":
            given["reuse"] = str(COMMITTED_RUNS)
        paths = {key: Path(given[key]).resolve() for key in _PATHS if given.get(key)}
        return Request(
            find_study(given.get("study", "demo")),
            Path(given.get("out", "results")).resolve(),
            device=choose("device", given.get("device", "cpu"), ("cpu", "cuda", "auto")),
            jobs_per_card=int(given.get("jobs_per_card", 1)),
            partition=given.get("partition", ""),
            cpu_partition=given.get("cpu_partition", ""),
            gres=_gres(given.get("gres", "")),
            retrain_stale=given.get("retrain_stale", "0").lower() not in ("0", "false", "no"),
            only={k: given[k].strip("[]").replace("'", "") for k in NARROWING if k in given},
            **paths,
        )

    def config(self) -> dict[str, str]:
        """What `of` reads back as this request, in any working folder."""
        values = vars(self) | dict(self.only)
        return {
            key: str(value) for key, value in values.items() if value is not None and key != "only"
        }


def _gres(text: str) -> str:
    """In the form that Snakemake's Slurm plugin takes."""
    if text and not re.fullmatch(r"\w+(:[\w.]+)?(:\d+[TGM]?)?", text, re.ASCII):
        raise UserError(
            f"gres is written as gpu:1 or gpu:a100:1, and not '{text}'. Snakemake takes only "
            "letters, digits, . and _ in a card's type."
        )
    return text
