"""What `predict` gains from text and direction, what meaningless text costs, and at what speed."""

import string
import tempfile
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd

import goodie
from benchmarks import rivals
from benchmarks.predict import score, scored_shares
from benchmarks.quilt import run_command, write_tables
from benchmarks.users import in_folder, recorded
from goodie.errors import UserError
from goodie.tables.graph import Tables, read_graph
from goodie.tables.variables import Kind

DRAWS = range(3)
UNDIRECTED = {"undirected": "Over `--undirected`"}
LETTERS = 200  # of a synthetic text


def _predicted(case, seed, device, **options):
    out = goodie.predict(case.nodes, case.edges, seed=seed, device=device, **options).table
    return score(case, out["prediction"], out["probability"])


def _words(random, number, letters):
    return ["".join(one) for one in random.choice([*string.ascii_lowercase], (number, letters))]


def _records(data, device):
    for given in (case for case in in_folder(data) if not case.is_number):
        for seed in DRAWS:
            random = np.random.default_rng(seed)
            cases = (given.first(random.permutation(len(given.nodes))) for _ in count())
            case = next(one for one in cases if one.nodes["label"].nunique() > 1)
            own = read_graph(Tables(case.nodes, case.edges, "label"))
            scores = {"predict": _predicted(case, seed, device)}
            scores["undirected"] = _predicted(case, seed, device, undirected=True)
            if texts := [one.column.name for one in own.variables if one.kind is Kind.TEXT]:
                scores["no_text"] = _predicted(case, seed, device, ignore=texts)
                for rival in (rivals.trees, rivals.logistic_stack):
                    scores[rival.__name__] = scored_shares(case, own, rival(own, seed))
            else:
                first, last = (pd.Series(_words(random, len(case.nodes), n)) for n in (5, 7))
                named = replace(case, nodes=case.nodes.assign(name=first + " " + last))
                scores["names"] = _predicted(named, seed, device)
            yield {"table": case.name, "seed": seed, **scores}


def _leads(frame, titles):
    """Those of `predict`, in points."""
    means = frame.dropna(subset=[*titles]).groupby("table")[["predict", *titles]].mean()
    yield "Table", *titles.values()
    for name, row in means.iterrows():
        yield name, *(f"{row['predict'] - row[other]:z.1f}" for other in titles)


def gain_rows(frame):
    titles = {"trees": "Over the trees", "logistic_stack": "Over a logistic stack"}
    yield from _leads(frame, titles | {"no_text": "Over itself without text"} | UNDIRECTED)


def cost_rows(frame):
    yield from _leads(frame, UNDIRECTED | {"names": "Over itself with random names"})


def evidence(data, device):
    """The lead of `predict` over three draws: in AUC × 100 for two classes, and else accuracy."""
    if not (records := list(_records(data, device))):
        raise UserError("The part `evidence` needs --data with a folder tables/NAME for each.")
    frame = recorded("evidence", records, device)
    yield from (*gain_rows(frame), (), *cost_rows(frame))


def text_speed(data, device):
    """`goodie predict` on synthetic tables, with a text of 200 characters and without (Linux)."""
    yield "Nodes", "Seconds", "Peak, MB", "With the text, s", "Its peak, MB"
    random, rows = np.random.default_rng(0), []
    vocabulary = np.array([word for n in range(3, 11) for word in _words(random, 6000, n)])
    with tempfile.TemporaryDirectory() as name:
        for nodes in (20_000, 200_000):
            write_tables(folder := Path(name), nodes, 10)
            without = run_command(folder, ["predict", "--label=label"], device)
            zipf = 1 / np.arange(1, len(vocabulary) + 1)
            words = random.choice(vocabulary, (nodes, LETTERS // 4), p=zipf / zipf.sum())
            texts = [" ".join(some)[:LETTERS] for some in words]
            file = folder / "nodes.parquet"
            pd.read_parquet(file).assign(text=texts).to_parquet(file)
            runs = without, run_command(folder, ["predict", "--label=label"], device)
            rows.append([np.nan if status else x for *both, status in runs for x in both])
            yield f"{nodes:,}", *(f"{value:,.0f}" for value in rows[-1])
    yield "10×", *(f"{large / small:.1f}×" for small, large in zip(*rows, strict=True))
