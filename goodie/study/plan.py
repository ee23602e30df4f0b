"""What a study has, and what it lacks. A plan only reads: the store decides, not file times."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache, cached_property
from itertools import islice

from goodie.data.graph import Graph
from goodie.errors import UserError
from goodie.records.runs import read_projections, read_runs
from goodie.records.schema import Record
from goodie.records.store import DamagedRecordError, Store
from goodie.spec.dataset import Dataset
from goodie.spec.listing import spell_listings
from goodie.spec.metrics import METRICS
from goodie.spec.trial import Trial
from goodie.study import blocks, code
from goodie.study.contents import Content, content_of, notes, seen_in
from goodie.study.cost import twins
from goodie.study.folder import Folder
from goodie.study.request import Request
from goodie.study.soundness import fault
from goodie.study.study import Study, load_study

_WAY_OUT = "Put it there, drop --data and GOODIE_DATA to download it, or narrow --datasets."
_WHERE_TABLES_ARE = "Paths in a study are relative to its file, or to --data."


class Plan:
    """A snapshot: each answer is looked up once, when it is first needed."""

    def __init__(
        self,
        request: Request,
        study: Study | None = None,
        adopted: bool = False,
        graph: Graph | None = None,
    ) -> None:
        """Once all that counts is `adopted`, only the store is read. A job has its `graph`."""
        self.request, self.adopted, self.graph = request, adopted, graph
        self.study = self.declared = study or load_study(request.study, request.data)
        self.store, self.folder = Store(request.out), Folder(request.out / self.study.name)
        self.datasets = {t.dataset.name: t.dataset for t in (*self.study.shown, *self.study.trials)}
        self.damaged: set[str] = set()  # the keys met so far
        self.last_seen, self.content = cache(self.store.dataset), cache(self._content)
        self.record = cache(self._record)
        self.study = self.declared.settled(self._decides)
        self.selected = self.study.narrowed(request.only)
        self.cells = blocks.by_cell(self.selected)

    def anew(self) -> "Plan":
        return Plan(self.request, self.declared, self.adopted, self.graph)

    @cached_property
    def arrived(self) -> tuple[dict[str, Record], dict[str, str]]:
        """Records and projections that the store may lack: a clone's, or those to `--reuse`."""
        records: list[Record] = []
        projections: dict[str, str] = {}
        if self.adopted:
            return {}, {}
        if (reuse := self.request.reuse) and reuse.is_dir():
            records, projections = Store(reuse).everything(fault)
        elif reuse:
            records, projections = read_runs(reuse, fault), read_projections(reuse)
        if self.folder.runs.exists():
            try:
                records += read_runs(self.folder.runs, fault)
            except UserError as error:
                way_out = "Move it away, and it is written anew from the store."
                raise UserError(f"{error} {way_out}") from None
            projections |= read_projections(self.folder.runs)
        return {record["key"]: record | {"listed_as": ""} for record in records}, projections

    @cached_property
    def _offered(self) -> dict[str, list[str]]:
        """By dataset, the fingerprints of the records that come in."""
        pairs = dict.fromkeys((r["dataset"], r["fingerprint"]) for r in self.arrived[0].values())
        return {name: [one for of, one in pairs if of == name] for name in self.datasets}

    def _content(self, name: str) -> Content:
        dataset, last = self.datasets[name], self.last_seen(name)
        if self.graph:
            return Content(seen_in(self.graph))
        if self.adopted and not dataset.fingerprint:
            return Content(last)
        return content_of(dataset, self.request.data, last, self._offered[name])

    def fingerprints(self, name: str) -> list[str]:
        """Those under which the dataset's records count."""
        return self.content(name).seen.fingerprints

    @cached_property
    def notes(self) -> list[str]:
        """Wherever records or files have other data than a reader would take them to have."""
        passed_over = defaultdict[str, list[str]](list)
        for trial in self.study.trials:
            if not self.record(trial):
                name = trial.dataset.name
                known = [*self._offered[name], *self.last_seen(name).fingerprints]
                others = (one for one in known if one not in self.fingerprints(name))
                passed_over[name] += islice((o for o in others if self._exists(trial.key(o))), 1)
        used = dict.fromkeys(trial.dataset.name for trial in self.study.trials)
        found = (notes(self.datasets[n], self.content(n), passed_over[n]) for n in used)
        return [line for lines in found for line in lines]

    def _exists(self, key: str) -> bool:
        return key in self.arrived[0] or self.store.record_path(key).exists()

    def _record(self, trial: Trial) -> Record | None:
        for key in map(trial.key, self.fingerprints(trial.dataset.name)):
            try:
                if (record := self.store.get(key)) and fault(record):
                    raise DamagedRecordError(key)
                if record := record or self.arrived[0].get(key):
                    return record
            except DamagedRecordError:
                self.damaged.add(key)
        return None

    def projection(self, key: str) -> str:
        path = self.store.projection_path(key)
        return path.read_text() if path.exists() else self.arrived[1].get(key, "")

    def is_stale(self, trial: Trial) -> bool:
        return bool((record := self.record(trial)) and code.may_differ(trial, record["source"]))

    def is_finished(self, trial: Trial) -> bool:
        record = self.record(trial)
        if record is None or self._predates_measure(record):
            return False
        if self.request.retrain_stale and self.is_stale(trial):
            return False
        return trial.identity not in self.study.projected or bool(self.projection(record["key"]))

    def _predates_measure(self, record: Record) -> bool:
        """Node records gained the log loss and the AUC together."""
        name, is_old = self.study.about.measure, record["test_log_loss"] is None
        is_asked = (
            name and record["task"] == "node" and METRICS[name].applies("node", record["classes"])
        )
        return bool(is_old and is_asked and record[f"test_{name}"] is None)

    def _decides(self, candidate: Trial) -> Record | None:
        """Its record, unless it is about to be trained again."""
        is_redone = self.request.retrain_stale and self.is_stale(candidate)
        return None if is_redone else self.record(candidate)

    def stand_in(self, trial: Trial) -> Record | None:
        """The trial's record, made from that of a finished twin."""
        needs_fit = trial.identity in self.study.projected
        for twin in twins(trial) if not needs_fit else ():
            if (record := self.record(twin)) and self.is_finished(twin) and not self.is_stale(twin):
                return record | trial.columns() | {"key": trial.key(record["fingerprint"])}
        return None

    def unfinished(self, trials: Iterable[Trial]) -> list[Trial]:
        return [trial for trial in trials if not self.is_finished(trial)]

    @cached_property
    def pending(self) -> list[Trial]:
        return self.unfinished(self.selected)

    @cached_property
    def blocks(self) -> list[blocks.Block]:
        return blocks.divide(self.cells)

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
