"""The memory that one machine's jobs may share."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_GRANT = ("MEM_PER_NODE", "MEM_PER_CPU", "CPUS_ON_NODE")


def megabytes(root: Path = Path("/")) -> int:
    """The least of the physical memory, this process's cgroups' limits and Slurm's grant."""
    physical = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    node, each, cpus = (int(os.getenv(f"SLURM_{name}") or 0) for name in _GRANT)
    found = (limit // 2**20 for limit in (physical, *_cgroup_limits(root)))
    return min(filter(None, [*found, node, each * cpus]))


def _cgroup_limits(root: Path) -> Iterator[int]:
    with suppress(OSError):  # only Linux has them
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, kind, group = line.split(":", 2)
            name = "memory.limit_in_bytes" if kind else "memory.max"  # versions 1 and 2
            for level in (Path(group), *Path(group).parents):
                with suppress(OSError, ValueError):  # no file, or no limit
                    yield int(Path(f"{root}/sys/fs/cgroup/{kind}/{level}/{name}").read_text())
