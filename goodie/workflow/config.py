"""Snakemake's config, with names as they were typed. It reads the name 1.10 as the number 1.1."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

_NAMES = ("study", "out", "data", "reuse", "datasets", "methods", "partition", "cpu_partition")


def as_typed(config: Mapping[str, Any], workflow: Any) -> dict[str, Any]:
    typed: dict[str, Any] = {}
    for file in (*workflow.configfiles, *workflow.overwrite_configfiles):
        typed |= yaml.load(Path(file).read_bytes(), yaml.BaseLoader) or {}
    for argument in workflow.config_settings.config_args or ():
        key, _, text = argument.partition("=")
        typed[key] = text.strip("'\"")
    misread = (k for k in _NAMES if not isinstance(config.get(k), str | None) and k in typed)
    return dict(config) | {key: typed[key] for key in misread}
