"""What a study has, and what it lacks. A plan only reads: the store decides, not file times."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from statistics import fmean

from goodie.data.graph import Graph
from goodie.errors import UserError
from goodie.records.migrations import predates
from goodie.records.schema import Record, is_users
from goodie.spec.dataset import Dataset
from goodie.spec.listing import spell_listings
from goodie.spec.trial import Trial
from goodie.study import blocks, code
from goodie.study.cost import trial_seconds
from goodie.study.equivalents import equivalent_trials
from goodie.study.lookup import Lookup
from goodie.study.request import Request
from goodie.study.script import ScriptMethod
from goodie.study.study import Study, load_study

_WAY_OUT = "Put it there, drop --data and GOODIE_DATA to download it, or narrow --datasets."
_WHERE_TABLES_ARE = "Paths in a study are relative to its file, or to --data."


class Plan(Lookup):
    def __init__(
        self,
        request: Request,
        study: Study | None = None,
        adopted: bool = False,
        graph: Graph | None = None,
    ) -> None:
        self.declared = study or load_study(request.study, request.data)
        super().__init__(request, self.declared, adopted, graph)
        self.study = self.declared.settled(self._decides)
        self.selected = self.study.narrowed(request.only)
        self.conditions = blocks.by_condition(self.selected)

    def anew(self) -> "Plan":
        return Plan(self.request, self.declared, self.adopted, self.graph)

    def is_stale(self, trial: Trial) -> bool:
        return bool((record := self.record(trial)) and code.may_differ(trial, record["source"]))

    def is_finished(self, trial: Trial) -> bool:
        record, measure = self.record(trial), self.study.about.measure
        if record is None or (measure and predates(record, measure)):
            return False
        if self.request.retrain_stale and self.is_stale(trial):
            return False
        return trial.identity not in self.study.projected or bool(self.projection(record["key"]))

    def _decides(self, candidate: Trial) -> Record | None:
        """Its record, unless it is about to be trained again."""
        is_redone = self.request.retrain_stale and self.is_stale(candidate)
        return None if is_redone else self.record(candidate)

    def copy_record(self, trial: Trial) -> Record | None:
        """The trial's record, made from that of a finished equivalent one."""
        needs_fit = trial.identity in self.study.projected
        for other in equivalent_trials(trial) if not needs_fit else ():
            if (
                (record := self.record(other))
                and self.is_finished(other)
                and not self.is_stale(other)
            ):
                return record | trial.columns() | {"key": trial.key(record["fingerprint"])}
        return None

    def unfinished(self, trials: Iterable[Trial]) -> list[Trial]:
        return [trial for trial in trials if not self.is_finished(trial)]

    @cached_property
    def pending(self) -> list[Trial]:
        return self.unfinished(self.selected)

    def counted(self, trials: Iterable[Trial]) -> list[Trial]:
        """Each training once, though a search's pick is also one of its candidates."""
        return list(
            {t.identity: t for t in trials if not (t.search and t.search.covers(t))}.values()
        )

    @cached_property
    def _users_seconds(self) -> dict[tuple[str, ...], float]:
        times = defaultdict(list)
        for record in filter(is_users, self.imported[0].values()):
            times[record["task"], record["dataset"], record["method"]].append(
                record["seconds"] or 0
            )
        return {place: fmean(some) for place, some in times.items()}

    def seconds(self, trial: Trial) -> float | None:
        """An estimate. Of a user's method, nothing is known but its earlier records."""
        if isinstance(trial.method, ScriptMethod):
            return self._users_seconds.get((trial.task, trial.dataset.name, trial.method.name))
        return trial_seconds(trial)

    def allowance(self, trial: Trial) -> float:
        """The seconds to plan for. Without an estimate, a method counts as a network."""
        return trial_seconds(trial) if (seconds := self.seconds(trial)) is None else seconds

    @cached_property
    def blocks(self) -> list[blocks.Block]:
        """The jobs for what is pending."""
        return blocks.divide(self.pending, self.allowance)

    @cached_property
    def results(self) -> list[Record]:
        """For `runs.csv`. A trial describes itself anew, since defaults and columns can change."""
        alike = defaultdict(list)
        for trial in (*self.study.trials, *self.study.shown):
            alike[trial.identity].append(trial)
        return [
            record
            | first.columns()
            | {"listed_as": spell_listings(one for t in (first, *rest) for one in t.listed)}
            for first, *rest in alike.values()
            if (record := self.record(first))
        ]

    def require_files(self, datasets: Iterable[Dataset]) -> None:
        for dataset in {dataset.name: dataset for dataset in datasets}.values():
            if missing := [f for f in dataset.source.files(self.request.data) if not f.is_file()]:
                way_out = _WAY_OUT if dataset.size.nodes else _WHERE_TABLES_ARE
                raise UserError(f"{dataset.title}: the file {missing[0]} is missing. {way_out}")
