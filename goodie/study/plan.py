"""One run of a study: what is done, what is left, and the jobs that will do it.

The store decides what is trained, not Snakemake's file times. A plan is made once, when a run
starts, and saved. Every job reads that copy, so a node sees the DAG that the submitting host saw.
"""

from __future__ import annotations

import pickle
import uuid
from dataclasses import dataclass
from pathlib import Path

from goodie.data.catalog import Dataset, Tables
from goodie.errors import UserError
from goodie.files import atomic
from goodie.study import folder as study_folder
from goodie.study.cost import trial_seconds
from goodie.study.inventory import ANY_ORIGIN, Inventory, origin, take_inventory
from goodie.study.jobs import Job, embedding_jobs, group
from goodie.study.provenance import source_hash
from goodie.study.request import Request
from goodie.study.store import Store
from goodie.study.study import Study
from goodie.study.trial import Trial

PLAN_VARIABLE = "GOODIE_PLAN"


@dataclass(frozen=True)
class Plan:
    request: Request
    study: Study
    selected: list[Trial]  # the study's trials after narrowing
    pending: list[Trial]
    stale: list[str]  # the keys of records that other source made
    damaged: list[str]
    fingerprints: dict[str, str]  # of the datasets that are known without reading them
    jobs: dict[str, Job]
    embeddings: dict[str, Job]
    steps: str  # this run's own folder for receipts, inside the study's folder

    @property
    def store(self) -> Store:
        return Store(self.request.out)

    @property
    def folder(self) -> Path:
        return self.request.out / self.study.name

    @property
    def datasets(self) -> dict[str, Dataset]:
        """Those that jobs need."""
        return {job.dataset.name: job.dataset for job in self.jobs.values()}

    def receipt(self, stage: str, name: str) -> Path:
        return self.folder / self.steps / stage / name

    @property
    def path(self) -> Path:
        return self.folder / self.steps / "plan.pickle"

    def known_fingerprints(self) -> dict[str, str]:
        receipts = {name: self.receipt("prepare", name) for name in self.datasets}
        return self.fingerprints | {n: p.read_text() for n, p in receipts.items() if p.exists()}

    def inventory(self) -> Inventory:
        """The study's records now."""
        return take_inventory(self.study, self.store, self.known_fingerprints())

    def save(self, path: Path) -> Path:
        with atomic(path) as draft:
            draft.write_bytes(pickle.dumps(self))
        return path

    @staticmethod
    def load(path: Path) -> Plan:
        return pickle.loads(path.read_bytes())


def make_plan(request: Request, study: Study, dry_run: bool) -> Plan:
    """Reads the output folder, and changes nothing."""
    store, selected = Store(request.out), study.narrowed(request.only)
    arrived, projections = study_folder.written(request.out / study.name)
    datasets = {trial.dataset.name: trial.dataset for trial in study.trials}
    seen = {record["dataset"]: (record["fingerprint"], "") for record in arrived}
    seen |= {name: entry for name in datasets if (entry := store.dataset(name))}
    inventory = take_inventory(study, store, {n: entry[0] for n, entry in seen.items()}, arrived)

    done = {trial: inventory.done[trial] for trial in selected if trial in inventory.done}
    stale = [record["key"] for record in done.values() if record["source"] != source_hash()]
    redone = set(stale if request.retrain_stale else ())

    def is_finished(trial: Trial) -> bool:
        if trial not in done or (key := done[trial]["key"]) in redone:
            return False
        projected = key in projections or store.projection_path(key).exists()
        return projected or trial.identity not in study.projected

    pending = [trial for trial in selected if not is_finished(trial)]
    wanted, unfinished = ({trial.dataset.name for trial in some} for some in (selected, pending))

    def is_unchanged(name: str) -> bool:
        """Records that came from elsewhere are trusted until their dataset has to be read."""
        if name not in wanted:  # nothing would be trained in their place
            return True
        if not (last_origin := seen[name][1]):
            return name not in unfinished
        return origin(datasets[name], request.data) in (ANY_ORIGIN, last_origin)

    fingerprints = {name: seen[name][0] for name in datasets if name in seen and is_unchanged(name)}
    # If a dataset may have changed, its finished trials go along, and their jobs look again.
    costs = {trial: trial_seconds(trial) for trial in pending}
    queued = [
        trial for trial in selected if trial in costs or trial.dataset.name not in fingerprints
    ]
    jobs = group({trial: costs.get(trial, 0) for trial in queued})
    for dataset in {job.dataset.name: job.dataset for job in jobs.values()}.values():
        if not dry_run or isinstance(dataset.source, Tables):
            _require_files(dataset, request.data)
    return Plan(
        request,
        study,
        selected,
        pending,
        stale,
        inventory.damaged,
        fingerprints,
        jobs,
        embedding_jobs(pending),
        f"steps/{uuid.uuid4().hex[:8]}",
    )


def _require_files(dataset: Dataset, data: Path | None) -> None:
    if missing := [file for file in dataset.files(data) if not file.is_file()]:
        way_out = (
            "Paths in a study are relative to its file, or to --data."
            if isinstance(dataset.source, Tables)
            else "Put it there, drop --data and GOODIE_DATA to download it, or narrow --datasets."
        )
        raise UserError(f"{dataset.title}: the file {missing[0]} is missing. {way_out}")
