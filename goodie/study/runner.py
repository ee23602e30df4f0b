"""Trains trials on one graph and makes their records."""

from functools import partial

import torch

from goodie.data.graph import Graph
from goodie.fitting.call import Called, call
from goodie.fitting.trial import TrialData
from goodie.records import provenance
from goodie.records.migrations import FORMAT
from goodie.records.schema import Record, complete
from goodie.records.store import Store
from goodie.spec.method import Method
from goodie.spec.trial import Trial
from goodie.study import code
from goodie.study.derived import embedding
from goodie.study.isolation import call_apart
from goodie.study.script import ScriptMethod
from goodie.training.problem import Fit, Problem, Settings


class Runner:
    """Consecutive trials of one cell and seed share their split, mask and propagated features."""

    def __init__(self, graph: Graph, device: torch.device, store: Store | None = None) -> None:
        self.graph, self.device, self.store = graph, device, store
        self._data: dict[object, TrialData] = {}

    def data(self, trial: Trial) -> TrialData:
        inputs = (trial.condition, trial.seed, trial.dataset.split_text, trial.self_loops)
        if inputs not in self._data:
            self._data.clear()  # free the last one before building the next
            walks = partial(embedding, self.graph, seed=trial.seed, store=self.store)
            self._data[inputs] = TrialData(self.graph, trial, self.device, walks)
        return self._data[inputs]

    def run(self, trial: Trial) -> tuple[Record, Fit]:
        data, method = self.data(trial), trial.method

        def run(method: Method, problem: Problem, settings: Settings) -> Called:
            if isinstance(method, ScriptMethod):
                return call_apart(method, problem, settings, data.task.questions)
            return call(method.load(), problem, settings, data.task.questions)

        if trial.dataset.budget.pooled:
            from goodie.fitting.pooled import call_pooled  # its imports take a second

            called, held = call_pooled(run, method, data.problem, trial.settings, trial.metric)
            record = data.measure(called.fit.scores, "shares", held)
        else:
            called = run(method, data.problem, trial.settings)
            kind = "pairs" if called.scored_pairs else method.scores
            record = data.measure(called.fit.scores, kind)

        fit = called.fit
        record |= trial.columns()
        record |= {
            "epochs": fit.epochs,
            "best_epoch": fit.best_epoch,
            "train_seconds": round(fit.train_seconds, 3),
            "train_cpu_seconds": round(fit.train_cpu_seconds, 3),
            "seconds": round(called.seconds, 3),
            "cpu_seconds": round(called.cpu_seconds, 3),
            "chosen": dict(fit.chosen) or None,
            "device": self.device.type,
            "hardware": hardware(self.device),
            "threads": called.threads,
            "versions": provenance.versions(),
            "commit": provenance.commit(),
            "source": code.source(trial),
            "fingerprint": self.graph.fingerprint,
            "key": trial.key(self.graph.fingerprint),
            "format": FORMAT,
        }
        if fit.attention is not None:
            means = (round(weight, 4) for weight in fit.attention.mean(dim=0).tolist())
            record["attention_labels"], record["attention_features"] = means
            record["attention_std"] = round(fit.attention[:, 0].std(correction=0).item(), 4)
        return complete(record), fit


def hardware(device: torch.device) -> str:
    return torch.cuda.get_device_name(device) if device.type == "cuda" else provenance.processor()
