"""The Snakefile's answers: which files a job needs, what it may use, and which are out of date."""

import json
import math
import os
import shlex
import sys
from collections.abc import Callable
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
from goodie.spec.trial import Trial
from goodie.study import memory
from goodie.study.blocks import Block, members
from goodie.study.cost import embedding_seconds
from goodie.study.equivalents import distinct
from goodie.study.folder import Folder
from goodie.study.plan import Plan
from goodie.workflow import deployment
from goodie.workflow.leftovers import current_blocks, holds, leftovers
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
        if not (trials := members(self.plan.conditions, block := Block(**wildcards))):
            sys.exit(f"Error: The study has no file {block}. --summary lists its files.")
        return trials

    def _left(self, wildcards: Any) -> list[Trial]:
        return self.plan.unfinished(self.trials(wildcards))

    def _check_graph(self, name: str) -> bool:
        with suppress(OSError, ValueError, KeyError, EOFError, BadZipFile):
            return Graph.load(self.folder.graph(name)).fingerprint in self.plan.fingerprints(name)
        return False

    def dataset_files(self, wildcards: Any) -> list[Any]:
        files = self.plan.datasets[wildcards.dataset].source.files(self.plan.request.data)
        return [ancient(os.path.normpath(file)) for file in files if file.is_file()]

    def inputs(self, pattern: str, is_current: Callable[[Any], bool]) -> Callable[[Any], list[str]]:
        """A file that `embed` and `train` read. It is built again unless it `is_current`."""

        def files(wildcards: Any) -> list[str]:
            file = Path(pattern.format_map(wildcards))
            if not self._has_work(wildcards):
                return [ancient(str(file))] if file.exists() and is_current(wildcards) else []
            if not is_current(wildcards):
                self._outdated(file)
            # Were it `ancient` and built again, Snakemake would pass over the job, even if forced.
            return [str(file)]

        return files

    def _has_work(self, wildcards: Any) -> bool:
        """Also marks a block's file as outdated, if it lacks a trial or differs from the store."""
        if wildcards.get("kind"):
            return not self.folder.embedding(**wildcards).exists()
        file = self.folder.cell(block := Block(**wildcards))
        if left := self._left(wildcards):
            self.asked.add(block)
        elif holds(file, list(map(self.plan.record, self.trials(wildcards)))):
            return False
        self._outdated(file)
        # With nothing left, the job copies from the store. It reads the graph only if that exists.
        return bool(left) or self.folder.graph(block.dataset).exists()

    def is_prepared(self, wildcards: Any) -> bool:
        return self._is_prepared(wildcards.dataset)

    def walks(self, wildcards: Any) -> list[tuple[str, int]]:
        """The kinds and seeds of the embeddings that a block waits for."""
        left = self._left(wildcards)
        return sorted({(kind, trial.seed) for trial in left if (kind := trial.method.embedding)})

    def candidates(self, wildcards: Any) -> list[Block]:
        """The blocks of the searches that a block waits for."""
        searches = {trial.search for trial in self._left(wildcards) if trial.search}
        awaited = {t.identity for search in searches for some in search.trials for t in some}
        left = ((block, self._left(block._asdict())) for block in self.plan.blocks if awaited)
        return [
            b for b, some in left if any(t.is_candidate and t.identity in awaited for t in some)
        ]

    def report_inputs(self, outputs: list[Output]) -> list[str]:
        if reported(self.folder.path) != set(map(str, outputs)) or leftovers(self.plan, outputs):
            self._outdated(self.folder.path / "report.html")
        return [self.path(file) for output in outputs for file in output.files]

    def blocks(self) -> list[Block]:
        """Those behind `runs.csv`. What the store has whole needs no job."""
        plan, (records, projections) = self.plan, self.plan.imported
        self.gathers = True
        unknown = not records.keys() <= plan.store.keys()
        unknown |= any(plan.projection(key) != rows for key, rows in projections.items())
        with suppress(OSError):
            unknown |= About.path(plan.folder.runs).read_text("utf-8") != plan.study.about.text()
        if unknown or plan.pending or not holds(self.folder.runs, plan.results):
            self._outdated(self.folder.runs)
        done = (block for block in current_blocks(plan) if not plan.request.only)
        return sorted({*plan.blocks, *done})

    def place(self, trains: bool) -> dict[str, object]:
        """A job's card and partition. One that needs no card stays out of the cards' partition."""
        request = self.plan.request
        on_card = request.device != "cpu"
        partition = request.partition
        if not trains:
            partition = request.cpu_partition or ("" if on_card else partition)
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
        return sum(map(self.plan.allowance, distinct(self.plan.unfinished(trials)))), trials

    def seconds(self, wildcards: Any) -> int:
        return round(self._work(wildcards)[0])

    def minutes(self, wildcards: Any, attempt: int) -> int:
        return (10 + math.ceil(3 * self.seconds(wildcards) / 60)) * 2 ** (attempt - 1)

    def megabytes(self, wildcards: Any, attempt: int) -> int:
        return self._with_overhead(
            max(map(memory.trial_megabytes, self._work(wildcards)[1])), attempt
        )

    def probe_megabytes(self, wildcards: Any, attempt: int) -> int:
        return self._with_overhead(memory.PROCESS_MEGABYTES, attempt)

    def _with_overhead(self, megabytes: int, attempt: int) -> int:
        """A cluster's job also holds two Snakemake processes, which each expand the study."""
        if self.plan.request.device != "cpu":
            megabytes += memory.CUDA_HOST_MEGABYTES
        if self.workflow.non_local_exec:
            megabytes += 2 * memory.planning_megabytes(
                len(self.plan.study.trials + self.plan.study.shown)
            )
        return megabytes * 2 ** (attempt - 1)
