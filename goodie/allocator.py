"""Spares an epoch from faulting its arrays in anew, and a process from sifting its heap at exit."""

import atexit
import gc

# glibc keeps freed arrays of up to 32 MB, the most that it allows. It reads these at start-up.
GLIBC = {"MALLOC_TRIM_THRESHOLD_": str(2**30), "MALLOC_MMAP_THRESHOLD_": str(2**25)}

# torch asks for larger ones in huge pages. It reads this when it makes its first tensor.
TORCH = {"THP_MEM_ALLOC_ENABLE": "1"}


def exit_quickly() -> None:
    """Python would collect all that the imports made, which takes a second with torch."""
    atexit.register(gc.freeze)


def collect_rarely() -> None:
    """Imports and planning make many small objects and little garbage. They gain a tenth."""
    gc.set_threshold(100_000)
