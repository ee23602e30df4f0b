"""The records as their study sees them: its methods, its reference and its measure."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from goodie.analysis import listings
from goodie.analysis.selection import TRIAL, USUAL_RATE, Selection
from goodie.analysis.titles import dataset_title, method_title
from goodie.data.datasets import DATASETS, SYNTHETIC
from goodie.errors import UserError, choose
from goodie.methods import METHODS
from goodie.records.about import About
from goodie.records.runs import read_runs
from goodie.records.schema import COLUMNS, Record
from goodie.spec.listing import SEARCH
from goodie.spec.metrics import MEASURES, METRICS, headline
from goodie.spec.trial import spell_variant

_PLACE = ["graph", "dataset", "mask", "missing_rate"]


def seconds(rows: pd.DataFrame, prefix: str = "") -> pd.Series:
    """CPU time on a CPU, since a busy machine doesn't inflate it."""
    return rows[f"{prefix}cpu_seconds"].where(rows["device"] == "cpu", rows[f"{prefix}seconds"])


def timed_on(rows: pd.DataFrame) -> str:
    """A mark for times from a GPU, which other jobs may have shared."""
    on_card = rows["device"] != "cpu"
    return " (GPU)" if on_card.all() else " (partly GPU)" if on_card.any() else ""


@dataclass(frozen=True)
class Runs(Selection):
    @staticmethod
    def read(path: str | Path, appendix: str = "") -> Runs:
        """The study's own part, unless it has that appendix."""
        path, records = Path(path), read_runs(Path(path))
        about = About.beside(path) or About(path.resolve().parent.name, paper=None)
        runs = Runs.of(records, path.with_name("projections.csv"), about)
        return runs.part(appendix) if appendix in runs.appendices else runs

    @staticmethod
    def of(
        records: list[Record], projections: Path | None = None, about: About | None = None
    ) -> Runs:
        about = about or About(paper=None)
        rows = (row for record in records for row in listings.rows(record, about))
        frame = pd.DataFrame(rows, columns=[*COLUMNS, *listings.ADDED])
        frame = frame.drop_duplicates(["key", "part", "method", "variant"])
        numbers = ("missing_rate", "attention_labels", "score", "val_score", *MEASURES)
        frame = frame.astype(dict.fromkeys(numbers, float))
        if len(repeated := frame[frame.duplicated(["part", *TRIAL])]):
            trial = " ".join(filter(None, map(str, repeated.iloc[0][TRIAL].dropna())))
            raise UserError(f"Two different records are for the trial '{trial}'. Keep one.")
        return Runs(frame, about, projections)

    def part(self, name: str) -> Runs:
        about = self.about.appendix.get(name) or About(name)
        return replace(self, about=about, path=f"{self.path}/{name}".strip("/"))

    @cached_property
    def appendices(self) -> dict[str, About]:
        """Records name theirs too, in case the study's description is lost."""
        names = (part.partition("/")[0] for part in self.everything["part"].unique())
        listed = (name for name in names if name not in ("", SEARCH))
        return {name: self.part(name).about for name in (*self.about.appendix, *listed)}

    def measured_for(self, task: str) -> Runs:
        """Without the study's measure, if that task doesn't have it."""
        if not self.about.measure or METRICS[self.about.measure].applies(task, 2):
            return self
        return replace(self, about=replace(self.about, measure="", tie_within=None))

    def grid(self, methods: list[str]) -> pd.DataFrame:
        """The scores of the main task, with a column for each method and a row for each trial."""
        rated = self.where(task=self.task, variant="")
        blind = ~rated["dataset"].isin(rated["dataset"][rated["mask"] != ""])
        found = rated[blind | (rated["mask"] != "")].fillna({"missing_rate": 0})
        places = set(found[_PLACE].itertuples(index=False, name=None))
        order = [*self.masks, ""]
        ordered = sorted(places, key=lambda p: (self.datasets.index(p[1]), order.index(p[2]), p[3]))
        cells = {
            place: pd.DataFrame(
                {m: self.scores(place[1], m, *place[2:]) for m in self.known(methods)}
            )
            for place in ordered
        }
        empty = pd.DataFrame(index=pd.MultiIndex.from_tuples([], names=[*_PLACE, "seed"]))
        return pd.concat(cells, names=[*_PLACE, "seed"]) if cells else empty

    def cells(self, methods: list[str]) -> dict[tuple[str, str, float], pd.DataFrame]:
        """For each dataset, mask and rate: by seed and method, on the seeds that all have there."""
        grid = self.grid(methods).groupby(_PLACE[1:], sort=False)
        cells = {place: cell.dropna(axis=1, how="all").dropna() for place, cell in grid}
        return {place: cell for place, cell in cells.items() if cell.size}

    def goodie_with(
        self,
        dataset: str,
        settings: Mapping[str, Any],
        mask: str = "uniform",
        rate: float = USUAL_RATE,
    ) -> pd.DataFrame:
        """GOODIE with at most these settings changed, whether or not they are its defaults."""
        default = self.rows(dataset, "goodie", mask, rate, task="node")["settings"]
        usual = default.iloc[0] if len(default) else {}
        changes = {
            k: value for k, value in settings.items() if value not in ("pseudocon", usual.get(k))
        }
        return self.rows(dataset, "goodie", mask, rate, spell_variant(changes), "node")

    def known(self, methods: list[str]) -> list[str]:
        """So that a misspelt name isn't reported as not measured."""
        valid = [*METHODS, *self.methods]
        return list(dict.fromkeys(choose("method", name, valid) for name in methods))

    def known_datasets(self, datasets: list[str]) -> list[str]:
        return [choose("dataset", name, [*DATASETS, *self.datasets]) for name in datasets]

    @cached_property
    def methods(self) -> list[str]:
        """All of the study's, so that one whose trials failed is missed."""
        return list(dict.fromkeys([*self.about.methods, *self.frame["method"].unique()]))

    @cached_property
    def user_methods(self) -> list[str]:
        """A user's code, or a built-in method under a new name."""
        built_in = set(METHODS) - set(self.where(algorithm="")["method"])
        return [name for name in self.methods if name not in built_in]

    @cached_property
    def reference(self) -> str:
        """Never an unranked method, whose lead would come from its labels."""
        run = set(self.where(task=self.task, variant="")["method"])
        if self.about.reference and not self.unranked(self.about.reference):
            return self.about.reference
        return next((m for m in ("goodie", *self.ranked) if m in run), "")

    def title(self, method: str) -> str:
        return method if method in self.user_methods else method_title(method)

    @cached_property
    def _reasons(self) -> dict[tuple[str, str], str]:
        """By method and variant. One record with more labels is enough."""
        reasons = dict[tuple[str, str], str]()
        for row in self.frame[["method", "variant", "algorithm", "settings"]].itertuples():
            method, entry = METHODS.get(row.algorithm), (row.method, row.variant)
            reasons[entry] = reasons.get(entry) or (
                method.unranked_with(row.settings) if method else ""
            )
        return reasons

    def unranked(self, method: str, variant: str = "") -> str:
        """Why, if it is."""
        declared = METHODS[method].unranked if method in METHODS else ""
        return self._reasons.get((method, variant), declared)

    def unranked_notes(self, methods: Iterable[str]) -> list[str]:
        reasons = {self.title(method): self.unranked(method) for method in methods}
        return [f"{title} {why}, so it is never ranked." for title, why in reasons.items() if why]

    @cached_property
    def ranked(self) -> list[str]:
        """The methods of the main task, but for those that were run only as variants."""
        run, plain = (
            set(self.frame["method"]),
            set(self.where(task=self.task, variant="")["method"]),
        )
        return [m for m in self.methods if (m in plain or m not in run) and not self.unranked(m)]

    @property
    def sign(self) -> int:
        """−1 where a lower score is better."""
        return -1 if self.about.measure and METRICS[self.about.measure].is_loss else 1

    @property
    def digits(self) -> int:
        return 2 + (self.sign < 0)

    @property
    def tie_within(self) -> float:
        usual = 1 if self.sign > 0 else METRICS[self.about.measure].floor
        return usual if self.about.tie_within is None else self.about.tie_within

    @cached_property
    def _measures(self) -> list[tuple[str, str, str]]:
        found = self.frame[["task", "dataset", "measure"]].drop_duplicates()
        return list(found.itertuples(index=False, name=None))

    def measure(self, dataset: str, task: str = "") -> str:
        task = task or self.task
        return next((m for t, d, m in self._measures if (t, d) == (task, dataset)), headline(task))

    def label(self, task: str = "") -> str:
        """Such as "Test accuracy (%)"."""
        names = dict.fromkeys(m for t, _, m in self._measures if t == (task or self.task))
        metrics = [METRICS[name] for name in names] or [METRICS[headline(task or self.task)]]
        return f"Test {' or '.join(m.title for m in metrics)}" + (
            " (%)" if not metrics[0].is_loss else ""
        )

    def column_title(self, dataset: str, task: str = "", with_budget: bool = True) -> str:
        """With its measure, where datasets differ in that."""
        measure, is_mixed = self.measure(dataset, task), " or " in self.label(task)
        is_named = is_mixed and measure != headline(task or self.task)
        name = dataset if with_budget else dataset.partition(", ")[0]
        return dataset_title(name) + (f" ({METRICS[measure].title})" if is_named else "")

    @property
    def is_synthetic(self) -> bool:
        return SYNTHETIC in set(self.frame["graph"])
