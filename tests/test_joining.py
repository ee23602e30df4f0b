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
        (ranked(":ID"), edges(":START_ID", ":END_ID", before={"calls:int": SHUFFLED[:16]})),
        (ranked("key:ID(A)"), edges(":START_ID(A)", ":END_ID(B)", after={"n": SHUFFLED[:16]})),
        (NODES, edges("start_id", "end_id", before={"calls": SHUFFLED[:16]})),
        (NODES, edges("who", "whom").to_csv(sep=" ", index_label=False, quoting=1)),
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


@pytest.mark.parametrize("short", ["nodes", "edges"])
def test_r_writes_round_ids_with_an_exponent(short, tmp_path):
    tables = {"nodes": NODES.assign(id=NODES["id"] + 99_995), "edges": edges() + 99_995}
    text = tables[short].to_csv(index=False)
    found = read(tmp_path, *(tables | {short: text.replace("100000", "1e+05")}).values())
    assert found.edges.tolist() == (PAIRS.T - 1).tolist()


@pytest.mark.parametrize("end", ["1E+05", "1.00001e+05"])
def test_a_rounded_id_is_not_matched(end, tmp_path):
    links = (edges() + 99_995).to_csv(index=False) + f"99996,{end}\n"
    with pytest.raises(UserError, match="rounded"):
        read(tmp_path, NODES.assign(id=NODES["id"] + 99_995), links)


@pytest.mark.parametrize("label", ["3", "2", "a", "team", None])
@pytest.mark.parametrize("prefix", ["", "n"])
def test_nodes_without_a_header_are_named_so(label, prefix, tmp_path):
    nodes = NODES.assign(id=prefix + NODES["id"].astype(str))
    (tmp_path / "nodes.csv").write_text(bare(nodes, ","))
    tables = Tables(tmp_path / "nodes.csv", prefix + edges().astype(str), label, unknown_ends="add")
    with pytest.raises(UserError, match="has no header"):
        read_graph(tables)


@pytest.mark.parametrize("separator", " \t;")
def test_rs_row_names_are_the_ids_where_no_name_marks_the_header(separator, tmp_path):
    nodes = NODES.set_index("id").to_csv(sep=separator, index_label=False, na_rep="NA")
    (tmp_path / "nodes.txt").write_text(nodes)
    own = read_graph(Tables(tmp_path / "nodes.txt", edges()))
    assert own.edges.tolist() == (PAIRS.T - 1).tolist()
    assert own.sheet.column("age").texts[0] == "40"


def test_columns_may_be_numbered():
    own = read_graph(Tables(NODES.set_axis([0, 1, 2], axis=1), edges(), "2"))
    assert own.labels.classes == ["a", "b"]


def test_unknown_ends_are_dropped_with_their_weights(tmp_path):
    links = "source,target,w\n1,99,5\n1,2,6\n,3,7\n3,4,8\n"
    own = read(tmp_path, NODES, links, weight="w", unknown_ends="drop")
    assert (own.edges.T.tolist(), own.weights.tolist()) == ([[0, 1], [2, 3]], [6, 8])
    assert any("dropped for an unknown end: 2" in note for note in own.notes)
    with pytest.raises(UserError, match="row 4, column 'source': it is empty"):
        read(tmp_path, NODES, links, unknown_ends="add")


@pytest.mark.parametrize(
    "shaped",
    [
        lambda nodes: nodes,
        lambda nodes: nodes.set_index("id"),
        lambda nodes: nodes.set_index("id", drop=False),
        lambda nodes: nodes.set_index("id").rename_axis(None),
        lambda nodes: nodes.set_index(["id", "age"]),
    ],
    ids=["column", "index", "both", "nameless index", "two levels"],
)
def test_unknown_ends_are_added_as_empty_rows(shaped):
    nodes = shaped(NODES.assign(big=2**60 + 1, age=NODES["age"] // 5))
    links = pd.DataFrame({"source": [1, 31, 2], "target": [31, 30, 3]})
    own = read_graph(Tables(nodes, links, "team", unknown_ends="add"))
    assert own.ids.cells.tolist() == [*range(1, 21), 31, 30]
    assert own.edges.T.tolist() == [[0, 20], [20, 21], [1, 2]]
    assert own.labels.known[-3:].tolist() == [True, False, False]
    assert own.sheet.frame.index.is_unique
    assert own.sheet.frame["big"].iloc[0] == 2**60 + 1


def test_an_added_row_is_no_empty_cell_that_makes_na_a_class(tmp_path):
    own = read(tmp_path, NODES.fillna("NA"), "from,to\n1,2\n3,x\n", unknown_ends="add")
    assert own.labels.classes == ["a", "b"]


def test_all_targets_may_be_new_beside_a_column_of_small_numbers(tmp_path):
    links = "source,target,stars\n1,pen,4\n2,ink,5\n3,pen,4\n"
    own = read(tmp_path, NODES, links, unknown_ends="add")
    assert own.edges.T.tolist() == [[0, 20], [1, 21], [2, 20]]


@pytest.mark.parametrize("ends", ["1,99\n1,02", '1,99\n1,"2 3"'])
def test_no_end_that_may_mean_a_node_is_advised_away(ends, tmp_path):
    with pytest.raises(UserError, match="row 19") as caught:
        read(tmp_path, NODES, edges().to_csv(index=False) + ends)
    assert "--unknown-ends" not in str(caught.value)


@pytest.mark.parametrize(("weight", "words"), [(-1, "from 0"), (None, "from 0"), ("x", "number")])
def test_a_wrong_weight_is_named(weight, words, tmp_path):
    with pytest.raises(UserError, match=f"row 17, column 'calls'.*{words}"):
        read(tmp_path, NODES, edges(after={"calls": [*SMALL[1:], weight]}), weight="calls")
