"""Which columns are the id and the edges' ends."""

import numpy as np
import pandas as pd
import pytest

from goodie.errors import UserError
from goodie.tables.graph import Tables, read_graph

RANDOM = np.random.default_rng(0)
NODES = pd.DataFrame({"id": range(1, 21), "age": range(40, 60), "team": ["a", "b", None, "a"] * 5})
PAIRS = np.array([(n, n + step) for n in range(1, 9) for step in (3, 12)])
SHUFFLED, SMALL = RANDOM.permutation(20) + 1, RANDOM.integers(1, 4, len(PAIRS))


def edges(*names, before=None, after=None):
    ends = dict(zip(names or ("source", "target"), PAIRS.T, strict=True))
    return pd.DataFrame({**(before or {}), **ends, **(after or {})})


def read(folder, nodes, links, **options):
    paths = [folder / "nodes.csv", folder / "edges.txt"]
    for path, table in zip(paths, (nodes, links), strict=True):
        path.write_text(table if isinstance(table, str) else table.to_csv(index=False))
    return read_graph(Tables(*paths, "team", **options))


def ranked(name):
    return pd.concat([pd.Series(SHUFFLED, name="rank"), NODES.rename(columns={"id": name})], axis=1)


def bare(table, separator):
    return table.to_csv(index=False, header=False, sep=separator)


@pytest.mark.parametrize(
    ("nodes", "links"),
    [
        (NODES, edges("src", "dst", before={"edge_id": SHUFFLED[:16]})),
        (NODES, edges("who", "whom", before={"EdgeID": SHUFFLED[:16]})),
        (NODES, edges("who", "whom", before={"number": range(100, 116)})),
        (NODES, edges("who", "whom", after={"weight": SMALL})),
        (NODES, edges("user_1", "user_2", before={"calls": SMALL})),
        (NODES, edges("fromUser", "toUser", before={"id": SHUFFLED[:16]})),
        (NODES, edges("who", "whom", after={"from": 1990, "to": 2001})),
        (NODES, edges("0", "1")),
        (NODES, edges().astype(float)),
        (NODES.astype({"id": float}), edges()),
        (NODES, bare(edges(), ",")),
        (NODES, bare(edges(after={"w": SMALL}), "\t")),
        (NODES, "% sym\n# Nodes: 20, Edges: 16\n" + bare(edges(), " ").replace(" ", "   ")),
        (NODES, "# FromNodeId\tToNodeId\n" + bare(edges(), "\t")),
        (NODES, "Friends of the club, by year, all\n" + edges("who", "whom").to_csv(index=False)),
        (NODES, "Friends of the club\n" + bare(edges(), ",")),
        (NODES, edges("who", "whom", after={"calls": SMALL})),
        (NODES, "# source target\n" + bare(edges(after={"w": SMALL}), " ")),
        (NODES, "# source target w\n" + bare(edges(after={"w": SMALL}), " ")),
        (ranked("node_id"), edges()),
        (ranked("user_id"), edges()),
        (ranked("user"), edges("user", "friend")),
        (ranked("user").assign(rank=SHUFFLED + 100), edges()),
        (NODES.rename(columns={"id": "user"}).assign(id=range(500, 520)), edges()),
        (NODES.rename(columns={"id": "user"}).to_csv(), edges()),
    ],
    ids=lambda value: "",
)
def test_the_right_columns_are_joined(nodes, links, tmp_path):
    assert read(tmp_path, nodes, links).edges.tolist() == (PAIRS.T - 1).tolist()


@pytest.mark.parametrize(
    ("nodes", "links", "option", "way_out"),
    [
        (ranked("user").rename(columns={"rank": "badge_id"}), edges(), "--id", {"id": "user"}),
        (
            ranked("user").set_index("rank").rename_axis(None).to_csv(),
            edges(),
            "--id",
            {"id": "user"},
        ),
        (NODES, edges("who", "whom", before={"calls": SMALL}), "--ends", {"ends": ("who", "whom")}),
        (
            NODES,
            edges("id", "pal", after={"via": SHUFFLED[:16]}),
            "--ends",
            {"ends": ("id", "pal")},
        ),
        (NODES, bare(edges(before={"kind": SMALL}), ","), "--ends", {"ends": ("2", "3")}),
        (NODES, bare(edges(before={"n": range(1, 17)}), " "), "--ends", {"ends": ("2", "3")}),
    ],
    ids=lambda value: "",
)
def test_two_readings_stop_it(nodes, links, option, way_out, tmp_path):
    with pytest.raises(UserError, match=option):
        read(tmp_path, nodes, links)
    assert read(tmp_path, nodes, links, **way_out).edges.tolist() == (PAIRS.T - 1).tolist()


@pytest.mark.parametrize(
    ("nodes", "links", "words"),
    [
        (NODES, edges(after={"calls": SMALL}).replace({"target": {20: 99}}), "'99' is not an id"),
        (NODES[:12], edges("who", "whom", after={"weight": SMALL}), "'13' is not an id"),
        (NODES, "98,99\n" + bare(edges(), ","), "row 1, column '1': '98' is not an id"),
        (NODES, edges() - 1, "count the nodes from 0"),
        (NODES.assign(id=NODES["id"] + 1, user=NODES["id"]), edges(), "Try --id user"),
    ],
    ids=lambda value: "",
)
def test_a_stranger_is_an_error_and_moves_no_column(nodes, links, words, tmp_path):
    with pytest.raises(UserError, match=words):
        read(tmp_path, nodes.fillna({"team": "a"}), links)


@pytest.mark.parametrize(("weight", "words"), [(-1, "from 0"), (None, "from 0"), ("x", "number")])
def test_a_wrong_weight_is_named(weight, words, tmp_path):
    with pytest.raises(UserError, match=f"row 17, column 'calls'.*{words}"):
        read(tmp_path, NODES, edges(after={"calls": [*SMALL[1:], weight]}), weight="calls")
