"""Graphs that come as no pair of tables: adjacency lists, matrices and graph files."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import goodie as library
from goodie.errors import UserError
from goodie.study.file import UserDataset
from goodie.study.user_datasets import dataset_from
from goodie.tables.graph import Tables, read_graph
from tests.helpers import goodie, refused

pytestmark = pytest.mark.usefixtures("few_trees")
NAMES = {"from 0": lambda n: n, "from 1": lambda n: n + 1, "words": lambda n: f"C#{n}"}


def club(name=NAMES["words"]):
    graph = nx.gnm_random_graph(18, 45, seed=1)
    for a, b, attributes in graph.edges(data=True):
        attributes.update(weight=a + b + 0.5, colour="#f00")
    for node, attributes in graph.nodes(data=True):
        attributes.update({"age": 20 + node} if node else {})
        attributes.update({"team": "ab"[node % 2]} if node % 3 else {})
    graph = nx.relabel_nodes(graph, name)
    return graph, pd.DataFrame([{"id": node, **more} for node, more in graph.nodes(data=True)])


def weights_of(own):
    pairs = (frozenset(own.ids.texts[end] for end in edge) for edge in own.edges.T)
    return dict(zip(pairs, own.edges[0] * 0 if own.weights is None else own.weights, strict=True))


def expected(graph, weight="weight"):
    return {frozenset(map(str, ends)): w for *ends, w in graph.edges(data=weight, default=0)}


def lists(graph, after, between):
    return "".join(f"{node}{after}{between.join(map(str, graph[node]))}\n" for node in graph)


def lines(texts):
    return "# made by NetworkX, today\n" + "\n".join(texts)


matrix = nx.to_pandas_adjacency
FORMS = {
    "adjacency-list": [
        lambda graph: lines(nx.generate_adjlist(graph)),
        lambda graph: "node,friends\n" + lists(graph, ",", ","),
        lambda graph: lists(graph, ": ", " "),
    ],
    "matrix": [
        lambda graph: matrix(graph).to_csv(),
        lambda graph: matrix(graph)[::-1].to_csv(index_label="id", sep=";", decimal=","),
        lambda graph: matrix(graph).to_csv(index_label=False, sep=" "),
        lambda graph: matrix(graph).to_csv(index=False),
        lambda graph: matrix(graph).to_csv(index=False, header=False, float_format="%e"),
        lambda graph: matrix(graph, nonedge=np.nan).to_csv(),
    ],
    "networkx": [
        lambda graph: lines(nx.generate_edgelist(graph)),
        lambda graph: lines(nx.generate_edgelist(graph, ",")),
    ],
}


@pytest.mark.parametrize("names", NAMES)
@pytest.mark.parametrize(("name", "write"), [(n, w) for n, some in FORMS.items() for w in some])
def test_another_format_is_named_and_then_read(name, write, names, tmp_path):
    graph, nodes = club(NAMES[names])
    (edges := tmp_path / "edges.txt").write_text(write(graph))
    weight = None if name == "adjacency-list" else "weight"
    for ends in [(), ("1", "2")][: 1 if write(graph).startswith("node") else 2]:
        with pytest.raises(UserError, match=rf"--edge-format {name}\.$"):
            read_graph(Tables(nodes, edges, ends=ends, weight=weight))
    own = read_graph(Tables(nodes, edges, edge_format=name, weight=weight))
    assert weights_of(own) == expected(graph, weight or "none")


def test_a_matrix_may_be_a_frame_or_a_workbook(tmp_path):
    graph, nodes = club()
    matrix(graph).to_excel(tmp_path / "edges.xlsx")
    for edges in (matrix(graph), matrix(graph).reset_index(), tmp_path / "edges.xlsx"):
        with pytest.raises(UserError, match="--edge-format matrix"):
            read_graph(Tables(nodes, edges))
        own = read_graph(Tables(nodes, edges, edge_format="matrix", weight="weight"))
        assert weights_of(own) == expected(graph)


def test_lists_of_one_length_are_not_taken_for_pairs():
    nearest = {f"friend{step}": (np.arange(18) + step) % 18 for step in (1, 2, 3)}
    with pytest.raises(UserError, match="--edge-format adjacency-list"):
        read_graph(Tables(club(NAMES["from 0"])[1], pd.DataFrame({"node": range(18), **nearest})))


def test_a_tree_with_some_weights_is_a_table(tmp_path):
    rows = (f"{n},{n // 2},{'' if n % 4 else 2}\n" for n in range(1, 18))
    (tmp_path / "edges.csv").write_text("child,parent,weight\n" + "".join(rows))
    own = read_graph(Tables(club(NAMES["from 0"])[1], tmp_path / "edges.csv"))
    assert own.edges.T.tolist() == [[n, n // 2] for n in range(1, 18)]


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("matrix", "0,1,1\n1,0,1\n", "a row and a column for each of the 18 nodes"),
        ("matrix", ",1,2\n1,0,yes\n2,1,0\n", "row 2.*'yes'"),
        ("matrix", ",1,2\n1,0,0\n2,0,0\n", "no edges"),
        ("networkx", "1 2 3 4\n", "not two nodes and a dictionary"),
        ("adjacency-list", "1 2 3\n2 99\n", "'99' is not an id.*--unknown-ends"),
        ("adjacency-list", "", "no edges"),
        ("list", "1 2\n", "Choose from: table, adjacency-list"),
    ],
)
def test_a_fault_in_another_format_is_named(name, text, words, tmp_path):
    (tmp_path / "edges.txt").write_text(text)
    with pytest.raises(UserError, match=words):
        read_graph(Tables(club(NAMES["from 0"])[1], tmp_path / "edges.txt", edge_format=name))


WRITERS = {"graphml": nx.write_graphml, "gml": nx.write_gml, "gexf": nx.write_gexf}


@pytest.mark.parametrize("label", ["team", "label"])
@pytest.mark.parametrize("suffix", [*WRITERS, "graphml.gz"])
def test_a_graph_file_gives_what_its_tables_give(suffix, label, tmp_path):
    graph, nodes = club()
    for attributes in graph.nodes.values():
        attributes.update({label: attributes.pop("team")} if "team" in attributes else {})
    WRITERS[suffix.removesuffix(".gz")](graph, path := tmp_path / f"club.{suffix}")
    if (suffix, label) == ("gml", "label"):  # NetworkX writes the names there
        label = "team"
        nx.write_gml(club()[0], path)
    own = read_graph(Tables(None, None, label, graph=path, weight="weight"))
    assert own.graph.fingerprint == read_graph(Tables(nodes, graph, "team")).graph.fingerprint
    assert (own.ids.texts, weights_of(own)) == (list(graph), expected(graph))
    with pytest.raises(UserError, match="Name it with --graph"):
        read_graph(Tables(nodes, path))
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(UserError, match=r"not a valid|can't be unpacked"):
        read_graph(Tables(None, None, graph=path))


def test_graphmls_defaults_and_an_attribute_as_the_id(tmp_path):
    graph = club(NAMES["from 0"])[0]
    graph.graph["node_default"] = {"age": 7}
    nx.set_node_attributes(graph, {node: f"Zoë {node}" for node in graph}, "name")
    nx.write_graphml(graph, tmp_path / "club.graphml")
    own = read_graph(Tables(None, None, id="name", ignore=("id",), graph=tmp_path / "club.graphml"))
    assert (own.ids.texts[:2], own.variables[0].by_row[:2].tolist()) == (
        ["Zoë 0", "Zoë 1"],
        [7, 21],
    )
    assert own.edges.T.tolist() == [list(edge) for edge in graph.edges]


def test_the_commands_take_a_graph_file_and_never_overwrite_it(tmp_path):
    nx.write_gexf(club()[0], path := tmp_path / "club.gexf")
    (tmp_path / "link.csv").symlink_to(path)
    for command in (
        ["predict", "--label", "team", "--method", "lp"],
        ["impute", "--column", "age"],
    ):
        assert goodie(*command, "--graph", path, "--out", tmp_path / "out.csv").exit_code == 0
        assert pd.read_csv(tmp_path / "out.csv")["id"].tolist() == list(club()[0])
        refused(goodie(*command, "--graph", path, "--out", tmp_path / "link.csv"), "the inputs")
        refused(goodie(*command, "--nodes", path, "--out", tmp_path / "out.csv"), "--graph")
    assert pd.read_csv(tmp_path / "out.csv", dtype=str)["age"].str.isdecimal().all()


def test_added_nodes_are_predicted_and_filled():
    graph, nodes = club()
    options = {"nodes": nodes[:-1], "edges": graph, "unknown_ends": "add"}
    table = library.predict(**options, label="team", method="lp").table
    assert table["id"].tolist() == list(graph)
    assert library.impute(**options, column="age")["age"].count() == 18


def test_a_study_is_advised_only_what_its_file_can_say(tmp_path):
    graph, nodes = club()
    nodes.assign(share=np.arange(18) % 3 / 2).to_csv(tmp_path / "nodes.csv", index=False)
    nx.to_pandas_edgelist(graph).to_csv(tmp_path / "edges.csv", index=False)
    entry = UserDataset(name="club", nodes="nodes.csv", edges="edges.csv", label="share")
    notes = " ".join(dataset_from(entry, tmp_path, None, None).notes)
    assert "counts as a class." in notes
    assert "--" not in notes


def test_a_study_takes_the_other_forms(tmp_path):
    graph, nodes = club()
    nodes.to_csv(tmp_path / "nodes.csv", index=False)
    nx.write_graphml(graph, tmp_path / "club.graphml")
    (tmp_path / "edges.txt").write_text(lists(graph, " ", " ") + "visitor C#1", encoding="utf-16")
    tables = {"nodes": "nodes.csv", "edges": "edges.txt", "edges_encoding": "utf-16"}
    tables |= {"edge_format": "adjacency-list", "unknown_ends": "drop"}
    for keys in (tables, {"graph": "club.graphml"}):
        found = dataset_from(UserDataset(name="club", label="team", **keys), tmp_path, None, None)
        assert found.fingerprint == read_graph(Tables(nodes, graph, "team")).graph.fingerprint
