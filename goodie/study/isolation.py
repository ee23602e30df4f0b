"""Gives a user's method a new process for each trial.

That process is given a copy of the problem, and gives back numbers. So it holds no test label, and
nothing that it changes outlives the trial.
"""

import atexit
import gc
import io
import json
import multiprocessing
import os
import pickle
import random
import signal
import sys
import tempfile
import threading
import traceback
from contextlib import suppress
from dataclasses import fields, replace
from functools import partial
from importlib import import_module
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any

import numpy as np
import torch

from goodie.data.graph import UNLABELLED, Graph
from goodie.errors import is_out_of_memory
from goodie.fitting.call import Called, call
from goodie.methods.baselines.skipgram import embed
from goodie.study.script import ScriptMethod, files_of, load_script
from goodie.tasks.ranks import Questions
from goodie.training.problem import Fit, Problem, Settings

_PRELOADED = "goodie.study.preloaded"
# Also these, if a method's files have the word. torch's optimisers take a second to import theirs.
_SLOW_IMPORTS = {
    "torch_geometric": "torch_geometric",
    "sklearn": "sklearn",
    "optim": "torch._dynamo",
}


class MethodError(Exception):
    """A user's method failed. The message has its traceback."""


def call_apart(
    method: ScriptMethod, problem: Problem, settings: Settings, asked: Questions | None
) -> Called:
    context = _context(method, problem.device)
    # The study's own embeddings come from the whole graph, with its labels and held-out edges.
    problem = replace(problem, embeddings=partial(_embedding, problem.graph, problem.seed))
    torch.cuda.empty_cache()
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(theirs, method.file, method.revision))
    process.start()
    theirs.close()
    answer = None
    try:
        with ours, suppress(EOFError, ConnectionError):
            # Plain pickle copies a tensor. That of `multiprocessing` would share its memory.
            ours.send_bytes(pickle.dumps((problem, dict(settings), asked, torch.get_num_threads())))
            if ours in wait([ours, process.sentinel]):  # its workers may keep the pipe open
                answer = torch.load(io.BytesIO(ours.recv_bytes()), "cpu", weights_only=True)
    finally:
        with suppress(ProcessLookupError, PermissionError):  # none of its group is left
            os.killpg(process.pid, signal.SIGKILL)
        process.join()
    if answer is None:
        died = MemoryError if process.exitcode == -signal.SIGKILL else MethodError
        raise died(f"The process of {method.name} ended with status {process.exitcode}.")
    if "error" in answer:
        raise (MemoryError if answer["is_out_of_memory"] else MethodError)(answer["error"])
    return Called(Fit(**answer["fit"]), *answer["facts"])


def _context(method: ScriptMethod, device: torch.device) -> Any:
    """A fork server imports libraries once for all trials, and has never seen a graph.

    But macOS can't fork safely, and the path of the server's socket must be short.
    """
    can_fork = sys.platform == "linux" and len(os.fsencode(tempfile.gettempdir())) < 70
    context = multiprocessing.get_context("forkserver" if can_fork else "spawn")
    text = b"".join(file.read_bytes() for file in files_of(method.file))
    slow = (module for word, module in _SLOW_IMPORTS.items() if word.encode() in text)
    # Importing PyG starts the CUDA driver, which a forked process then can't use.
    context.set_forkserver_preload([_PRELOADED, *(slow if device.type == "cpu" else ())])
    return context


def _embedding(links: Any, seed: int, kind: str) -> np.ndarray:
    nothing = np.full(links.nodes, UNLABELLED), np.empty((links.nodes, 0))
    return embed(Graph.of(links.entries, *nothing), kind, seed)


def _serve(parent: Connection, file: Path, revision: str) -> None:
    os.setpgid(0, 0)  # so that any workers of the method end with it
    multiprocessing.set_start_method(None, force=True)  # and start in the usual way
    answer: dict[str, Any]
    try:
        problem, settings, asked, threads = pickle.loads(parent.recv_bytes())
        threading.Thread(target=_end_with, args=[parent], daemon=True).start()
        torch.set_num_threads(threads)
        import_module(_PRELOADED)
        gc.freeze()
        method = load_script(file, revision)
        random.seed(problem.seed)
        np.random.seed(problem.seed)  # noqa: NPY002
        fit, *facts = call(method, problem, settings, asked)
        kept = (one.name for one in fields(Fit) if one.name != "embedding")
        answer = {"fit": {name: _plain(getattr(fit, name)) for name in kept}, "facts": facts}
    except BaseException as error:
        answer = {"error": traceback.format_exc(), "is_out_of_memory": is_out_of_memory(error)}
    _finish_writing()
    torch.save(answer, buffer := io.BytesIO())
    parent.send_bytes(buffer.getvalue())


def _end_with(parent: Connection) -> None:
    parent.poll(None)  # it sends nothing more, so this waits until it is gone
    os.killpg(0, signal.SIGKILL)


def _finish_writing() -> None:
    """What Python would do at its exit, since this process is killed once it has answered."""
    atexit._run_exitfuncs()
    files = (one for one in gc.get_objects() if type(one) in (io.TextIOWrapper, io.BufferedWriter))
    for file in (*files, sys.stdout, sys.stderr):
        with suppress(ValueError, OSError):  # it is closed
            file.flush()


def _plain(value: Any) -> Any:
    """Without any class of the user's."""
    if isinstance(value, torch.Tensor):
        return value.detach().as_subclass(torch.Tensor).cpu().clone()
    return json.loads(json.dumps(value, default=lambda one: one.tolist()))
