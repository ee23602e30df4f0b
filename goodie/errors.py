"""The error that stands for a user's mistake, and help in wording it."""

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class UserError(ValueError):
    """Something the user can put right. The command line prints it and exits with 2."""


def is_out_of_memory(error: BaseException) -> bool:
    """On the host or on a card. torch's errors for it are mostly known only by their text."""
    signs = r"allocate memory|not enough memory|bad_alloc|out of memory|_STATUS_ALLOC_FAILED"
    return isinstance(error, MemoryError) or (
        isinstance(error, RuntimeError) and bool(re.search(signs, str(error)))
    )


@contextmanager
def enough_memory() -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if not is_out_of_memory(error):
            raise
        raise UserError(
            "The memory ran out. Leave out columns, merge rare classes, or use the method lp, "
            "which needs the least."
        ) from error


@contextmanager
def one_message() -> Iterator[None]:
    """Snakemake would show a traceback for a user's mistake."""
    try:
        yield
    except (UserError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)


def require_posix() -> None:
    if sys.platform == "win32":
        raise UserError("Studies need Linux or macOS. On Windows, run goodie in WSL.")


def unknown(kind: str, name: object, choices: Iterable[str]) -> UserError:
    """The error for a wrong name, with the nearest valid one."""
    valid = list(choices)
    nearest = get_close_matches(str(name).lower(), valid, n=1, cutoff=0.5)
    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
    shown = ", ".join(valid[:30]) + (", …" if len(valid) > 30 else "")
    return UserError(f"Unknown {kind} '{name}'.{hint} Choose from: {shown}.")


def choose(kind: str, name: object, choices: Iterable[str]) -> str:
    """The choice that `name` spells, in any letter case."""
    valid = {choice.lower(): choice for choice in choices}
    spelled = str(name).strip().lower()
    if spelled not in valid:
        raise unknown(kind, name, valid.values())
    return valid[spelled]
