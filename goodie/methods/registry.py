"""The methods by name. Planning reads this table, so it must not import torch."""

import importlib
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

from goodie.errors import UserError, choose
from goodie.files import digest

_TRAINED = ("learning_rate", "hidden", "max_epochs", "patience")
_GCN = (*_TRAINED, "dropout")
_GOODIE = (*_TRAINED, "alpha", "tau", "lambda", "contrast")
OWN_TAKES = (*_GCN, "alpha")  # the built-in settings that a user's method gets
_BOTH_TASKS = ("node", "link")


@dataclass(frozen=True)
class Method:
    """A function `(problem, settings) → scores or Fit`, and what a study must know about it."""

    name: str
    title: str
    entry: str | Path  # "module:function" in this package, or a user's file that defines `fit`
    revision: str  # a built-in's must be raised whenever its results change
    takes: tuple[str, ...] = _GCN  # settings whose defaults come from the dataset and the task
    own: Mapping[str, Any] = field(default_factory=dict)  # its other settings, with their defaults
    tasks: tuple[str, ...] = ("node",)
    sees_features: bool = True
    embedding: str | None = None
    in_paper: bool = True
    ranked: bool = True

    def load(self) -> Callable[..., Any]:
        if isinstance(self.entry, str):
            module, function = self.entry.split(":")
            return getattr(importlib.import_module(f"goodie.methods.{module}"), function)
        source = self.entry.read_bytes()  # not cached bytecode, which can outlive a quick edit
        if digest(source) != self.revision:
            raise UserError(f"{self.entry} changed after the run was planned. Run again.")
        name = f"goodie_method_{self.revision}"
        if name not in sys.modules:
            sys.path.append(str(self.entry.parent))  # as a script, it can import files beside it
            sys.modules[name] = loaded = ModuleType(name)
            loaded.__file__ = str(self.entry)
            try:
                exec(compile(source, self.entry, "exec"), vars(loaded))
            except BaseException:
                del sys.modules[name]
                raise
        return sys.modules[name].fit


def own_method(name: str, file: Path, settings: Mapping[str, Any], **traits: Any) -> Method:
    """A user's method. The file's bytes are its revision."""
    revision = digest(file.read_bytes())
    return Method(name, name, file, revision, OWN_TAKES, settings, in_paper=False, **traits)


def _goodie(label_step: str, aggregation: str, output_activation: bool) -> dict[str, Any]:
    return {
        "fusion": "attention",
        "label_step": label_step,
        "aggregation": aggregation,
        "output_activation": output_activation,
    }


def _control(name: str, title: str, entry: str, revision: str, **traits: Any) -> Method:
    return Method(name, title, entry, revision, in_paper=False, **traits)


_WALKS: dict[str, Any] = {"takes": (), "sees_features": False}
METHODS = {
    method.name: method
    for method in (
        Method("mlp", "MLP", "mlp:fit", "1", own={"eval_dropout": True}),
        Method("gcn", "GCN", "gcn:zero_filled", "1", tasks=_BOTH_TASKS),
        Method("gcn-nm", "GCN-NM", "gcn:neighbour_mean", "1", tasks=_BOTH_TASKS),
        Method("gcnmf", "GCNMF", "gcnmf:fit", "1", own={"components": 5}),
        Method("pagnn", "PaGNN", "pagnn:fit", "1"),
        Method("deepwalk", "DeepWalk", "walks:deepwalk", "1", embedding="deepwalk", **_WALKS),
        Method("node2vec", "Node2Vec", "walks:node2vec", "1", embedding="node2vec", **_WALKS),
        Method(
            "node2vec-feat",
            "Node2Vec + features",
            "walks:with_features",
            "1",
            (),
            embedding="node2vec",
        ),
        Method(
            "node2vec-gnn",
            "Node2Vec + GNN",
            "walks:with_gcn",
            "1",
            sees_features=False,
            embedding="node2vec",
        ),
        Method("gcn-lpa", "GCN-LPA", "gcn_lpa:fit", "1"),
        Method(
            "correct-smooth",
            "Correct & Smooth",
            "correct_smooth:fit",
            "1",
            (*_GCN, "alpha"),
            {"eval_dropout": True, "autoscale": True},
        ),
        Method("lp", "LP", "lp:fit", "1", ("alpha",), tasks=_BOTH_TASKS, sees_features=False),
        Method("fp", "FP", "gcn:propagated", "1", tasks=_BOTH_TASKS),
        Method(
            "goodie",
            "GOODIE",
            "goodie:fit",
            "1",
            _GOODIE,
            _goodie("residual", "mean", False),
            _BOTH_TASKS,
        ),
        _control("pcfi", "PCFI", "pcfi:fit", "1", own={"decay": 0.9, "beta": 1.0}),
        _control("fisf", "FISF", "fisf:fit", "1", own={"decay": 0.9, "beta": 0.9, "gamma": 0.7}),
        _control("gcn-mask", "GCN + mask", "gcn:with_mask", "1"),
        _control("gcn-symmetric", "GCN, symmetric", "gcn:symmetric", "1", tasks=_BOTH_TASKS),
        _control("lp-tuned", "LP, tuned", "lp:tuned", "1", takes=(), sees_features=False),
        _control(
            "correct-smooth-fixed",
            "Correct & Smooth, fixed",
            "correct_smooth:fit",
            "1",
            takes=(*_GCN, "alpha"),
            own={"eval_dropout": False, "autoscale": False},
        ),
        _control(
            "goodie-as-described",
            "GOODIE as described",
            "goodie:fit",
            "1",
            takes=_GOODIE,
            own=_goodie("restore", "symmetric", True),
        ),
        _control(
            "lp-all-labels",
            "LP, all labels",
            "lp:all_labels",
            "1",
            takes=(),
            own={"alpha": 0.9},
            sees_features=False,
            ranked=False,
        ),
    )
}


def method_named(name: str) -> Method:
    return METHODS[choose("method", name, METHODS)]


def setting_names(method: Method, task: str) -> list[str]:
    """A link encoder is trained, even where the node method is not."""
    return list(dict.fromkeys([*method.takes, *(_TRAINED if task == "link" else ()), *method.own]))
