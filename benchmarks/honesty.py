"""Is `predict`'s score true when the labels are no random sample?"""

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import shortest_path

import goodie
from benchmarks.users import PEOPLE, in_folder, recorded
from goodie.errors import UserError

SEEDS = range(3)
STREAM = 1000  # a plain seed of 1 draws the very permutation that made a column of minesweeper
DESIGN = ("chameleon", "electric", "openflights", "twitch-pt", "us-counties")


def at_random(case, random):
    return random.permutation(len(case.nodes))


def by_degree(case, random):
    """Without replacement, and with a chance in proportion to the degree."""
    return np.argsort(random.exponential(size=len(case.nodes)) / case.links.sum(axis=1).clip(1e-9))


def the_hubs(case, random):
    return np.lexsort((at_random(case, random), -case.links.sum(axis=1)))


def one_region(case, random):
    """The nodes that are fewest edges from a random one."""
    start = random.choice(np.flatnonzero(case.links.sum(axis=1)))
    hops = shortest_path(case.links, unweighted=True, indices=start)
    return np.lexsort((at_random(case, random), hops))


DRAWS = {
    draw.__name__.replace("_", " "): draw for draw in (at_random, by_degree, the_hubs, one_region)
}


def drawn(case, draw, seed, column="label"):
    """A draw of labels that has two values or more."""
    random = np.random.default_rng([STREAM, seed])
    while True:
        one = case.first(DRAWS[draw](case, random), column)
        if one.nodes["label"].nunique() > 1:
            return one


def counties(case, seed):
    """Two more draws, by the columns of `us-counties`."""
    people, states = case.nodes[PEOPLE], case.nodes["State"]
    ten = np.random.default_rng(seed).choice(sorted(states.dropna().unique()), 10, replace=False)
    yield "the most populous fifth", case.labelled(people.nlargest(len(people) // 5).index)
    yield "ten states", case.labelled(np.flatnonzero(states.isin(ten)))


def equal_mass(case):
    """The accuracy of label propagation in which every class spreads the same mass."""
    given, truth = pd.get_dummies(case.nodes["label"], dtype=float), case.truth["label"]
    root = case.links.sum(axis=1).clip(1)[:, None] ** -0.5
    y = start = (given / given.sum()).to_numpy()
    for _ in range(50):
        y = 0.9 * root * (case.links @ (root * y)) + 0.1 * start
    return np.mean((given.columns[y.argmax(axis=1)] == truth)[case.asked])


def judged(case, seed, device):
    """What `predict` reports, beside what is true of the unlabelled nodes."""
    options = {"numeric_label": case.is_number, "seed": seed, "device": device}
    result = goodie.predict(case.nodes, case.edges, "label", **options)
    out = result.table[case.asked]
    truth = case.truth["label"][out.index]
    record = {"reported": result.score, "low": result.interval[0], "high": result.interval[1]}
    record["unscored"] = result.unscored
    if case.is_number:
        record["true"] = np.sqrt(np.mean((out["prediction"] - truth) ** 2))
        record["covered"] = truth.between(out["low"], out["high"]).mean()
        record["width"] = (out["high"] - out["low"]).mean()
    else:
        record["true"] = np.mean(out["prediction"] == truth)
        record["probability"] = out["probability"].mean()
        record["lp"] = equal_mass(case)
    return record


def _draws(case, seed):
    # The numeric column with the most values stands in for a numeric label.
    numbers = case.truth.drop(columns=["id", "label"]).select_dtypes("number").nunique()
    for column in ["label", *numbers.nlargest(1).index]:
        yield from ((column, draw, drawn(case, draw, seed, column)) for draw in DRAWS)
    if case.name == "us-counties":
        yield from (("label", *more) for more in counties(case, seed))


def _records(data, device):
    for case in in_folder(data):
        for seed in SEEDS:
            for column, draw, one in _draws(case, seed):
                record = {"table": case.name, "column": column, "draw": draw, "seed": seed}
                yield record | judged(one, seed, device)


def _points(values, sign=""):
    mean = 100 * values.mean()
    return "none" if np.isnan(mean) else f"{mean:{sign}z.1f}".replace("-", "−")


def _holds(rows):
    return f"{rows['true'].between(rows['low'], rows['high']).sum()} of {len(rows)}"


def honesty_rows(frame):
    yield (
        *(
            "Labels",
            "Tables",
            "Interval holds",
            "Its width",
            "Holds where a score is given",
            "Their bias",
        ),
        *("Their error", "Accuracy", "Mean probability", "LP's accuracy"),
    )
    classes = frame[frame["covered"].isna()]
    for draw, some in classes.groupby("draw", sort=False):
        for is_apart, rows in some.groupby(~some["table"].isin(DESIGN)):
            errors = rows["reported"] - rows["true"]
            yield (
                *(draw, "apart" if is_apart else "design", _holds(rows)),
                *(_points(rows["high"] - rows["low"]), _holds(rows[errors.notna()])),
                *(_points(errors, "+"), _points(errors.abs())),
                *(_points(rows[name]) for name in ("true", "probability", "lp")),
            )


def number_rows(frame):
    yield "Label", "Labels", "The error's interval holds", "90% intervals cover", "At worst"
    numbers = frame[frame["covered"].notna()]
    for is_own in (True, False):
        for draw, rows in numbers[(numbers["column"] == "label") == is_own].groupby(
            "draw", sort=False
        ):
            covered = (f"{share:.0%}" for share in rows["covered"].agg(["mean", "min"]))
            yield "`us-counties`" if is_own else "a column", draw, _holds(rows), *covered


def honesty(data, device):
    """Three draws of each table's labels in each of four ways: for classes, and then numbers."""
    if not (records := list(_records(data, device))):
        raise UserError("The part `honesty` needs --data with a folder tables/NAME for each table.")
    yield from honesty_rows(frame := recorded("honesty", records, device))
    yield ()
    yield from number_rows(frame)
