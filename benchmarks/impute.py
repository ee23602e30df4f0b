"""`goodie.impute` beside the usual imputers, on cells whose true values are known."""

import time
import warnings

import numpy as np
import pandas as pd
import torch
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer

import goodie
from benchmarks.users import ENDS, PEOPLE, in_folder, recorded
from goodie.errors import UserError

SEEDS, GAPS = range(3), 0.2
TITLES = {"mean": "Mean", "iterative": "IterativeImputer", "propagation": "Centred FP"}


def _rivals(case, x):
    """All but the mean get standardised columns. Their answers are not rounded."""
    z, edges = (x - x.mean()) / x.std().replace(0, 1), case.edges[ENDS]
    edge_index = torch.tensor(pd.Index(case.nodes["id"]).get_indexer(edges.to_numpy().ravel()))
    with warnings.catch_warnings(action="ignore"):  # of the steps that it takes
        iterative = IterativeImputer(random_state=0).fit_transform(z)
    spread = goodie.propagate_features(torch.tensor(z.to_numpy()), edge_index.view(-1, 2).T)
    for name, filled in zip(TITLES, (z.fillna(0), iterative, spread), strict=True):
        yield name, x.mean() + x.std() * pd.DataFrame(np.asarray(filled), columns=x.columns)


def _records(data, device):
    for case in in_folder(data):
        if not (columns := list(case.truth.columns.drop(["id", "label"]))):
            continue
        started = time.process_time()
        ours = goodie.impute(case.nodes.drop(columns="label"), case.edges, device=device)
        seconds = time.process_time() - started
        x, truth = (frame[columns].astype(float) for frame in (case.nodes, case.truth))
        filled = {**dict(_rivals(case, x)), "impute": ours[columns].astype(float)}
        for column in truth.columns[truth.std() > 0]:
            record = {"table": case.name, "column": column, "values": truth[column].nunique()}
            for name, frame in filled.items():
                wrong = (frame[column] - truth[column])[x[column].isna()]
                record[name] = np.sqrt(np.mean(wrong**2)) / truth[column].std()
            yield record | {"table_seconds": seconds}


def impute_rows(frame):
    yield "Table", *TITLES.values(), "`impute`", "Its worst column ÷ the mean's", "Its seconds"
    for name, rows in frame.groupby("table"):
        errors = (f"{rows[method].mean():.3f}" for method in (*TITLES, "impute"))
        worst = (rows["impute"] / rows["mean"]).max()
        yield name, *errors, f"{worst:.2f}", f"{rows['table_seconds'].max():.0f}"


def impute(data, device):
    """The root mean square error of the blanked cells over the column's deviation, averaged."""
    if not (records := list(_records(data, device))):
        raise UserError("The part `impute` needs --data with tables/NAME whose truth has values.")
    yield from impute_rows(recorded("impute", records, device))


def _blanked(case, random):
    """Complete numeric columns, and the rows in which they all go missing, in up to four ways."""
    whole = case.truth if len(case.truth.columns) > 2 else case.nodes
    numbers = whole.drop(columns=["id", "label"]).select_dtypes("number")
    columns = list(numbers.columns[numbers.nunique() > 100].drop(PEOPLE, errors="ignore")[:3])
    if len(columns) < 2:
        return
    nodes = case.nodes.drop(columns="label").assign(**numbers[columns])
    orders = {"together, at random": random.random(len(nodes))}
    orders["together, by few edges"] = random.exponential(size=len(nodes)) * case.links.sum(axis=1)
    if PEOPLE in nodes:
        orders["in small counties"] = random.exponential(size=len(nodes)) * nodes[PEOPLE]
        orders["in the smallest counties"] = nodes[PEOPLE]
    for way, order in orders.items():
        yield way, nodes, columns, pd.Series(order).rank(method="first", pct=True) <= GAPS


def _gap_records(data, device):
    for case in in_folder(data):
        for seed in SEEDS:
            for way, truth, columns, rows in _blanked(case, np.random.default_rng(seed)):
                nodes = truth.assign(**{name: truth[name].mask(rows) for name in columns})
                filled = goodie.impute(nodes, case.edges, column=columns, seed=seed, device=device)
                for name in columns:
                    record = {"table": case.name, "column": name, "gaps": way, "seed": seed}
                    record["printed"] = filled.attrs["errors"][name]["error"]
                    yield record | {
                        "true": np.sqrt(((filled[name] - truth[name])[rows] ** 2).mean())
                    }


def gaps_rows(frame):
    yield "Gaps", "Cases", "Within a quarter", "Can't tell", "Further off", "Median printed ÷ true"
    for way, rows in frame.groupby("gaps", sort=False):
        ratios = (rows["printed"] / rows["true"]).dropna()
        near = ratios.between(0.75, 1.25).sum()
        counts = (len(rows), near, len(rows) - len(ratios), len(ratios) - near)
        yield way, *map(str, counts), f"{ratios.median():.2f}" if len(ratios) else "none"


def gaps(data, device):
    """The printed error beside the true one, with two or three columns blank in a fifth of rows."""
    if not (records := list(_gap_records(data, device))):
        raise UserError("The part `gaps` needs --data with tables/NAME that have numeric columns.")
    yield from gaps_rows(recorded("gaps", records, device))
