"""A Snakemake profile, and the flags that go with it."""

import re
import shutil
import sys
from pathlib import Path
from typing import Any

import yaml

from goodie.errors import UserError, choose
from goodie.paths import PROFILES
from goodie.study.cards import visible_cards
from goodie.study.machine import megabytes
from goodie.study.request import Request


class Profile:
    def __init__(self, name: str) -> None:
        folder = Path(name).resolve()
        if not (folder / "config.yaml").is_file():
            folder = PROFILES / choose("profile", name, ("local", "gpu", "slurm"))
        try:
            self.settings = dict(yaml.safe_load((folder / "config.yaml").read_bytes()) or {})
        except (yaml.YAMLError, ValueError, TypeError) as error:
            raise UserError(f"{folder / 'config.yaml'} is not a valid profile: {error}") from None
        self.folder, self.is_local = folder, self.settings.get("executor", "local") == "local"

    def request(self, given: dict[str, Any]) -> Request:
        """The profile's `config`, under what the command line gives."""
        listed, file = self.settings.get("config", {}), self.settings.get("configfile")
        config = {}
        if isinstance(file, str):  # where Snakemake looks for it
            path = self.folder / file if (self.folder / file).exists() else Path(file)
            config = yaml.safe_load(path.read_bytes())
        config |= dict(listed if isinstance(listed, dict) else (x.split("=", 1) for x in listed))
        return Request.of(config | {key: one for key, one in given.items() if one is not None})

    def flags(self, request: Request, account: str | None, dry_run: bool) -> list[str]:
        flags = ["--profile", str(self.folder), "--workflow-profile", str(PROFILES / "default")]
        if self.is_local:
            if account or request.partition or request.cpu_partition or request.gres:
                raise UserError(
                    "--account, --partition, --cpu-partition and --gres need --profile slurm."
                )
            flags += ["--resources", f"mem_mb={megabytes()}"]
            if request.device != "cpu" and not dry_run and (cards := visible_cards(request.device)):
                flags.append(f"gpu={len(cards) * request.jobs_per_card}")
        elif self.settings["executor"] == "slurm" and not dry_run and not shutil.which("sbatch"):
            raise UserError("Slurm's sbatch is not on the PATH. Run this on a login node.")
        elif re.search(r"""[\s'"`$&;|<>()\\]""", sys.executable) and not dry_run:
            raise UserError(
                f"Snakemake can't start cluster jobs with {sys.executable}, since it doesn't quote "
                "that path. Set goodie up in a folder whose path has no spaces or shell characters."
            )
        if account:
            # The flag replaces the profile's defaults, so those are repeated.
            defaults = self.settings.get("default-resources", {})
            if isinstance(defaults, dict):
                defaults = [f"{key}={value}" for key, value in defaults.items()]
            flags += ["--default-resources", *defaults, f"slurm_account={account!r}"]
        return flags
