"""The CUDA tests of `predict`, `impute` and `link`. The tables are synthetic."""

import html
import string
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd

import goodie
from goodie.data.generated import generate
from goodie.paths import ROOT
from goodie.spec.pooled import DEFAULTS

NODES = 600


def club():
    return ROOT / "examples" / "members.csv", ROOT / "examples" / "friendships.csv"


@cache
def firms():
    """A firm's name, its date and the direction of its edges each tell one part of its class."""
    random = np.random.default_rng(0)
    is_bank, is_new, sends = random.integers(2, size=(3, NODES))
    names = pd.Series(map("".join, random.choice([*string.ascii_lowercase], (NODES, 7))))
    days = 15_000 + 2000 * is_new + random.integers(1000, size=NODES)
    nodes = pd.DataFrame(
        {
            "name": np.where(is_bank, "Bank of ", "Library of ") + names,
            "founded": pd.to_datetime(days, unit="D").strftime("%Y-%m-%d"),
            "label": 4 * is_bank + 2 * is_new + sends,
        }
    )
    ends = (random.choice(np.flatnonzero(sends == side), 6 * NODES) for side in (1, 0))
    edges = pd.DataFrame(dict(zip(("source", "target"), ends, strict=True)))
    is_given = random.random(nodes.shape) > [0.02, 0.02, 0.4]
    return nodes.where(is_given).reset_index(names="id"), edges


@cache
def many_teams():
    graph = generate(2000, 1, classes=100)
    labels = pd.Series(graph.labels).where(np.arange(graph.nodes) < 1000)
    nodes = labels.to_frame("label").reset_index(names="id")
    return nodes, pd.DataFrame(graph.edges.T, columns=["source", "target"])


def _on_both(command, device, *tables, **options):
    return (command(*tables, device=one, **options) for one in (device, "cpu"))


@patch.dict(DEFAULTS, dropout=0.0)
def _predicts(tables, device, at_least=0, **options):
    """Rounding may tip a close call, so a few nodes may differ."""
    found, expected = _on_both(goodie.predict, device, *tables(), **options)
    assert (found.table["prediction"] != expected.table["prediction"]).mean() <= 0.02
    assert found.score >= at_least, "some evidence went unused, and so unchecked"


def _predicts_a_number(device):
    found, expected = _on_both(goodie.predict, device, *firms(), numeric_label=True)
    pd.testing.assert_frame_equal(found.table, expected.table, atol=0.05)


def _reports(device):
    with TemporaryDirectory() as folder:
        goodie.predict(*firms(), device=device, report=(page := Path(folder) / "report.html"))
        text = html.unescape(page.read_text())
    assert all(part in text for part in ("“name”", "“founded”", "the edges' direction"))


def _imputes(tables, device):
    found, expected = (
        pd.DataFrame(one.attrs["errors"]) for one in _on_both(goodie.impute, device, *tables())
    )
    pd.testing.assert_frame_equal(found, expected, rtol=0.05)


def _links(device):
    """Quilt scores pairs on the CPU in any case, so nothing may differ."""
    found, expected = _on_both(goodie.link, device, *firms(), method="quilt")
    pd.testing.assert_frame_equal(found.table, expected.table)


CHECKS = {
    **{
        f"predict, {method}": partial(_predicts, club, label="team", method=method)
        for method in ("quilt", "goodie", "fp", "lp")
    },
    "predict from text, dates and direction": partial(_predicts, firms, at_least=0.9),
    "predict, many classes": partial(_predicts, many_teams),
    "predict a number": _predicts_a_number,
    "predict's report": _reports,
    "impute": partial(_imputes, club),
    "impute from text, dates and direction": partial(_imputes, firms),
    "link": _links,
}
