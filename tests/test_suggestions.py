"""`goodie link`. All graphs here are synthetic."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import goodie as library
from goodie import UserError
from goodie.api.frames import inputs_of
from goodie.fitting.links import Holdout
from goodie.methods.quilt.links import method
from goodie.ops.adjacency import Adjacency
from goodie.tables.dates import read_times
from goodie.tables.graph import Tables, read_graph
from goodie.tables.sheet import Sheet
from tests.helpers import goodie, refused

ENDS = ["source", "target"]
QUICK = {"method": "adamic-adar"}


@pytest.fixture(autouse=True)
def short_training(monkeypatch):
    monkeypatch.setattr(method, "STEPS", 300)


def towns(size=300, reach=0.1, seed=0):
    """Points in a square, of which most near ones are joined."""
    random = np.random.default_rng(seed)
    nodes = pd.DataFrame(random.random((size, 2)), columns=["x", "y"])
    i, j = np.triu_indices(size, 1)
    near = np.linalg.norm(nodes.to_numpy()[i] - nodes.to_numpy()[j], axis=1) < reach
    near &= random.random(len(i)) < 0.8
    nodes.insert(0, "id", ids := np.array([f"t{n}" for n in range(size)]))
    return nodes, pd.DataFrame({"source": ids[i[near]], "target": ids[j[near]]})


def shop(people=150, products=60):
    """People buy products of their own taste."""
    random = np.random.default_rng(0)
    who = np.arange(people).repeat(5)
    what = 5 * random.integers(products // 5, size=len(who)) + who % 5
    edges = pd.DataFrame({"person": [f"u{n}" for n in who], "product": [f"p{n}" for n in what]})
    nodes = pd.DataFrame(
        {"id": [f"u{n}" for n in range(people + 1)], "age": random.integers(18, 80, people + 1)}
    )
    return pd.concat([nodes, pd.DataFrame({"id": [f"p{n}" for n in range(products)]})]), edges


def pairs_of(table):
    return set(map(tuple, table.iloc[:, :2].to_numpy()))


def both_ways(table):
    return pairs_of(table) | {pair[::-1] for pair in pairs_of(table)}


def test_the_command_writes_new_neighbours_in_order(tmp_path):
    nodes, edges = towns()
    nodes.to_csv(tmp_path / "n.csv", index=False)
    edges.to_csv(tmp_path / "e.csv", index=False)
    files = ["--nodes", tmp_path / "n.csv", "--edges", tmp_path / "e.csv"]
    result = goodie("link", *files, "--out", tmp_path / "o.csv", "--top", 4)
    table = pd.read_csv(tmp_path / "o.csv")
    assert list(table) == ["source", "target", "score", "rank"]
    assert list(table["source"]) == list(nodes["id"].repeat(4))
    assert list(table["rank"]) == [1, 2, 3, 4] * len(nodes)
    assert (table.groupby("source")["score"].diff().dropna() <= 0).all()
    assert not pairs_of(table) & both_ways(edges)
    assert (table["source"] != table["target"]).all()
    for words in ("Recall at 4", "quilt (used)", "95% interval", "adamic-adar", "popularity"):
        assert words in result.stdout

    goodie("link", *files, "--out", tmp_path / "f.csv", "--top", 4, "--for", "t7", "--for", "t2")
    some = table[table["source"].isin(["t2", "t7"])].reset_index(drop=True)
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "f.csv"), some, rtol=0.01)


def test_adamic_adars_suggestions_are_the_best_of_all_pairs():
    _, edges = towns(120, 0.25)
    graph, table = nx.from_pandas_edgelist(edges), library.link(None, edges, 5, **QUICK).table
    for node, rows in table.groupby("source"):
        others = [(node, other) for other in nx.non_neighbors(graph, node)]
        best = sorted((score for *_, score in nx.adamic_adar_index(graph, others)), reverse=True)
        assert list(rows["score"]) == pytest.approx(best[:5], rel=1e-5)


def test_the_interval_holds_the_recall_on_edges_that_were_kept_back():
    held, errors = [], []
    for seed in range(12):
        nodes, edges = towns(500, 0.08, seed)
        hidden = edges.sample(frac=0.1, random_state=seed)
        found = library.link(nodes, edges.drop(hidden.index), 3, **QUICK)
        recall = len(pairs_of(found.table) & both_ways(hidden)) / (2 * len(hidden))
        held.append(found.interval[0] <= recall <= found.interval[1])
        errors.append(found.score - recall)
        assert np.ptp(found.interval) < 0.25
    assert sum(held) >= 11
    assert abs(np.mean(errors)) < 0.025


def test_what_is_held_out_changes_nothing_that_is_learnt():
    own = read_graph(Tables(*towns(150, 0.15)))
    graph, features = inputs_of(own, "cpu")
    scores, old = [], graph.edges
    for seed in (0, 1):
        new = np.random.default_rng(seed).integers(150, size=(2, 150))
        whole = Adjacency(np.hstack([old, new]), 150)
        times = 1.0 * ~np.isin([150, 1] @ whole.edges, [150, 1] @ old)
        ranker = Holdout(whole, features, old, times, 0).fit("quilt")
        scores.append(ranker(np.stack(np.triu_indices(150, 1))))
    assert (scores[0] == scores[1]).all()


def test_a_baseline_is_used_where_it_finds_more(monkeypatch):
    monkeypatch.setattr(method, "STEPS", 0)  # an untrained quilt
    nodes, edges = towns()
    edges = edges[(edges != "t0").all(axis=1)]
    found = library.link(nodes, edges)
    assert found.method == "adamic-adar"
    assert found.score == found.baselines["adamic-adar"] > found.baselines["quilt"]
    plain = library.link(nodes, edges, **QUICK).table
    is_linked = plain["source"].isin(edges.stack())
    pd.testing.assert_frame_equal(found.table[is_linked], plain[is_linked])
    assert "come from their columns, by quilt" in str(found)
    its = found.table.query("source == 't0'")
    scored = library.link(nodes, edges, pairs=its[ENDS]).table
    assert list(scored["score"]) == pytest.approx(list(its["score"]), rel=0.01)


def test_a_node_without_edges_gets_suggestions_from_its_columns():
    nodes, edges = towns(400, 0.12)
    new = list(nodes["id"][:15])
    is_theirs = edges.isin(new).any(axis=1)
    found = library.link(nodes, edges[~is_theirs], 5, for_nodes=new)
    assert len(pairs_of(found.table) & both_ways(edges[is_theirs])) > 0.5 * 5 * len(new)
    assert "nodes without edges: 15. Their scores come from their columns" in str(found)


@pytest.mark.parametrize("listing", ["people first", "both ways", "with nodes"])
def test_two_kinds_of_nodes_get_suggestions_only_across(listing):
    nodes, edges = shop()
    if listing == "both ways":
        edges = pd.DataFrame(sorted(both_ways(edges)), columns=ENDS)
    found = library.link(nodes if listing == "with nodes" else None, edges)
    assert (found.table["source"].str[0] != found.table["target"].str[0]).all()
    assert found.table["source"].nunique() == 210 + (listing == "with nodes")  # u150 has no edge
    assert found.score > max(0.5, found.baselines["popularity"])
    assert "two kinds of nodes" in str(found)


def test_a_node_of_no_known_kind_gets_no_suggestion_and_a_note():
    nodes, edges = shop()
    found = library.link(nodes[["id"]].assign(same=1), edges, **QUICK)
    assert "u150" not in set(found.table[ENDS].stack())
    assert "kind can't be told: 1." in str(found)


@pytest.mark.parametrize("graph", [nx.star_graph(1500), nx.balanced_tree(2, 6), nx.path_graph(40)])
def test_a_tree_is_not_taken_for_two_kinds(graph):
    found = library.link(None, graph, 2)
    assert "two kinds" not in str(found)
    assert (found.table["source"] == 5).sum() == 2
    assert np.isnan(found.score) == (len(graph) == 1501)  # each edge of a star is a leaf's only one


def test_a_complete_graph_has_nothing_to_suggest():
    assert library.link(None, nx.complete_graph(8)).table.empty


def test_by_time_it_learns_what_comes_next():
    """Who is busy drifts, so old edges mislead."""
    random = np.random.default_rng(0)
    days = np.arange(4000)
    ends = random.integers(300, size=200)[days[:, None] // 40 + random.integers(60, size=(4000, 2))]
    edges = pd.DataFrame(ends, columns=ENDS).assign(when=pd.to_datetime(days, unit="D"))
    past, future = edges[:3700].sample(frac=1, random_state=0), both_ways(edges[3700:])
    timed, untimed = (library.link(None, past, time=time) for time in ("when", None))
    assert len(pairs_of(timed.table) & future) > 1.3 * len(pairs_of(untimed.table) & future)
    assert "of the newest 10% of the edges" in str(timed)


def test_by_time_an_edge_counts_from_its_first_row():
    _, edges = towns(60, 0.4)
    edges = edges.sample(frac=1, random_state=0)[:400].assign(day=range(400))
    again = edges[:100].set_axis(["target", "source", "day"], axis=1).assign(day=999)
    found = library.link(None, pd.concat([again, edges]), time="day", **QUICK)
    assert found.held_out == 40


def test_pairs_keep_their_order_and_get_the_scores_of_suggestions():
    nodes, edges = towns()
    best = library.link(nodes, edges, 3, for_nodes=["t1", "t5"], method="quilt").table[::-1]
    pairs = pd.concat([best[ENDS], edges[-1:]], ignore_index=True)
    found = library.link(nodes, edges, pairs=pairs, method="quilt")
    assert found.table[ENDS].to_numpy().tolist() == pairs.to_numpy().tolist()
    assert list(found.table["score"]) == pytest.approx([*best["score"], 1], rel=0.01)
    assert list(found.table["rank"]) == [*best["rank"], 1]
    assert "edges already: 1." in str(found)


def test_ids_keep_their_type_and_stay_text(tmp_path):
    graph = nx.karate_club_graph()
    edges = nx.to_pandas_edgelist(graph)[ENDS]
    found = library.link(None, edges, **QUICK).table
    assert found["source"].dtype == edges["source"].dtype
    for same in (graph, nx.to_scipy_sparse_array(graph)):
        pd.testing.assert_frame_equal(library.link(None, same, **QUICK).table, found)
    edges.map(lambda n: f"{n:03}" if n else "=1+1").to_csv(tmp_path / "e.csv", index=False)
    goodie("link", "--edges", tmp_path / "e.csv", "--out", tmp_path / "o.csv", "--method=degrees")
    assert {"'=1+1", "007"} <= set(pd.read_csv(tmp_path / "o.csv", dtype=str)["source"])


@pytest.mark.parametrize(
    ("top", "separator", "options"),
    [
        ("", ",", {}),
        ("# a graph\n", "\t", {}),
        ("My friends, 2024\n\nFrom;To\n", ";", {}),
        ("member,friend\n", ",", {}),
        ("", " ", {"edge_format": "networkx"}),
        ("", " ", {"edge_format": "adjacency-list"}),
    ],
)
def test_edges_alone_read_alike_however_they_are_saved(tmp_path, top, separator, options):
    _, edges = towns(80, 0.25)
    (tmp_path / "e.txt").write_text(
        top + edges[::-1].to_csv(index=False, header=False, sep=separator)
    )
    found, clean = (
        library.link(None, tmp_path / "e.txt", **QUICK, **options),
        library.link(None, edges, **QUICK),
    )
    assert found.table.to_numpy().tolist() == clean.table.to_numpy().tolist()


def test_other_forms_of_a_graph_give_the_same_suggestions(tmp_path):
    _, edges = towns(80, 0.25)
    graph = nx.from_pandas_edgelist(edges := edges.replace("t", "town ", regex=True))
    nx.write_graphml(graph, tmp_path / "g.graphml")
    nx.to_pandas_adjacency(graph).to_csv(tmp_path / "m.csv", index=False)
    (tmp_path / "n.csv").write_text("\n".join(["id", *graph]))
    halves = (
        half.to_csv(index=False, header=["a town", "its twin"]) for half in (edges[:99], edges[99:])
    )
    (tmp_path / "joined.csv").write_text("".join(halves))
    clean = library.link(None, edges, 1, **QUICK).table.set_index("source")["score"].to_dict()
    for given in (
        {"graph": tmp_path / "g.graphml"},
        {"edges": tmp_path / "m.csv", "edge_format": "matrix"},
        {"nodes": tmp_path / "n.csv", "edges": edges},
        {"edges": tmp_path / "joined.csv"},
    ):
        found = library.link(top=1, **given, **QUICK).table
        assert found.set_index("source")["score"].to_dict() == pytest.approx(clean), given


def test_a_pair_starts_at_its_source_wherever_that_column_stands():
    pairs = pd.DataFrame({"Target": [1, 2], "Source": [30, 30]})
    found = library.link(None, nx.karate_club_graph(), pairs=pairs, **QUICK).table
    assert found[ENDS].to_numpy().tolist() == [[30, 1], [30, 2]]


def test_one_node_without_edges_hardly_moves_the_recall():
    _, edges = towns(200, 0.15)
    leaves = pd.DataFrame({"source": edges["source"][:700].to_numpy(), "target": range(700)})
    edges = pd.concat([edges, leaves.astype(str)])
    ids = list(edges.stack().unique())
    one, other = (
        library.link(pd.DataFrame({"id": some}), edges, **QUICK) for some in (ids, [*ids, "new"])
    )
    assert one.score == pytest.approx(other.score, abs=0.02)
    assert "edges that were a node's only ones" in str(other)


NUMBERED = "".join(f"{n},{n * n % 17},{n}\n" for n in range(40))


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("source,target\n1,2\n", [], "at least 20 edges"),
        ("source,target\n", [], "no edges"),
        (f"source,target,t\n{NUMBERED}5,,1\n", [], "row 42, column 'target': it is empty"),
        (f"user,film,year\n{NUMBERED}", [], "two kinds of nodes, give each its own ids"),
        (f"source,target,t\n{NUMBERED}5,#REF!,1\n", [], "a spreadsheet's error"),
        (f"source,target,t\n{NUMBERED}5,-999,1\n", ["--missing=-999"], "it is empty"),
        (f"source,target,t\n{NUMBERED}Total,40,\n", [], "looks like a summary"),
        (f"source,target,t\n{NUMBERED}007,3,1\n", [], "'7' and '007' may be one node"),
        (f"source,target,t\n{NUMBERED}O'Neil,O’Neil,1\n", [], "may be one node"),
        (NUMBERED, [], "with --ends"),  # its first column may count the edges
        ("".join(f"n{n // 2},knows,n{n % 7}\n" for n in range(40)), [], "with --ends"),
        (
            "n77,n88\n" + "".join(f"n{n // 2},n{n % 7}\n" for n in range(40)),
            [],
            "a header or an id",
        ),
        (
            ",1,2,3\n" + "".join(f"{n},1,0,1\n" for n in range(30)),
            ["--edge-format=matrix"],
            "own ids",
        ),
        (f"user,film,shop\n{NUMBERED}", [], "with --ends"),
        (
            "".join(f"x{'a' * n},y{'b' * n}\n" for n in range(30)),
            [],
            "may be the header or an edge",
        ),
        (f"source,target,t\n{NUMBERED}", ["--for", "77"], "--for 77"),
        (f"source,target,t\n{NUMBERED}", ["--top", "0"], "--top"),
        (f"source,target,t\n{NUMBERED}", ["--id", "t"], "there is no --nodes"),
        (f"source,target,t\n{NUMBERED}", ["--method", "goodie"], "goodie"),
        (f"source,target,t\n{NUMBERED}", ["--time", "day"], "day"),
        (f"source,target,t\n{NUMBERED}", ["--time", "t", "--weight", "t"], "takes no --weight"),
        (f"source,target,t\n{NUMBERED}1,9,\n", ["--time", "t"], "the time is missing"),
        (
            "source,target,t\n" + "".join(f"{n},0,5\n" for n in range(30)),
            ["--time", "t"],
            "same time",
        ),
        (
            f"source,target,t\n{NUMBERED}",
            ["--pairs", "source,target\n1,2\n3,99\n"],
            "row 3, column 'target': '99'",
        ),
        (f"source,target,t\n{NUMBERED}", ["--pairs", "1,2\n3,3\n"], "two different nodes"),
    ],
)
def test_bad_input_gets_a_message_and_writes_nothing(tmp_path, text, options, words):
    (tmp_path / "e.csv").write_text(text)
    (out := tmp_path / "o.csv").write_text("kept")
    if options[:1] == ["--pairs"]:
        (tmp_path / "p.csv").write_text(options[1])
        options = ["--pairs", tmp_path / "p.csv"]
    refused(goodie("link", "--edges", tmp_path / "e.csv", "--out", out, *options), words)
    assert out.read_text() == "kept"


def times(*texts):
    return read_times(Sheet.of("e", pd.DataFrame({"t": texts}), range(len(texts))).columns[0], ",")


@pytest.mark.parametrize(
    "spelling",
    ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y %H:%M", "%d.%m.%y", "%d %b %Y", "%B %d, %Y", "%Y/%m/%d"],
)
def test_dates_mean_the_same_in_any_spelling(spelling):
    dates = pd.to_datetime(["2021-02-01", "2020-03-04", "2020-01-25", "2020-04-03"], utc=True)
    expected = [date.timestamp() for date in dates]
    assert list(times(*dates.strftime(spelling))) == expected
    assert list(times("2021-02-01T01:00+01:00", *dates[1:].strftime(spelling))) == expected


@pytest.mark.parametrize(
    ("texts", "words"),
    [
        (["01/02/2020", "03/04/2020"], "may start with its day or its month"),
        (["13/02/2020", "02/14/2020"], "starts with its day"),
        (["24-01-15", "23-12-20"], "may start with its day or its year"),
        (["Jan-24", "Feb-24"], "with a year"),
        (["Dec 30", "Jan 2"], "with a year"),
        (["23:50", "00:10"], "with a year"),
        (["2020-01-01", "today"], "neither a date with a year nor a number"),
        (["2020-01-01", "2020-13-45"], "neither a date with a year nor a number"),
    ],
)
def test_doubtful_dates_are_refused(texts, words):
    with pytest.raises(UserError, match=words):
        times(*texts)


def test_the_last_date_is_a_date():
    assert list(times("1970-01-02", "9999-12-31")) == [86400, 253402214400]
