"""Finds a trial's record: in the store, or among those that a run takes in."""

from collections import defaultdict
from functools import cache, cached_property
from itertools import islice

from goodie.data.datasets import DATASETS
from goodie.data.graph import Graph
from goodie.errors import UserError
from goodie.paths import COMMITTED_RUNS
from goodie.records.runs import read_projections, read_runs
from goodie.records.schema import Record
from goodie.records.store import DamagedRecordError, Seen, Store
from goodie.spec.trial import Trial
from goodie.study.contents import Content, content_of, notes, seen_in
from goodie.study.folder import Folder
from goodie.study.request import Request
from goodie.study.soundness import fault
from goodie.study.study import Study


class Lookup:
    """A snapshot: each answer is looked up once, when it is first needed."""

    def __init__(self, request: Request, study: Study, adopted: bool, graph: Graph | None) -> None:
        """Once all that counts is `adopted`, nothing is imported. A job has its `graph`."""
        self.request, self.study, self.adopted, self.graph = request, study, adopted, graph
        self.store, self.folder = Store(request.out), Folder(request.out / study.name)
        self.datasets = {t.dataset.name: t.dataset for t in (*study.shown, *study.trials)}
        self.damaged: set[str] = set()  # the keys met so far
        self.last_seen, self.content = cache(self._last_seen), cache(self._content)
        self.record = cache(self._record)

    @cached_property
    def imported(self) -> tuple[dict[str, Record], dict[str, str]]:
        """Records and projections that the store may lack: a clone's, or those to `--reuse`."""
        records: list[Record] = []
        projections: dict[str, str] = {}
        if self.adopted:
            return {}, {}
        if (reuse := self.request.reuse) and reuse.is_dir():
            records, projections = Store(reuse).everything(fault)
        elif reuse:
            records = read_runs(reuse, fault, skip=self.store.keys())
            projections = read_projections(reuse)
        if self.folder.runs.exists():
            records += self._gathered.values()
            projections |= read_projections(self.folder.runs)
        return {record["key"]: record | {"listed_as": ""} for record in records}, projections

    @cached_property
    def _gathered(self) -> dict[str, Record]:
        """The records in the study's own `runs.csv`."""
        try:
            found = read_runs(self.folder.runs, fault)
        except UserError as error:
            way_out = "Move it away, and it is written anew from the store."
            raise UserError(f"{error} {way_out}") from None
        return {record["key"]: record for record in found}

    @cached_property
    def _committed(self) -> dict[str, Record]:
        """In their own folder they come first, or a user's rerun of a trial would replace one."""
        is_theirs = self.folder.runs == COMMITTED_RUNS and COMMITTED_RUNS.exists()
        return self._gathered if is_theirs and not self.request.retrain_stale else {}

    @cached_property
    def _offered(self) -> dict[str, list[str]]:
        """By dataset, the fingerprints of the records that come in."""
        pairs = dict.fromkeys((r["dataset"], r["fingerprint"]) for r in self.imported[0].values())
        return {name: [one for of, one in pairs if of == name] for name in self.datasets}

    def _noted_as(self, name: str) -> str:
        """Studies share the store, so a user's dataset keeps off the built-in one's note."""
        shadows = name in DATASETS and self.datasets[name].source != DATASETS[name].source
        return f"{name} (own)" if shadows else name

    def _last_seen(self, name: str) -> Seen:
        return self.store.dataset(self._noted_as(name))

    def note(self, name: str, seen: Seen) -> None:
        self.store.note_dataset(self._noted_as(name), seen)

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
        return key in self.imported[0] or self.store.record_path(key).exists()

    def _record(self, trial: Trial) -> Record | None:
        for key in map(trial.key, self.fingerprints(trial.dataset.name)):
            try:
                if (record := self.store.get(key)) and fault(record):
                    raise DamagedRecordError(key)
                if record := self._committed.get(key) or record or self.imported[0].get(key):
                    return record
            except DamagedRecordError:
                self.damaged.add(key)
        return None

    def projection(self, key: str) -> str:
        path = self.store.projection_path(key)
        return path.read_text() if path.exists() else self.imported[1].get(key, "")
