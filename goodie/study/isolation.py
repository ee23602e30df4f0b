"""Calls a method so that its result depends on its problem and its seed, and on nothing else.

A user's method gets a new process for each trial. That process is given a copy of the problem, and
gives back numbers. So it holds no test label, and nothing that it changes outlives the trial.
"""

import io
import json
import multiprocessing
import pickle
import random
import signal
import sys
import time
import traceback
from collections.abc import Callable
from dataclasses import fields, replace
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from goodie.data.graph import UNLABELLED, Graph
from goodie.errors import is_out_of_memory
from goodie.methods.skipgram import embed
from goodie.study.code import imported_packages
from goodie.study.script import ScriptMethod, files_of, load_script
from goodie.training.loop import isolated
from goodie.training.problem import Fit, Problem, Settings

# A fork server imports these once, and has never seen a graph. macOS can't fork safely.
_PRELOADED = [__name__, "goodie.api.functions", "goodie.methods.gcn"]
_SLOW_IMPORTS = {"torch_geometric", "sklearn"}  # also these, for a method that uses them
_START = "forkserver" if sys.platform == "linux" else "spawn"


class Timed(NamedTuple):
    fit: Fit
    seconds: float
    cpu_seconds: float


class MethodError(Exception):
    """A user's method failed. The message has its traceback."""


def call(method: Callable[..., Any], problem: Problem, settings: Settings) -> Timed:
    """In this process."""
    random.seed(problem.seed)  # for a user's method; the built-in ones use neither
    np.random.seed(problem.seed)  # noqa: NPY002
    started, started_cpu = time.perf_counter(), time.process_time()
    with isolated(problem.seed, problem.device):
        result = method(problem, dict(settings))
    return Timed(Fit.of(result), time.perf_counter() - started, time.process_time() - started_cpu)


def call_apart(method: ScriptMethod, problem: Problem, settings: Settings) -> Timed:
    context: Any = multiprocessing.get_context(_START)
    slow = _SLOW_IMPORTS & imported_packages(files_of(method.file))
    context.set_forkserver_preload([*_PRELOADED, *slow])
    # The study's own embeddings come from the whole graph, with its labels and held-out edges.
    problem = replace(problem, embeddings=partial(_embedding, problem.graph, problem.seed))
    torch.cuda.empty_cache()
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(theirs, method.file, method.revision))
    process.start()
    theirs.close()
    try:
        # Plain pickle copies a tensor. That of `multiprocessing` would share its memory.
        ours.send_bytes(pickle.dumps((problem, dict(settings), torch.get_num_threads())))
        answer = torch.load(io.BytesIO(ours.recv_bytes()), "cpu", weights_only=True)
    except (EOFError, ConnectionError):
        process.join()
        died = MemoryError if process.exitcode == -signal.SIGKILL else MethodError
        raise died(f"The process of {method.name} ended with status {process.exitcode}.") from None
    finally:
        process.kill()  # the method may have left threads running
        process.join()
        ours.close()
    if "error" in answer:
        raise (MemoryError if answer["is_out_of_memory"] else MethodError)(answer["error"])
    return Timed(Fit(**answer["fit"]), *answer["times"])


def _embedding(links: Any, seed: int, kind: str) -> np.ndarray:
    nothing = np.full(links.nodes, UNLABELLED), np.empty((links.nodes, 0))
    return embed(Graph.of(links.entries, *nothing), kind, seed)


def _serve(parent: Connection, file: Path, revision: str) -> None:
    multiprocessing.set_start_method(None, force=True)  # for the method's own workers
    answer: dict[str, Any]
    try:
        problem, settings, threads = pickle.loads(parent.recv_bytes())
        torch.set_num_threads(threads)
        fit, *times = call(load_script(file, revision), problem, settings)
        kept = (one.name for one in fields(fit) if one.name not in ("embedding", "held_out"))
        answer = {"fit": {name: _plain(getattr(fit, name)) for name in kept}, "times": times}
    except BaseException as error:
        answer = {"error": traceback.format_exc(), "is_out_of_memory": is_out_of_memory(error)}
    sys.stdout.flush()
    torch.save(answer, buffer := io.BytesIO())
    parent.send_bytes(buffer.getvalue())


def _plain(value: Any) -> Any:
    """Without any class of the user's."""
    if isinstance(value, torch.Tensor):
        return value.detach().as_subclass(torch.Tensor).cpu().clone()
    return json.loads(json.dumps(value, default=lambda one: one.tolist()))
