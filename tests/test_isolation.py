"""A user's method can change no other trial, and can read no test label."""

import subprocess
import sys
import tempfile
from contextlib import nullcontext, suppress

import psutil
import pytest
import torch

from goodie.study.isolation import MethodError
from goodie.study.study import load_study
from tests.helpers import awkward_graph, runner, trial

ANSWER = "    return torch.zeros(problem.num_nodes, problem.num_outputs)\n"


def own_trials(folder, code, more=""):
    (folder / "own.py").write_text(f"import torch\n{code}")
    (folder / "mine.yaml").write_text(
        "datasets: synthetic\nmethods: [{name: own, file: own.py}]\nmissing_rates: 0.5\n"
        f"seeds: 0-1\n{more}"
    )
    return load_study(folder / "mine.yaml").trials


def method(*lines, top=""):
    return f"{top}\ndef fit(problem, settings):\n" + "".join(f"    {line}\n" for line in lines)


@pytest.mark.parametrize(
    "code",
    [
        method("problem.labels.train_labels.zero_()"),
        method("problem.features.values.data[:] = 0", "problem.features.mask.fill_(True)"),
        method("problem.graph.mean.csr.data[:] = 1", "problem.task.val_rows[:] = 0"),
        method("problem.propagated.factors[0].values.zero_()"),
        method("torch.set_default_dtype(torch.float64)", "torch.set_num_threads(3)"),
        method(top="torch.set_default_dtype(torch.float64)"),
        method(
            top="import goodie.methods.baselines.gcn as gcn; gcn.dropout = lambda x, rate: 0 * x"
        ),
    ],
    ids=["labels", "features", "graph", "shared input", "state", "import", "patch"],
)
def test_a_rival_gets_the_result_that_it_gets_alone(code, tmp_path):
    own = own_trials(tmp_path, code + ANSWER)[0]
    rival, shared = trial("fp", dataset=own.dataset, max_epochs=10), runner()
    expected = shared.run(rival)[1].scores
    shared.run(own)
    assert torch.equal(shared.run(rival)[1].scores, expected)
    assert (torch.get_default_dtype(), torch.get_num_threads()) == (torch.float32, 1)


def test_its_own_trials_share_no_state(tmp_path):
    lines = ["calls.append(1)", "scores = torch.rand(problem.num_nodes, problem.num_classes)"]
    lines.append("return goodie.Fit(scores, epochs=len(calls), chosen={'k': np.int64(2)})")
    code = method(*lines, top="import goodie, numpy as np; calls = []")
    (first, second), shared = own_trials(tmp_path, code), runner()
    fits = [shared.run(one)[1] for one in (first, second, first)]
    assert [(fit.epochs, fit.chosen) for fit in fits] == [(1, {"k": 2})] * 3
    assert torch.equal(fits[0].scores, fits[2].scores)
    assert not torch.equal(fits[0].scores, fits[1].scores)


@pytest.mark.parametrize("task", ["node", "link"])
def test_its_process_holds_no_test_label_and_no_test_edge(task, tmp_path):
    code = method(
        "gc.unfreeze()",
        "kinds = {type(one).__name__ for one in gc.get_objects()}",
        "train = getattr(problem.task, 'train', problem.task.train_rows)",
        "behind = 0 if getattr(train.base, 'size', None) is None else train.base.size - train.size",
        "found = {'kinds': sorted(kinds & {'Graph', 'TrialData', 'Split'}), 'behind': behind}",
        "return goodie.Fit(torch.zeros(problem.num_nodes, problem.num_outputs), chosen=found)",
        top="import gc, goodie",
    )
    record, _ = runner().run(own_trials(tmp_path, code, f"task: {task}")[0])
    assert record["chosen"] == {"kinds": [], "behind": 0}


def test_it_computes_what_a_built_in_method_does(tmp_path):
    code = method(
        "vectors = torch.as_tensor(problem.embedding('node2vec'))",
        "return goodie.train_gcn(problem, vectors, settings)",
        top="import goodie",
    )
    own = own_trials(tmp_path, code, "settings: {max_epochs: 5}")[0]
    built_in = trial("node2vec-gnn", dataset=own.dataset, max_epochs=5)
    assert torch.equal(*(runner().run(one)[1].scores for one in (own, built_in)))


@pytest.mark.parametrize("end", [ANSWER, "    os._exit(1)"], ids=["answers", "dies"])
def test_its_workers_and_threads_end_with_its_trial(end, tmp_path):
    code = method(
        "pool = concurrent.futures.ProcessPoolExecutor(1)",
        "pathlib.Path(__file__).with_name('pid').write_text(pool.submit(pid).result())",
        "threading.Thread(target=time.sleep, args=[500]).start()",
        top="import concurrent.futures, os, pathlib, threading, time\n"
        "def pid(): return str(os.getpid())",
    )
    with nullcontext() if end == ANSWER else pytest.raises(MethodError, match="status 1"):
        runner().run(own_trials(tmp_path, code + end)[0])
    with suppress(psutil.NoSuchProcess):
        worker = psutil.Process(int((tmp_path / "pid").read_text()))
        with suppress(psutil.TimeoutExpired):
            worker.wait(1)
        assert worker.status() == psutil.STATUS_ZOMBIE


def test_what_it_writes_is_kept_and_its_threads_are_recorded(tmp_path, monkeypatch):
    """With a temporary folder whose path is too long for a socket."""
    (long := tmp_path / ("x" * 100)).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(long))
    top = "import atexit\nlog = open(__file__ + '.log', 'a')\natexit.register(log.write, ' ended')"
    code = method("log.write('ran')", "torch.set_num_threads(2)", top=top)
    assert runner().run(own_trials(tmp_path, code + ANSWER)[0])[0]["threads"] == 2
    assert (tmp_path / "own.py.log").read_text() == "ran ended"


@pytest.mark.parametrize(
    ("line", "error", "words"),
    [
        ("raise type('Mine', (Exception,), {})('why')", MethodError, r'(?s)own.py", line 4.*why'),
        ("raise SystemExit(0)", MethodError, "SystemExit"),
        ("pass", MethodError, "returned nothing"),
        ("import os; os._exit(3)", MethodError, "status 3"),
        ("import os; os.kill(os.getpid(), 9)", MemoryError, "status -9"),
        ("raise RuntimeError('CUDA error: CUBLAS_STATUS_ALLOC_FAILED')", MemoryError, "CUBLAS"),
    ],
)
def test_its_failures_are_told_apart(line, error, words, tmp_path):
    with pytest.raises(error, match=words):
        runner().run(own_trials(tmp_path, method(line))[0])


def test_two_methods_keep_their_own_helpers_of_one_name(tmp_path):
    for name, number in (("a", 1), ("b", 2)):
        (tmp_path / name).mkdir()
        (tmp_path / name / "twin.py").write_text(f"NUMBER = {number}")
        code = method("import twin", "return problem.x.new_full((120, 4), twin.NUMBER)")
        (tmp_path / name / "own.py").write_text(code)
    (tmp_path / "mine.yaml").write_text(
        "datasets: synthetic\nmethods: [{name: a, file: a/own.py}, {name: b, file: b/own.py}]"
    )
    trials = load_study(tmp_path / "mine.yaml").trials[:4]
    assert [int(runner().run(one)[1].scores[0, 0]) for one in trials] == [1, 2, 1, 2]


def test_an_unlabelled_node_has_no_class():
    problem = runner().data(trial("lp")).problem
    y, known = problem.one_hot(torch.ones(120, dtype=torch.bool)), problem.y >= 0
    assert torch.equal(y.sum(dim=1), known.float())
    assert y[known].argmax(dim=1).tolist() == awkward_graph().labels[known].tolist()


def test_the_fork_server_has_the_tasks_and_no_slow_library():
    code = "import sys, goodie.study.preloaded, goodie.fitting.labelled; print(*sys.modules)"
    modules = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert {"goodie.tasks.node", "goodie.tasks.link"} <= modules  # else each trial imports them
    assert not modules & {"sklearn", "torch_geometric", "scipy.stats"}
