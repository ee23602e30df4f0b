"""The records as a data frame, and the one way to select from them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from goodie.analysis import paper
from goodie.analysis.paper import HEADLINE_RATE
from goodie.data.datasets import DATASETS, SYNTHETIC
from goodie.errors import UserError, choose
from goodie.methods import METHODS
from goodie.paths import PUBLISHED
from goodie.records.runs import read_runs
from goodie.records.schema import COLUMNS, Record
from goodie.spec.metrics import MEASURES
from goodie.spec.trial import spell_variant

NOT_MEASURED = "not measured"
_TRIAL = ["task", "dataset", "method", "variant", "mask", "missing_rate", "seed"]


def dataset_title(name: str) -> str:
    return DATASETS[name].title if name in DATASETS else name


def method_title(name: str) -> str:
    return METHODS[name].title if name in METHODS else name


def published(name: str) -> pd.DataFrame:
    return pd.read_csv(PUBLISHED / f"{name}.csv")


def seconds(rows: pd.DataFrame, prefix: str = "") -> pd.Series:
    """CPU time on a CPU, since a busy machine doesn't inflate it."""
    return rows[f"{prefix}cpu_seconds"].where(rows["device"] == "cpu", rows[f"{prefix}seconds"])


def _in_order(names: Any, known: Any) -> list[str]:
    return [name for name in known if name in set(names)] + sorted(set(names) - set(known))


def _by_todays_defaults(record: Record) -> Record:
    """What an earlier release ran as a default is a variant, if that default has changed."""
    method = METHODS.get(record["method"])
    # An own dataset can set any default. A record with a split was described by today's rules.
    if not method or (record["split"] and record["dataset"] not in DATASETS):
        return record
    used, former = method.recorded(record["settings"]), method.former(record["task"])
    if not (kept := {name: value for name, value in former.items() if used.get(name) == value}):
        return record
    changes = dict(pair.split("=", 1) for pair in record["variant"].split(",") if "=" in pair)
    return record | {"variant": spell_variant(changes | kept)}


@dataclass(frozen=True)
class Runs:
    frame: pd.DataFrame
    projections: Path | None = None

    @staticmethod
    def read(path: str | Path) -> Runs:
        return Runs.of(read_runs(Path(path)), Path(path).with_name("projections.csv"))

    @staticmethod
    def of(records: list[Record], projections: Path | None = None) -> Runs:
        frame = pd.DataFrame(map(_by_todays_defaults, records), columns=list(COLUMNS))
        frame = frame.drop_duplicates("key")
        frame = frame.astype(dict.fromkeys(("missing_rate", "attention_labels", *MEASURES), float))
        if len(repeated := frame[frame.duplicated(_TRIAL)]):
            trial = " ".join(filter(None, map(str, repeated.iloc[0][_TRIAL].dropna())))
            raise UserError(f"Two different records are for the trial '{trial}'. Keep one.")
        return Runs(frame, projections)

    @cached_property
    def _groups(self) -> dict[Any, pd.DataFrame]:
        keys = [self.frame[name].fillna(-1).to_numpy() for name in _TRIAL[:-1]]
        groups = self.frame.set_index("seed", drop=False).groupby(keys)
        return dict(iter(groups)) | {None: self.frame[:0]}

    def rows(
        self,
        dataset: str,
        method: str,
        mask: str = "uniform",
        rate: float = HEADLINE_RATE,
        variant: str = "",
        task: str = "node",
    ) -> pd.DataFrame:
        """A row for each seed. A variant is left out unless it is asked for by name.

        A method that sees no features answers for every mask and rate.
        """
        for place in ((mask, rate), ("", -1)):
            if (rows := self._groups.get((task, dataset, method, variant, *place))) is not None:
                return rows
        return self._groups[None]

    def accuracy(self, *place: Any, **named: Any) -> pd.Series:
        return self.rows(*place, **named)["test_accuracy"]

    def goodie_with(
        self,
        dataset: str,
        settings: Mapping[str, Any],
        mask: str = "uniform",
        rate: float = HEADLINE_RATE,
    ) -> pd.DataFrame:
        """GOODIE with at most these settings changed, whether or not they are its defaults."""
        default = self.rows(dataset, "goodie", mask, rate)["settings"]
        usual = default.iloc[0] if len(default) else {}
        changes = {
            k: value for k, value in settings.items() if value not in ("pseudocon", usual.get(k))
        }
        return self.rows(dataset, "goodie", mask, rate, spell_variant(changes))

    def where(self, **wanted: Any) -> pd.DataFrame:
        rows = self.frame
        for name, value in wanted.items():
            rows = rows[rows[name].isin(value if isinstance(value, list) else [value])]
        return rows

    def rates(self, **wanted: Any) -> list[float]:
        """The missing rates of node classification, from the least observed to the most."""
        rates = self.where(task="node", **wanted)["missing_rate"].dropna()
        return sorted(rates.unique().tolist(), reverse=True)

    def seeds(self, **wanted: Any) -> pd.DataFrame:
        """How many seeds the selected records have, by method and dataset: the fewest of a cell."""
        counts = self.where(**wanted).groupby(_TRIAL[:-1], dropna=False).size()
        return counts.groupby(["method", "dataset"]).min().unstack(fill_value=0)

    def known(self, methods: list[str]) -> list[str]:
        """So that a misspelt name isn't reported as not measured."""
        valid = [*METHODS, *self.own_methods]
        return list(dict.fromkeys(choose("method", name, valid) for name in methods))

    def having(self, *methods: str) -> list[str]:
        """Those of the methods that have records."""
        return [method for method in methods if method in self.methods]

    def known_datasets(self, datasets: list[str]) -> list[str]:
        return [choose("dataset", name, [*DATASETS, *self.datasets]) for name in datasets]

    @cached_property
    def datasets(self) -> list[str]:
        return _in_order(self.frame["dataset"], DATASETS)

    @cached_property
    def methods(self) -> list[str]:
        return _in_order(self.frame["method"], dict.fromkeys([*paper.METHODS, *METHODS]))

    @cached_property
    def masks(self) -> list[str]:
        """The paper's, measured or not, and then any others."""
        return paper.MASKS + sorted(set(self.frame["mask"]) - {"", *paper.MASKS})

    @property
    def compared(self) -> list[str]:
        """For the curves: the paper's methods and the user's, and others where there is room."""
        crowded = set(paper.METHODS) <= set(self.methods)
        others = self.own_methods if crowded else self.methods
        return list(dict.fromkeys([*paper.METHODS, *others]))

    @property
    def own_methods(self) -> list[str]:
        return [name for name in self.methods if name not in METHODS]

    @property
    def is_synthetic(self) -> bool:
        return SYNTHETIC in self.datasets

    def shown(self, in_paper: list[str] = paper.DATASETS) -> list[str]:
        """The datasets of one of the paper's figures or tables, and the user's own after them.

        The paper's are all there, measured or not, unless the study has none of them.
        """
        in_paper = self.known_datasets(in_paper)
        if self.datasets and not set(self.datasets) & set(paper.DATASETS):
            return self.datasets
        others = (name for name in self.datasets if name not in DATASETS or name == SYNTHETIC)
        rated = self.where(task="node").dropna(subset="missing_rate")
        # On a graph without features quilt is like LP: no rate means anything to it.
        rated = set(rated["dataset"][(rated["method"] != "quilt") | (rated["features"] != 0)])
        return list(dict.fromkeys(in_paper + [name for name in others if name in rated]))
