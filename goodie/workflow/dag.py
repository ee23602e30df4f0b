"""The Snakefile's answers: which files a job needs, what it may use, and which are out of date."""

import json
import math
import os
import shlex
import sys
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from snakemake.io import ancient

from goodie import allocator
from goodie.analysis.outputs import Output, reported
from goodie.data.graph import Graph
from goodie.errors import UserError
from goodie.paths import python_path
from goodie.records.about import About
from goodie.records.runs import read_runs
from goodie.spec.trial import Trial
from goodie.study.blocks import Block, members
from goodie.study.cost import (
    CUDA_HOST_MEGABYTES,
    PROCESS_MEGABYTES,
    embedding_seconds,
    planning_megabytes,
    total_seconds,
    trial_megabytes,
)
from goodie.study.folder import Folder
from goodie.study.plan import Plan
from goodie.workflow import deployment
from goodie.workflow.leftovers import leftovers
from goodie.workflow.run import is_launched


class Dag:
    def __init__(self, plan: Plan, workflow: Any) -> None:
        self.plan, self.workflow = plan, workflow
        # Paths as a person would type them: relative, if the results are in the working folder.
        path, here = plan.folder.path, plan.folder.path if is_launched(plan) else Path.cwd()
        self.folder = Folder(path.relative_to(here) if path.is_relative_to(here) else path)
        if {"{", "}"} & set(str(self.folder.path)):
            raise UserError(f"Snakemake reads the braces in {path} as wildcards. Rename it.")
        self.asked: set[Block] = set()  # the blocks that this run trains
        self.gathers = False  # whether it goes on to `runs.csv`
        self._is_prepared = cache(self._check_graph)

    def path(self, name: str) -> str:
        return str(self.folder.path / name)

    def command(self, is_deployed: bool) -> str:
        """The start of a job's command line. A deployed environment brings its own Python."""
        paths = deployment.variables(self.plan) if is_deployed else {"PYTHONPATH": python_path()}
        words = ["env", *(f"{name}={value}" for name, value in (paths | allocator.GLIBC).items())]
        words.append("python" if is_deployed else sys.executable)
        request = replace(self.plan.request, reuse=None)  # those records are adopted by then
        if self.workflow.remote_exec:  # the scheduler has assigned the card
            request = replace(request, jobs_per_card=0)
        config = json.dumps(request.config())
        return shlex.join([*words, "-m", "goodie", "step", config])

    def _outdated(self, file: Path) -> None:
        """Snakemake compares times. Only the store knows that a file lacks a trial or a revision.

        `forcefiles` is what --forcerun fills, without also making the file a target.
        """
        if os.path.lexists(file):
            self.workflow.dag.forcefiles.add(str(file))

    def trials(self, wildcards: Any) -> list[Trial]:
        if not (trials := members(self.plan.cells, block := Block(**wildcards))):
            sys.exit(f"Error: The study has no cell {block}. --summary lists its files.")
        return trials

    def _is_stored(self, wildcards: Any) -> bool:
        return not self.plan.unfinished(self.trials(wildcards))

    def _holds(self, file: Path, records: list[Any]) -> bool:
        with suppress(UserError):
            return read_runs(file) == records
        return False

    def _check_graph(self, name: str) -> bool:
        with suppress(OSError, ValueError, KeyError, EOFError, BadZipFile):
            return Graph.load(self.folder.graph(name)).fingerprint in self.plan.fingerprints(name)
        return False

    def dataset_files(self, wildcards: Any) -> list[Any]:
        files = self.plan.datasets[wildcards.dataset].source.files(self.plan.request.data)
        return [ancient(os.path.normpath(file)) for file in files if file.is_file()]

    def _shared_inputs(self, dataset: str) -> list[str]:
        """The graph and, unless the device is the CPU, this run's own check of the cards.

        A job that has to run takes them as they are. Were they `ancient` and built again,
        Snakemake would pass over that job, even if it is forced.
        """
        if not self._is_prepared(dataset):
            self._outdated(self.folder.graph(dataset))
        if self.plan.request.device == "cpu":
            return [str(self.folder.graph(dataset))]
        self._outdated(self.folder.device)
        return [str(self.folder.graph(dataset)), str(self.folder.device)]

    def embed_inputs(self, wildcards: Any) -> list[Any]:
        files = self._shared_inputs(wildcards.dataset)
        return list(map(ancient, files)) if self.folder.embedding(**wildcards).exists() else files

    def train_inputs(self, wildcards: Any) -> list[Any]:
        if self._is_stored(wildcards):  # then `recall` mends its file
            return [ancient(str(self.folder.graph(wildcards.dataset)))]
        self.asked.add(block := Block(**wildcards))
        self._outdated(self.folder.cell(block))
        left = self.plan.unfinished(self.trials(wildcards))
        walks = {(kind, trial.seed) for trial in left if (kind := trial.method.embedding)}
        files = (self.folder.embedding(block.dataset, *walk) for walk in sorted(walks))
        return [*self._shared_inputs(block.dataset), *map(str, files), *self._searches(left)]

    def _searches(self, trials: list[Trial]) -> list[str]:
        """The files of the candidates that these trials await."""
        searches = {trial.search for trial in trials if trial.search}
        cells = {Block.of(t) for search in searches for some in search.trials for t in some}
        blocks = (
            block for block in self.plan.blocks if cells and block._replace(seeds="") in cells
        )
        return [str(self.folder.cell(block)) for block in blocks]

    def recall_inputs(self, wildcards: Any) -> list[str]:
        """An input that no rule makes has Snakemake turn to `train`."""
        if self._is_stored(wildcards):
            file = self.folder.cell(Block(**wildcards))
            if not self._holds(file, list(map(self.plan.record, self.trials(wildcards)))):
                self._outdated(file)
                return []
            if not self._is_prepared(wildcards.dataset):
                return []
        return [self.path("nothing to recall")]

    def report_inputs(self, outputs: list[Output]) -> list[str]:
        if reported(self.folder.path) != set(map(str, outputs)) or leftovers(self.plan, outputs):
            self._outdated(self.folder.path / "report.html")
        return [self.path(file) for output in outputs for file in output.files]

    def keys(self, wildcards: Any) -> list[str]:
        return [record["key"] for record in map(self.plan.record, self.trials(wildcards)) if record]

    def cells(self, wildcards: Any) -> list[str]:
        plan, (records, projections) = self.plan, self.plan.arrived
        self.gathers = True
        unknown = any(not plan.store.record_path(key).exists() for key in records)
        unknown |= any(plan.projection(key) != rows for key, rows in projections.items())
        with suppress(OSError):
            unknown |= About.path(plan.folder.runs).read_text("utf-8") != plan.study.about.text()
        if unknown or plan.pending or not self._holds(self.folder.runs, plan.results):
            self._outdated(self.folder.runs)
        return [str(self.folder.cell(block)) for block in plan.blocks]

    def place(self, trains: bool) -> dict[str, object]:
        """A job's card and partition. One that needs no card stays out of the cards' partition."""
        request = self.plan.request
        on_card = request.device != "cpu"
        partition = request.partition
        if not trains:
            partition = request.cpu_partition or partition * (not on_card)
        resources: dict[str, object] = {"slurm_partition": partition}
        if trains and on_card:  # Slurm's plugin would pass both on
            resources |= {"gres": request.gres} if request.gres else {"gpu": 1}
        return {name: value for name, value in resources.items() if value}

    def _work(self, wildcards: Any) -> tuple[float, list[Trial]]:
        """Of `embed` or of `train`: its seconds, and the trials that set its memory."""
        if wildcards.get("kind"):
            dataset = self.plan.datasets[wildcards.dataset]
            walks = (
                t
                for t in self.plan.selected
                if t.dataset.name == dataset.name and t.method.embedding
            )
            return embedding_seconds(dataset), [next(walks)]
        trials = self.trials(wildcards)
        return total_seconds(self.plan.unfinished(trials)), trials

    def seconds(self, wildcards: Any) -> int:
        return round(self._work(wildcards)[0])

    def minutes(self, wildcards: Any, attempt: int) -> int:
        return (10 + math.ceil(3 * self.seconds(wildcards) / 60)) * 2 ** (attempt - 1)

    def megabytes(self, wildcards: Any, attempt: int) -> int:
        return self._with_overhead(max(map(trial_megabytes, self._work(wildcards)[1])), attempt)

    def probe_megabytes(self, wildcards: Any, attempt: int) -> int:
        return self._with_overhead(PROCESS_MEGABYTES, attempt)

    def _with_overhead(self, megabytes: int, attempt: int) -> int:
        """A cluster's job also holds two Snakemake processes, which each expand the study."""
        if self.plan.request.device != "cpu":
            megabytes += CUDA_HOST_MEGABYTES
        if self.workflow.non_local_exec:
            megabytes += 2 * planning_megabytes(len(self.plan.study.trials + self.plan.study.shown))
        return megabytes * 2 ** (attempt - 1)
