"""The error that stands for a user's mistake, and help in wording it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class UserError(ValueError):
    """Something the user can put right. The command line prints it and exits with 2."""


class OutOfMemory(UserError, MemoryError, RuntimeError):
    """Also what NumPy and torch raise, for programs that catch those."""


@contextmanager
def enough_memory(sign: str = "allocate memory") -> Iterator[None]:
    """torch's error for a full host is a RuntimeError, known only by the `sign` in its text."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, OutOfMemory) or not (
            isinstance(error, MemoryError) or sign in str(error)
        ):
            raise
        raise OutOfMemory(
            "The memory ran out. Leave out columns, merge rare classes, or use the method lp, "
            "which needs the least."
        ) from error


def unknown(kind: str, name: object, choices: Iterable[str]) -> UserError:
    """The error for a wrong name, with the nearest valid one."""
    valid = list(choices)
    nearest = get_close_matches(str(name).lower(), valid, n=1, cutoff=0.5)
    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
    shown = ", ".join(valid[:30]) + ", …" * (len(valid) > 30)
    return UserError(f"Unknown {kind} '{name}'.{hint} Choose from: {shown}.")


def choose(kind: str, name: object, choices: Iterable[str]) -> str:
    """The choice that `name` spells, in any letter case."""
    valid = {choice.lower(): choice for choice in choices}
    spelled = str(name).strip().lower()
    if spelled not in valid:
        raise unknown(kind, name, valid.values())
    return valid[spelled]
