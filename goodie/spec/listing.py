"""The names under which a study lists a trial. `runs.csv` has them as `listed_as`."""

from collections.abc import Iterable
from typing import NamedTuple

SEARCH = "search"  # the part of a study that holds its candidates


class Listing(NamedTuple):
    """A row of its tables, such as `gcn-slow`, `goodie fusion=sum` or `search/fp hidden=8`."""

    name: str
    variant: str = ""
    part: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{'/'.join([*self.part, self.name])} {self.variant.replace(';', ',')}".strip()


def spell_listings(listings: Iterable[Listing]) -> str:
    return "; ".join(dict.fromkeys(map(str, listings)))


def parse_listings(text: str) -> list[Listing]:
    listings = []
    for one in filter(None, text.split("; ")):
        path, _, variant = one.partition(" ")
        *part, name = path.split("/")
        listings.append(Listing(name, variant, tuple(part)))
    return listings
