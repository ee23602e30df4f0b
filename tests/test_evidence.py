"""Text, dates and direction: how they are read, and what they give. All data is synthetic."""

import re
import string
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline, make_union

import goodie as library
from goodie.api import linking
from goodie.api.frames import inputs_of
from goodie.errors import UserError
from goodie.methods.quilt import experts, extras
from goodie.methods.quilt.known import Known
from goodie.methods.quilt.views import Views
from goodie.ops import pool
from goodie.tables import encoding
from goodie.tables.graph import Tables, read_dataset, read_graph
from goodie.tables.transformers import Text
from goodie.tables.variables import Kind
from tests.helpers import goodie

pytestmark = pytest.mark.usefixtures("few_trees")
SIZE = 400
KNOWN = np.arange(SIZE) % 5 < 2
RANDOM = np.random.default_rng(0)
Y = RANDOM.integers(2, size=SIZE)
EDGES = pd.DataFrame(RANDOM.integers(SIZE, size=(4 * SIZE, 2)), columns=["source", "target"])
NAMES = pd.Series(map("".join, RANDOM.choice([*string.ascii_lowercase], (SIZE, 7))))
GUILDS = np.where(Y, "Bank of ", "Library of ") + NAMES
DAYS = pd.Series(pd.to_datetime(16_500 + RANDOM.integers(2000, size=SIZE), unit="D"))


@pytest.fixture(autouse=True)
def no_nesting(monkeypatch):
    monkeypatch.setattr("goodie.fitting.stacks.NESTED_LABELS", 0)


def table(y=Y, known=KNOWN, **columns):
    return pd.DataFrame({"id": range(len(y)), "label": pd.Series(y).where(known), **columns})


def predicted(y=Y, edges=EDGES, options=None, known=KNOWN, **columns):
    """The result, and its true accuracy."""
    result = library.predict(table(y, known, **columns), edges, **(options or {}))
    return result, (result.table["prediction"] == y)[~known].mean()


def read(cells, **options):
    nodes = pd.DataFrame({"id": range(len(cells)), "x": cells})
    return read_graph(Tables(nodes, pd.DataFrame({"source": [0], "target": [1]}), **options))


def test_text_is_scikit_learns_tf_idf():
    texts = np.array(["Red fox, red hen", "", "RED  Fox_9", "北京大学", "北京", "हिन्दी", "हिन्दी x"])
    words = CountVectorizer(token_pattern=r"[^\W_]+")
    runs = CountVectorizer(analyzer="char_wb", ngram_range=(1, 4))
    plain = make_pipeline(make_union(words, runs), TfidfTransformer(sublinear_tf=True))
    plain = plain.fit_transform(texts).toarray()
    plain = plain[:, np.count_nonzero(plain, axis=0) > 1]
    x = (fitted := Text(1000)).fit_transform(texts).toarray()
    assert x.shape == plain.shape
    assert x @ x.T == pytest.approx(plain @ plain.T, abs=1e-6)
    assert fitted.transform(texts).toarray() == pytest.approx(x)


@pytest.mark.parametrize(
    "text",
    [
        GUILDS,
        np.where(Y, "KQ", "ZT") + NAMES.str[:3].str.upper(),
        pd.Series([chr(20000 + n) + ("银行", "大学")[y] + "司" for n, y in enumerate(Y)]),
        pd.Series([f"0{1 + y}{n:03}" for n, y in enumerate(Y)]),
        np.where(Y, "Senior ", "Junior ") + NAMES[np.arange(SIZE) % 95].to_numpy(),
    ],
    ids=["words", "codes", "Chinese", "postcodes", "titles that repeat"],
)
def test_text_gives_the_label(text):
    result, right = predicted(text=text, name=NAMES)
    assert right > 0.95
    assert "the columns add nothing" not in str(result)


def test_twenty_labels_are_enough_for_plain_text():
    assert predicted(known=np.arange(SIZE) < 20, text=GUILDS)[1] > 0.9


def test_a_network_gets_the_commonest_terms():
    assert predicted(options={"method": "fp"}, edges=EDGES[:20], text=GUILDS)[1] > 0.9


def test_meaningless_names_and_directions_change_no_answer():
    x = np.random.default_rng(1).normal(Y)
    plain = predicted(options={"undirected": True}, x=x)[0].table
    assert predicted(x=x, name=NAMES)[0].table.equals(plain)


def test_text_that_is_empty_on_unlabelled_rows_flatters_no_score():
    is_given = KNOWN | (np.arange(SIZE) % 4 == 0)
    result, right = predicted(text=GUILDS.where(is_given))
    assert result.interval[0] < right < result.interval[1] < 0.85


@pytest.mark.parametrize("filler", [None, "to do"])
def test_text_that_only_labelled_rows_have_is_left_out(filler):
    known = np.arange(SIZE) % 3 > 0
    result, _ = predicted(known=known, remark=GUILDS.where(known, filler))
    assert result.score < 0.65
    assert "text that only labelled rows have: remark" in str(result)


@pytest.mark.parametrize("method", ["quilt", "fp"])
def test_a_word_that_only_labelled_rows_have_gives_no_label_away(method):
    text = "ticket " + NAMES + np.where(KNOWN * Y, " (cancelled)", "")
    result, _ = predicted(options={"method": method}, text=text, x=Y[::-1])
    assert result.score < 0.65
    assert "on labelled rows only: text" in str(result)


def test_labels_say_nothing_of_text_in_other_words():
    foreign = np.where(Y, "ΤΡΑΠΕΖΑ ", "ΒΙΒΛΙΟΘΗΚΗ ") + NAMES
    result, right = predicted(text=GUILDS.where(KNOWN | (np.arange(SIZE) < 30), foreign))
    assert result.interval[0] < right < result.interval[1]
    assert "other words in 'text'" in str(result)


def test_a_long_column_is_cut_with_a_note(monkeypatch):
    monkeypatch.setattr(encoding, "MOST_LETTERS", 4 * SIZE)
    own = read(GUILDS)
    assert len(np.unique(own.encoded.texts[0].toarray(), axis=0)) == 2
    assert "only the first 4 characters" in "".join(own.notes)


def test_the_expert_for_text_is_ridge_regression():
    views = Views(*inputs_of(read(GUILDS.mask(np.arange(SIZE) % 7 == 0)), "cpu"), 0)
    rows, x = np.flatnonzero(KNOWN), views.features.texts[0].toarray()
    known = Known(rows, torch.eye(2)[Y] * torch.tensor(KNOWN)[:, None], rows)
    x[x.any(axis=1)] -= x[x.any(axis=1)].mean(axis=0)
    model = Ridge(np.square(x[rows]).sum(axis=1).mean(), fit_intercept=False)
    plain = model.fit(x[rows], known.centred).predict(x)
    assert extras.text(0, views, known).numpy() == pytest.approx(plain, abs=1e-3)


SPELLINGS = ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%Y %H:%M", "%d %b %Y", "%B %d, %Y"]
SPELLINGS += ["%m/%d/%y", "%Y%m%d", "%d%m%Y", "%Y-%m-%dT%H:%M:%SZ", "%a, %d %b %Y %H:%M:%S +0000"]
SPELLINGS += ["%d/%m/%y", "%a %b %d %H:%M:%S +0000 %Y", "%d%b%Y", "%Y年%m月%d日"]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_dates_are_days_in_any_spelling(spelling):
    (one,) = read([*DAYS.dt.strftime(spelling), "", "NA"]).variables
    days = (DAYS - pd.Timestamp(0)).dt.days
    assert one.kind is Kind.DATES
    assert one.by_row == pytest.approx([*days, np.nan, np.nan], nan_ok=True)


@pytest.mark.parametrize(
    "cells",
    [
        ["1.2.3", "1.10.2", "2.0.11"],
        ["10.1.12.4", "10.2.11.5", "10.2.11.6"],
        ["Mark", "April", "May"],
        ["3-1", "2-2", "1-4"],
        ["T2020", "T2021", "T2023"],
        ["12:30", "09:15", "18:00"],
        ["2020-001", "2020-002", "2021-003"],
    ],
)
def test_what_only_resembles_a_date_is_none(cells):
    assert read(cells).variables[0].kind is Kind.TEXT


@pytest.mark.parametrize("cells", [["03/04/2020", "05/06/2021"], ["10112020", "11122021"]])
def test_day_or_month_stops(cells):
    with pytest.raises(UserError, match=r"row 1, column 'x'.* may start with its day or its month"):
        read(cells)
    assert read(cells, categorical=("x",)).variables[0].kind is Kind.CATEGORIES


def test_a_year_that_may_come_first_stops():
    with pytest.raises(UserError, match=r"may start with its day or its year.* --ignore"):
        read(DAYS.dt.strftime("%y.%m.%d"))


def test_years_of_two_digits_keep_their_order():
    own = read([f"08-Nov-{year % 100:02}" for year in range(1941, 2006, 4)])
    assert "Dates: x (1941-11-08 to 2005-11-08)." in own.notes


@pytest.mark.parametrize(
    ("spelling", "word"), [("%F", "never"), ("%F", "9999-12-31"), ("%Y%m%d", "99991231")]
)
def test_a_word_among_dates_is_named(spelling, word):
    cells = [*DAYS.dt.strftime(spelling), word]
    assert f"row {SIZE + 1}, column 'x': '{word}' is no date" in "".join(read(cells).notes)
    assert read(cells, missing=(word,)).variables[0].kind is Kind.DATES


@pytest.mark.parametrize("y", [DAYS > "2017-06-01", DAYS.dt.day_of_week > 3])
def test_dates_give_the_label(y):
    assert predicted(y.astype(int), joined=DAYS.dt.strftime("%d.%m.%Y"))[1] > 0.95


@pytest.mark.parametrize("spelling", ["%d.%m.%Y", "%Y%m%d", None])
def test_a_date_is_filled_in_its_columns_spelling(spelling):
    left = DAYS + pd.Timedelta(days=90)
    cells = left.dt.strftime(spelling) if spelling else left
    nodes = pd.DataFrame({"id": range(SIZE), "joined": DAYS, "left": cells.mask(Y * KNOWN > 0)})
    filled = library.impute(nodes, EDGES)
    assert filled["left"].dtype == cells.dtype
    misses = (pd.to_datetime(filled["left"], format=spelling) - left).dt.days[Y * KNOWN > 0]
    error = np.sqrt(np.square(misses).mean())
    assert error < 15
    assert filled.attrs["errors"]["left"]["error"] == pytest.approx(error, rel=0.5)


def test_the_shared_model_fills_categories_that_are_also_read_as_text(monkeypatch):
    monkeypatch.setattr("goodie.api.imputing.MOST_MODELS", 1)
    towns, is_gap = NAMES[np.arange(SIZE) % 70].reset_index(drop=True), np.arange(SIZE) % 9 == 0
    nodes = pd.DataFrame({"town": towns, "x": Y}).mask(pd.Series(is_gap), axis=0)
    edges = pd.DataFrame({"source": range(SIZE - 70), "target": range(70, SIZE)})
    filled = library.impute(nodes.assign(id=range(SIZE), text=GUILDS), edges)
    assert (filled["town"] == towns)[is_gap].mean() > 0.9


def test_text_fills_a_number():
    nodes = pd.DataFrame({"id": range(SIZE), "text": GUILDS, "x": pd.Series(9.5 * Y).where(KNOWN)})
    assert (library.impute(nodes, EDGES)["x"] - 9.5 * Y).abs().mean() < 1


def sending():
    sent, got = (np.bincount(EDGES[end], minlength=SIZE) for end in EDGES)
    return 1 * (sent > got)


def test_direction_gives_the_label(tmp_path):
    assert predicted(sending())[1] > 0.9
    table(sending()).to_csv(tmp_path / "n.csv", index=False)
    EDGES.to_csv(tmp_path / "e.csv", index=False)
    files = [f"--{name}={tmp_path / name[0]}.csv" for name in ("nodes", "edges", "out")]
    assert "without direction" in goodie("predict", *files, "--label=label", "--undirected").output
    assert (pd.read_csv(tmp_path / "o.csv")["prediction"] == sending())[~KNOWN].mean() < 0.65


def test_senders_and_receivers_are_read_apart():
    """The label is the senders' mean less the receivers', which no undirected mean shows."""
    x = np.random.default_rng(1).normal(size=SIZE)
    sums = (np.bincount(EDGES[a], x[EDGES[b]], SIZE) for a, b in (EDGES, [*EDGES][::-1]))
    assert predicted(1 * (np.subtract(*sums) > 0), x=x)[1] > 0.8


def test_sorted_edges_and_serial_names_cost_no_score():
    edges = pd.DataFrame(np.sort(EDGES), columns=[*EDGES])
    names = [f"Customer {n}" for n in range(SIZE)]
    assert predicted(edges=edges, known=np.arange(SIZE) < 100, x=Y, name=names)[0].unscored == 0


def test_labels_on_senders_say_nothing_of_receivers():
    sent, got = (np.bincount(EDGES[end], minlength=SIZE) for end in EDGES)
    result, _ = predicted(1 * (sent > 2 * got), known=sent > got)
    assert "more edges in than out" in str(result)


def test_edges_run_from_their_source_wherever_its_column_stands():
    own = read_graph(Tables(table(), EDGES[["target", "source"]]))
    assert own.edges.T.tolist() == EDGES.to_numpy().tolist()
    assert "run from 'source' to 'target'" in "".join(own.notes)


def test_what_has_no_direction(tmp_path):
    nodes, graph = table(), nx.from_pandas_edgelist(EDGES, create_using=nx.DiGraph)
    both = pd.concat([EDGES, EDGES.set_axis(["target", "source"], axis=1)])
    ways = [EDGES, graph, both, graph.to_undirected()]
    assert [read_graph(Tables(nodes, one)).is_directed for one in ways] == [1, 1, 0, 0]
    for one in (graph, graph.to_undirected()):
        nx.write_graphml(one, tmp_path / "g.graphml")
        own = read_graph(Tables(graph=tmp_path / "g.graphml", nodes_optional=True))
        assert own.is_directed == one.is_directed()


def test_a_study_gets_the_commonest_terms_and_no_direction():
    own = read_dataset(Tables(table(text=GUILDS.mask(~KNOWN)), EDGES, "label"))
    x = own.graph.features.toarray()
    assert 50 < x.shape[1] <= encoding.MOST_CATEGORIES
    assert (np.isnan(x) == ~KNOWN[:, None]).all()
    assert "without direction" in "".join(own.notes)


def test_links_gain_from_text():
    """Each node is linked to one other, which alone shares its surname."""
    names = NAMES.str[::-1].to_numpy() + " " + NAMES[np.arange(SIZE) // 2]
    nodes = pd.DataFrame({"id": range(SIZE), "name": names.to_numpy()})
    edges = pd.DataFrame(np.arange(SIZE - 100).reshape(-1, 2), columns=["source", "target"])
    edges = pd.concat([edges, EDGES[:SIZE]])
    out = library.link(nodes, edges, top=1, method="quilt", for_nodes=range(SIZE - 100, SIZE)).table
    assert (out["source"] // 2 == out["target"] // 2).mean() > 0.8


def test_a_hidden_edge_leaves_no_arrow():
    graph = inputs_of(read_graph(Tables(table(), EDGES)), "cpu")[0]
    kept = np.arange(graph.edges.shape[1]) % 3 > 0
    listed = {(a, b) for a, b in EDGES.to_numpy().tolist()}
    pairs = {(a, b) for edge in graph.edges.T[kept].tolist() for a, b in (edge, edge[::-1])}
    assert {*zip(*graph.keeping(kept).arrows.nonzero(), strict=True)} == listed & pairs


def test_by_time_a_later_reply_is_no_arrow():
    replies = EDGES.set_axis(["target", "source"], axis=1)[:50]
    edges = pd.concat([EDGES, replies]).assign(time=range(len(EDGES) + 50))
    own = read_graph(Tables(table(), edges, time="time"))
    arrows = linking._holdout(own, 0, "cpu").graph.arrows
    assert arrows.nnz > SIZE
    assert not (arrows * arrows.T).nnz


def losses(page):
    part = page.read_text().split("Which evidence counted")[1].split("<h2>")[0]
    rows = re.findall(r'<tr><td>(.*?)<td class="number">(.*?)<(.*)', part)
    return {name: (float(loss.replace("−", "-")), "ours" in rest) for name, loss, rest in rows}


def test_the_report_names_the_columns_that_counted(tmp_path):
    noise = {f"n{n}": np.random.default_rng(n).normal(size=SIZE) for n in range(12)}
    options = {"report": tmp_path / "r.html", "undirected": True}
    predicted(options=options, name=NAMES, **noise, **{"z<b>": 9 * Y + noise["n0"] ** 2})
    (name, (loss, is_clear)), *others = (found := losses(tmp_path / "r.html")).items()
    assert (name, is_clear, loss > 30) == ("“z&lt;b&gt;”", True, True)
    assert {"“name”", "the 5 other columns"} < set(found)
    assert all(abs(loss) < 3 and not is_clear for _, (loss, is_clear) in others)


def test_the_report_names_direction(tmp_path):
    predicted(sending(), options={"report": tmp_path / "r.html"})
    assert losses(tmp_path / "r.html")["the edges&#39; direction"][0] > 30


@pytest.mark.parametrize("signal", [0, 3, 8, -2])
def test_a_sample_of_many_classes_gives_the_weights_of_all(signal):
    generator = torch.Generator().manual_seed(1)
    scores = torch.randn(3, 1500, 200, generator=generator)
    labels = torch.randint(200, (1500,), generator=generator)
    scores[1, range(1500), labels] += signal
    given = scores, labels, np.array([0.8, 0, 0.3]), 12, 0
    assert pool.pool_weights(*given) == pytest.approx(pool.newton(*given, given[2]), abs=0.03)


def test_the_whole_kernel_gives_what_the_solver_does(monkeypatch):
    views = Views(*inputs_of(read_graph(Tables(table(), EDGES)), "cpu"), 0)
    y, rows = torch.eye(80)[np.arange(SIZE) % 80], np.arange(0, SIZE, 3)
    known = Known(rows, y * torch.tensor(np.arange(SIZE) % 3 == 0)[:, None], np.arange(SIZE))
    whole = experts.structure(views, known)
    monkeypatch.setattr(experts, "KERNEL_ENTRIES", 0)
    assert torch.allclose(whole, experts.structure(replace(views), known), atol=1e-4)
