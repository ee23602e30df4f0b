"""What `source = checked` stands for: every method's numbers, held to its revision.

If a test here fails, raise the revision of each method or mask whose results changed. Then, or
after an edit that changes none, run this file once with GOODIE_NEW_GOLDEN=1.
"""

import ast
import json
import os
from collections import defaultdict
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
import sklearn
import torch

from benchmarks.agreement import SHORT, float32_tolerance
from goodie.data.generated import generate
from goodie.data.graph import Graph
from goodie.data.masks import MASKS
from goodie.files import digest
from goodie.fitting.trial import draw_mask
from goodie.methods import METHODS
from goodie.methods.baselines import gcnmf
from goodie.methods.quilt import experts
from goodie.ops import low_rank, partition
from goodie.paths import PACKAGE, ROOT
from goodie.spec.budget import Budget
from goodie.spec.dataset import SplitRule
from goodie.spec.settings import CONTRASTS, FUSIONS
from goodie.study import code
from goodie.tasks.node import split_nodes
from goodie.training.loop import isolated, train
from tests.helpers import EVERY, SCORERS, TINY, awkward_graph, runner, trial

GOLDEN = Path(__file__).with_name("golden.json")
PINS = ROOT / "envs" / "requirements.txt"
RENEW = os.environ.get("GOODIE_NEW_GOLDEN")
# Another release of scikit-learn grows other trees.
HAS_PINNED_TREES = f"scikit-learn=={sklearn.__version__}\n" in PINS.read_text()
FLOAT64, FLOAT32 = torch.float64, torch.float32
NO_WALKS = [(name, task) for name, task in EVERY if not METHODS[name].embedding]
ON_NODES = [(name, task) for name, task in NO_WALKS if task == "node"]
ON_PAIRS = [(name, "link") for name in SCORERS]
GOODIE, USUAL = [("goodie", "node")], replace(TINY, split=SplitRule())
POOLED = TINY.budgeted(Budget(5, pooled=True))
# These choose between ways to compute one thing, which other tests hold to each other.
ONLY_SPEED = {"CPU_TILE", "GPU_TILE", "KEPT_ENTRIES", "GPU_LOOKS_EVERY", "ROWS_AT_ONCE"}
ONLY_SPEED |= {"SPARSE_BELOW", "SPARSE_MASK_BELOW", "DENSE_FROM", "SKIP_BELOW", "GPU_ROW"}
ONLY_SPEED |= {"BLOCK", "WHOLE_ROWS", "AT_ONCE"}


@cache
def wide_graph():
    """Sparse words, in more columns than any rank or block has, and too many classes to boost."""
    graph = generate(nodes=600, features=300, classes=7)
    kept = np.random.RandomState(0).rand(600, 300) < 0.2
    return Graph.of(graph.edges, graph.labels, graph.features.toarray() * kept)


@cache
def large_graph():
    """Past the sizes at which work is cut into parts. The usual split has 1,440 to validate."""
    return generate(nodes=11_000, features=100, classes=3)


@cache
def huge_graph():
    """Its own split has more training and validation labels than quilt's limits."""
    graph = generate(nodes=34_000, features=4, classes=2)
    return replace(graph, parts=np.random.RandomState(0).choice([1, 2, 3], 34_000).astype("int8"))


@cache
def gappy_graph():
    """One node in ten has the second class."""
    graph, random = generate(200, 8, 10), np.random.RandomState(1)
    x = np.where(random.rand(200, 8) < 0.2, np.nan, random.normal(graph.features.toarray()))
    return Graph.of(graph.edges, graph.labels == 0, x, random.choice([1, 2, 3], 200))


@cache
def heterophilous_graph():
    """Each class links to the next, so plenty of labels turn some of quilt's weights negative."""
    graph = generate(nodes=2100, features=8, classes=3, homophily=0.9)
    return Graph.of((graph.edges + np.array([[0], [1]])) % 2100, graph.labels, graph.features)


def case(graph, methods, precision=FLOAT64, lowered=(), **given):
    """`lowered` brings limits that no quick test could reach down to this graph."""
    return graph, methods, precision, lowered, given


TWO = {"max_epochs": 2, "patience": 2}
CASES = {
    "": case(awkward_graph, EVERY),
    " in float32": case(awkward_graph, EVERY, FLOAT32),
    " with nothing observed": case(awkward_graph, NO_WALKS, rate=1),
    " on a wide graph": case(wide_graph, ON_NODES),
    " on a wide graph, complete": case(wide_graph, ON_NODES, rate=0),
    " on a wide graph, few values": case(wide_graph, ON_NODES, rate=0.98),
    " on a wide graph, few nodes": case(wide_graph, ON_NODES, mask="structural", rate=0.97),
    " on a wide graph, most nodes": case(wide_graph, ON_NODES, mask="structural", rate=0.2),
    " on a large graph": case(
        large_graph, [*ON_NODES, ("gcn", "link")], dataset=USUAL, contrast="scaled", **TWO
    ),
    " on a wide graph, for links": case(wide_graph, ON_PAIRS),
    " on a large graph, for links": case(large_graph, ON_PAIRS),
    " with plenty of labels": case(heterophilous_graph, [("quilt", "node")], dataset=USUAL),
    " on a huge graph": case(
        huge_graph,
        [("quilt", "node"), ("trees", "node"), ("gcn", "node")],
        dataset=replace(TINY, split=None, metric="auc"),
        rounds=10,
    ),
    " with few labels": case(
        wide_graph,
        [("quilt", "node"), ("trees", "node"), ("gcn", "node")],
        dataset=replace(TINY, split=SplitRule(), budget=Budget(1, "train"), metric="macro_f1"),
    ),
    " with pooled labels": case(
        wide_graph,
        [(name, "node") for name in ("quilt", "lp", "goodie", "fisf", "resgnn")],
        dataset=POOLED,
    ),
    " with the authors' layers": case(
        awkward_graph, [("fisf", "node"), ("pcfi", "node")], backbone="symmetric-3"
    ),
    " with GraphSAGE": case(
        awkward_graph, [("resgnn", "node")], convolution="sage", normalisation="batch", fill="mask"
    ),
    " through the low rank": case(
        large_graph, GOODIE, FLOAT32, dataset=USUAL, rate=1, alpha=0.99, tau=0.1, max_epochs=3
    ),
    " past the low rank": case(
        wide_graph,
        GOODIE,
        FLOAT32,
        [(partition, "LOW_RANK_FROM", 500), (low_rank, "MOST_FULL_ROWS", 10)],
    ),
    " past the limits on memory": case(
        wide_graph,
        [*GOODIE, ("quilt", "node")],
        lowered=[(partition, "KEPT_ENTRIES", 1), (experts, "TREE_SCORES", 50)],
    ),
    " with a mixture in float32": case(
        awkward_graph, [("gcnmf", "node")], FLOAT32, [(gcnmf, "FLOAT64_UP_TO", 1)]
    ),
    " with a small τ": case(wide_graph, GOODIE, tau=0.005),
    " with a τ too small for the low rank": case(
        wide_graph, GOODIE, FLOAT32, [(partition, "LOW_RANK_FROM", 500)], tau=1e-4, max_epochs=2
    ),
    " with gaps and a split of its own": case(
        gappy_graph,
        [("quilt", "node"), ("trees", "node"), ("gcn", "node")],
        dataset=replace(TINY, split=None, budget=Budget(5, 2), metric="auc"),
    ),
    **{f" with fusion={one}": case(awkward_graph, GOODIE, fusion=one) for one in FUSIONS[1:]},
    **{f" with contrast={one}": case(awkward_graph, GOODIE, contrast=one) for one in CONTRASTS[1:]},
    " with the tempered confidence": case(awkward_graph, GOODIE, tempered_confidence=True),
}
PASSED = set()


def check(test, found):
    """`found` maps a name to its revision, its value, and what counts as that value."""
    golden, wrong = json.loads(GOLDEN.read_bytes()), {}
    for start, (revision, value, expected) in found.items():
        name = f"{start}, revision {revision}"
        if name not in golden and RENEW:
            golden = {k: v for k, v in golden.items() if not k.startswith(f"{start}, revision ")}
            golden[name] = value
            lines = (f" {json.dumps(k)}: {json.dumps(v)}" for k, v in sorted(golden.items()))
            GOLDEN.write_text("{\n" + ",\n".join(lines) + "\n}\n")
        if golden.get(name) != expected:
            wrong[name] = (golden.get(name), value)
    assert not wrong
    PASSED.add(test)


def stable_argpartition(values, kth):
    """NumPy's own breaks ties by the processor's kernels. So would the last bit of a double."""
    return values.astype(np.float32).argsort(stable=True)


@pytest.mark.parametrize("about", CASES)
def test_methods(about, monkeypatch, request):
    graph, methods, precision, lowered, given = CASES[about]
    monkeypatch.setattr(np, "argpartition", stable_argpartition)
    for limit in lowered:
        monkeypatch.setattr(*limit)
    if precision == FLOAT64:
        request.getfixturevalue("float64")
    trainer, found = runner(graph()), {}
    for name, task in methods:
        if name in ("quilt", "trees") and not (RENEW or HAS_PINNED_TREES):
            continue
        # At the values that records imply, since a revision stands for those.
        one = trial(name, task=task, **METHODS[name].former(task) | SHORT | given)
        scores = trainer.run(one)[1].scores
        some = scores[:, 0] if scores.ndim == 2 else scores[:20]  # of pairs
        numbers = [scores.abs().mean(), scores.std(), some.mean()]
        close = (
            {"rel": 1e-6, "abs": 1e-6} if precision == FLOAT64 else {"abs": float32_tolerance(name)}
        )
        if METHODS[name].embedding:  # the skip-gram's kernels differ between processors
            close["rel"] = 2e-2
        kept = [float(f"{number:.9g}") for number in numbers]
        found[f"{name} {task}{about}"] = one.method.revision, kept, pytest.approx(kept, **close)
    check(about, found)


def test_what_a_users_method_builds_on(float64):
    """Its records have no revision of ours, so these numbers may never change."""
    one = trial("gcn", **SHORT)
    problem = runner().data(one).problem
    x = torch.cat([problem.x.nan_to_num(), problem.one_hot(problem.train_mask)], dim=1)
    x[problem.edge_index[0, :9]] = 1
    with isolated(0, problem.device):
        scores = train(torch.nn.Linear(x.shape[1], 4), problem, one.settings, x).scores
    kept = round(float(scores.abs().mean()), 9)
    check("users", {"goodie.train": (1, kept, pytest.approx(kept))})


def test_masks():
    found = {}
    for about, graph in {"": awkward_graph(), " on a large graph": generate(4000, 300)}.items():
        for name, mask in MASKS.items():
            observed = draw_mask(mask, graph, split_nodes(graph, TINY.split, 0), 0.6, 0)
            hashed = digest(observed.numpy().tobytes())
            found[f"the mask {name}{about}"] = mask.revision, hashed, hashed
    check("masks", found)


@cache
def users():
    """For each numerical file, the methods and masks whose trials run it."""
    found, pooled = defaultdict(dict), trial("quilt", dataset=POOLED)
    every = (trial(name, task=task) for name, task in EVERY)
    for one in (*every, *(trial("gcn", mask) for mask in MASKS), pooled):
        for file in code.numerical_files(*code.entries(one)):
            found[file] |= {(p.name, p.file): int(p.revision) for p in (one.method, one.mask) if p}
    return found


def test_constants():
    """A limit can move between two of the sizes above and change none of their numbers."""
    found = {}
    for file, revisions in users().items():
        module = import_module(f"goodie.{file.removesuffix('.py').replace('/', '.')}")
        body = ast.parse((PACKAGE / file).read_bytes()).body
        targets = (node.targets[0] for node in body if isinstance(node, ast.Assign))
        names = (one.id for node in targets for one in ast.walk(node) if isinstance(one, ast.Name))
        for name in set(names) - ONLY_SPEED:
            if type(value := getattr(module, name)) in (int, float):
                raised = sum(revision - 1 for revision in revisions.values())
                found[f"{file} {name}"] = 1 + raised, value, value
    check("constants", found)


def test_the_numerical_code_is_marked_as_checked():
    hashes = {file: code.file_hash(PACKAGE / file) for file in sorted(users())}
    if RENEW and {*CASES, "users", "masks", "constants"} == PASSED:
        code.CHECKED_FILE.write_text(json.dumps(hashes, indent=1) + "\n")
    assert hashes == json.loads(code.CHECKED_FILE.read_bytes())
