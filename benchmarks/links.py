"""Links: a published split, `goodie link` on users' tables, and its cost on large graphs."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import goodie
from benchmarks.quilt import run_command, write_tables
from benchmarks.users import ENDS, in_folder, recorded
from goodie.data import readers
from goodie.data.datasets import DATASETS
from goodie.errors import UserError
from goodie.fitting.links import fit_ranker
from goodie.ops.adjacency import Adjacency
from goodie.ops.features import Features
from goodie.tasks.ranks import mean_ranks

# Test MRR × 100 on CiteSeer, from Li et al. (2023).
PUBLISHED = {"common-neighbours": 28.34, "adamic-adar": 29.37, "resource-allocation": 27.61}
SEEDS, TOP = 5, 10


def heart(data, device):
    """Test MRR × 100 on HeaRT's split of the whole CiteSeer, in the data's heart/citeseer."""
    if not (data and (folder := data / "heart" / "citeseer").is_dir()):
        raise UserError("This needs HeaRT's files in the folder heart/citeseer of --data.")
    train, test, absent = (
        np.loadtxt(folder / f"{name}.txt", int).T for name in ("train_pos", "test_pos", "test_neg")
    )
    hard = np.load(folder / "hard_negatives.npz")["test"].astype(int)
    x = readers.read("planetoid", DATASETS["citeseer"].source.files(data)).features
    graph, features, records = Adjacency(train, x.shape[0]), Features.from_sparse(x, device), []
    for method, seed in [*((name, 0) for name in PUBLISHED), *(("quilt", s) for s in range(SEEDS))]:
        ranker = fit_ranker(method, graph, features, seed)
        scores, rivals = ranker(test), ranker(hard.reshape(-1, 2).T).reshape(len(hard), -1)
        ranks = {"mrr": mean_ranks(scores, ranker(absent))}
        ranks["hard_mrr"] = np.array([*map(mean_ranks, scores, rivals)])
        record = {name: 100 * np.mean(1 / some) for name, some in ranks.items()}
        record["hard_hits10"] = 100 * np.mean(ranks["hard_mrr"] <= TOP)
        records.append({"method": method, "seed": seed} | record)
    yield from heart_table(recorded("heart", records, device))


def heart_table(records):
    yield "Method", "MRR", "Published", "MRR, hard negatives", "Hits@10, hard negatives"
    for method, rows in records.groupby("method", sort=False):
        mrr, *hard = (
            f"{rows[name].mean():.2f}" + (f" ± {rows[name].std():.2f}" if len(rows) > 1 else "")
            for name in ("mrr", "hard_mrr", "hard_hits10")
        )
        yield method, mrr, PUBLISHED.get(method, ""), *hard


def _hiding_a_tenth(case):
    """The edge table without any row of those pairs, and the pairs in both directions."""
    ends = pd.DataFrame(np.sort(case.edges[ENDS].to_numpy(), axis=1), columns=ENDS)
    pairs = ends.query("source != target").drop_duplicates().sort_values(ENDS)
    order = np.random.default_rng(0).permutation(len(pairs))
    hidden = pd.MultiIndex.from_frame(pairs.iloc[order[: len(pairs) // 10]])
    return case.edges[~pd.MultiIndex.from_frame(ends).isin(hidden)], hidden.append(
        hidden.swaplevel()
    )


def suggestions(data, device):
    """Recall at 10 × 100, on a tenth of each table's edges that `goodie.link` was not given."""
    records = []
    for case in in_folder(data):
        edges, hidden = _hiding_a_tenth(case)
        for method in ("auto", "adamic-adar", "popularity"):
            started = time.perf_counter()
            found = goodie.link(case.nodes, edges, TOP, method=method, device=device)
            is_right = pd.MultiIndex.from_frame(found.table[ENDS]).isin(hidden)
            record = {"table": case.name, "method": method, "used": found.method}
            record |= {"recall": is_right.sum() / len(hidden), "printed": found.score}
            record |= dict(zip(("low", "high"), found.interval, strict=True))
            records.append(record | {"seconds": time.perf_counter() - started})
    yield from suggestions_table(recorded("suggestions", records, device))


def suggestions_table(records):
    yield "Table", "Popularity", "Adamic-Adar", "`goodie link`", "It used", "It printed"
    recalls = 100 * records.pivot(index="table", columns="method", values="recall")
    recalls = recalls[["popularity", "adamic-adar", "auto"]]
    for row in records.query("method == 'auto'").itertuples():
        printed = f"{100 * row.printed:.1f} [{100 * row.low:.1f}, {100 * row.high:.1f}]"
        yield row.table, *(f"{one:.1f}" for one in recalls.loc[row.table]), row.used, printed
    yield "Mean", *(f"{one:.1f}" for one in recalls.mean()), "", ""


def link_speed(data, device):
    """The two commands, from reading the tables to writing the answer (Linux)."""
    yield "Graph", "Nodes", "Edges", "`predict`, s", "`link`, s", "Its peak, MB"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def row(title, edges=None, nodes=None):
            for file, given in {"edges": edges, "nodes": nodes}.items():
                if given is not None:
                    given.to_parquet(folder / f"{file}.parquet")
            sizes = (len(pd.read_parquet(folder / f"{n}.parquet")) for n in ("nodes", "edges"))
            runs = [
                run_command(folder, w, device) for w in (["predict", "--label=label"], ["link"])
            ]
            seconds = ("failed" if status else f"{took:.1f}" for took, _, status in runs)
            return title, *(f"{size:,}" for size in sizes), *seconds, f"{runs[1][1]:,.0f}"

        for nodes in (10_000, 100_000):
            write_tables(folder, nodes, 10)
            yield row("synthetic")
        random = np.random.default_rng(0)
        chances = (weights := np.arange(1, nodes + 1) ** -0.7) / weights.sum()
        skewed = random.choice(nodes, (10 * nodes, 2), p=chances)
        yield row("synthetic, with hubs", pd.DataFrame(skewed, columns=ENDS))
        write_tables(folder, nodes + 1, 10)
        yield row("a star", pd.DataFrame({"source": nodes, "target": range(nodes)}))
        for case in (case for case in in_folder(data) if case.name == "tolokers"):
            yield row(case.name, case.edges, case.nodes)


def link_million(data, device):
    """`goodie link` on a synthetic graph and on one ten times the size. It needs about 20 GB."""
    yield "Nodes", "Seconds", "Peak, MB"
    with tempfile.TemporaryDirectory() as name:
        for nodes in (100_000, 1_000_000):
            write_tables(Path(name), nodes, 10)
            seconds, peak, status = run_command(Path(name), ["link"], device)
            yield f"{nodes:,}", "failed" if status else f"{seconds:.0f}", f"{peak:,.0f}"
