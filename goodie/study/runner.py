"""Trains trials on one graph and makes their records."""

import random
import time
from functools import partial
from typing import Any

import numpy as np
import torch

from goodie.data.graph import Graph
from goodie.study import provenance
from goodie.study.embeddings import embedding
from goodie.study.records import FORMAT, Record, complete
from goodie.study.store import Store
from goodie.study.trial import Trial
from goodie.training.cell import Cell
from goodie.training.loop import isolated
from goodie.training.problem import Fit


class Runner:
    """Consecutive trials of one cell share its split, mask and propagated features."""

    def __init__(self, graph: Graph, device: torch.device, store: Store | None = None) -> None:
        self.graph, self.device, self.store = graph, device, store
        self._cells: dict[tuple[Any, ...], Cell] = {}

    def cell(self, trial: Trial) -> Cell:
        if trial.cell not in self._cells:
            self._cells.clear()  # free the last cell before building the next
            self._cells[trial.cell] = Cell(
                self.graph,
                trial.dataset.development,
                trial.task,
                trial.mask,
                trial.missing_rate,
                trial.seed,
                self.device,
                partial(embedding, self.graph, seed=trial.seed, store=self.store),
            )
        return self._cells[trial.cell]

    def run(self, trial: Trial) -> tuple[Record, Fit]:
        cell, method = self.cell(trial), trial.method.load()
        random.seed(trial.seed)  # for a user's method; the built-in ones use neither
        np.random.seed(trial.seed)  # noqa: NPY002
        started, started_cpu = time.perf_counter(), time.process_time()
        with isolated(trial.seed, self.device):
            result = method(cell.problem, dict(trial.settings))
        seconds, cpu_seconds = time.perf_counter() - started, time.process_time() - started_cpu
        fit = Fit.of(result)

        record = cell.measure(fit.scores) | {
            "task": trial.task,
            "dataset": trial.dataset.name,
            "method": trial.method.name,
            "variant": trial.variant,
            "mask": trial.mask or "",
            "missing_rate": trial.missing_rate,
            "seed": trial.seed,
            "epochs": fit.epochs,
            "best_epoch": fit.best_epoch,
            "train_seconds": round(fit.train_seconds, 3),
            "train_cpu_seconds": round(fit.train_cpu_seconds, 3),
            "seconds": round(seconds, 3),
            "cpu_seconds": round(cpu_seconds, 3),
            "settings": dict(trial.settings),
            "chosen": dict(fit.chosen) or None,
            "device": self.device.type,
            "hardware": hardware(self.device),
            "threads": torch.get_num_threads(),
            "versions": provenance.versions(),
            "commit": provenance.commit(),
            "source": provenance.source_hash(),
            "revision": trial.method.revision,
            "fingerprint": self.graph.fingerprint,
            "key": trial.key(self.graph.fingerprint),
            "format": FORMAT,
        }
        if fit.attention is not None:
            means = (round(weight, 4) for weight in fit.attention.mean(dim=0).tolist())
            record["attention_labels"], record["attention_features"] = means
        return complete(record), fit


def hardware(device: torch.device) -> str:
    return torch.cuda.get_device_name(device) if device.type == "cuda" else provenance.processor()
