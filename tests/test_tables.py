"""A user's tables, in the forms in which people save them, and `goodie predict`."""

import gzip
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, strategies

from goodie.api import selection
from goodie.errors import UserError
from goodie.tables import sheet
from goodie.tables.graph import Tables, read_graph
from tests.helpers import goodie, refused

IDS = ["007", "7", "NA", "Zoë", "@ada", "-3", "n6", "n7", "n8", "n9", "n10", "n11", "n12", "n13"]
NODES = "id,income,member,town,topic\n" + "".join(
    f"{name},{'' if i == 3 else 1000.5 + 250 * i},{i % 2},{['Oslo', 'NA', ''][i % 3]},"
    f"{['Théorie', 'NA'][i % 2] if i < 12 else ''}\n"
    for i, name in enumerate(IDS)
)
EDGES = "source,target\n" + "".join(f"{a},{b}\n" for a, b in zip(IDS, IDS[2:], strict=False))


def read(folder, nodes=NODES, edges=EDGES, suffix=".csv", **options):
    paths = [folder / f"{name}{suffix}" for name in ("nodes", "edges")]
    for path, content in zip(paths, (nodes, edges), strict=True):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_graph(Tables(*paths, "topic", **options))


def frame(text):
    return pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)


def test_the_clean_tables(tmp_path):
    own = read(tmp_path)
    assert (own.ids, own.classes) == (IDS, ["NA", "Théorie"])
    assert own.graph.labels.tolist() == [1, 0] * 6 + [-1, -1]
    assert own.graph.edges.tolist() == [list(range(12)), list(range(2, 14))]
    income, member, *town = own.graph.features.toarray().T
    assert (np.nanmean(income), np.nanstd(income)) == pytest.approx((0, 1), abs=1e-6)
    assert np.isnan(income).nonzero()[0].tolist() == [3]
    assert member.tolist() == [0, 1] * 7
    np.testing.assert_equal(np.array(town).T[:3], [[0, 1], [1, 0], [np.nan, np.nan]])


def semicolons(text):
    return text.replace(",", ";").replace(".5", ",5")


FORMS = {
    "semicolons and decimal commas": semicolons,
    "semicolons and decimal points": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "spaces around commas": lambda text: text.replace(",", " , "),
    "empty rows": lambda text: "\n" + text.replace("\n", "\n\n,,\n", 4) + " \n",
    "title": lambda text: "My graph, exported today\n\n" + text,
    "padded title": lambda text: "My graph, 2025;;;;\n;;;;\n" + semicolons(text),
    "separator line": lambda text: "sep=;\r\n" + semicolons(text),
    "Windows lines": lambda text: text.replace("\n", "\r\n"),
    "old Mac lines": lambda text: text.replace("\n", "\r"),
    "capitals in the header": lambda text: (
        text[: text.index("\n")].upper() + text[text.index("\n") :]
    ),
    "capitals in a category": lambda text: text.replace("Oslo", "OSLO", 1),
    "all quoted": lambda text: frame(text).to_csv(index=False, quoting=1),
    "trailing commas": lambda text: text.replace("\n", ",\n"),
    "row index": lambda text: frame(text).to_csv(),
    "id last": lambda text: frame(text)[[*frame(text).columns[1:], frame(text).columns[0]]].to_csv(
        index=False
    ),
    "columns swapped": lambda text: frame(text).iloc[:, ::-1].to_csv(index=False),
    "an accent encoded apart": lambda text: "e\u0301".join(text.rsplit("é", 1)),
    "row index before another id": lambda text: frame(text).rename(columns={"id": "who"}).to_csv(),
    "question mark for a number": lambda text: text.replace("Zoë,,", "Zoë,?,"),
    "NA for a number": lambda text: text.replace("Zoë,,", "Zoë,NA,"),
    "thousands": lambda text: text.replace("1000.5", '"1,000.5"'),
    "European thousands": lambda text: semicolons(text).replace("1000,5", "1.000,5"),
    "currency": lambda text: text.replace(".5", ".50 €"),
    "header repeated": lambda text: text + text[: text.index("\n")],
}


@pytest.mark.parametrize("form", FORMS)
def test_saved_forms(form, tmp_path):
    clean, found = read(tmp_path), read(tmp_path, FORMS[form](NODES), FORMS[form](EDGES))
    assert (found.ids, found.classes) == (clean.ids, clean.classes)
    assert found.graph.fingerprint == clean.graph.fingerprint


def test_parquet_and_gzip(tmp_path):
    clean, typed = read(tmp_path).graph.fingerprint, frame(NODES).replace("", None)
    typed = typed.astype({"income": float, "member": int})
    for nodes in (typed, typed.set_index("id"), typed.set_axis(range(28, 0, -2))):
        assert (
            read(
                tmp_path, nodes.to_parquet(), frame(EDGES).to_parquet(), ".parquet"
            ).graph.fingerprint
            == clean
        )
    packed = (gzip.compress(text.encode()) for text in (NODES, EDGES))
    assert read(tmp_path, *packed, ".csv.gz").graph.fingerprint == clean


@pytest.mark.parametrize(
    ("nodes", "edges", "message"),
    [
        (
            NODES.replace("n6,", "007,"),
            EDGES,
            r"nodes.csv, row 8, column 'id': .*'007' repeats row 2",
        ),
        ("Title\n\n" + NODES.replace("n6,", ","), EDGES, r"row 10, column 'id': the id is empty"),
        (NODES, EDGES + "n6,07\n", r"edges.csv, row 14, column 'target': '07' is not an id"),
        (NODES.replace("1250.5", "lots"), EDGES, r"row 3, column 'income': 'lots' is text"),
        (NODES.replace("1250.5", "-Inf"), EDGES, r"row 3, column 'income': .* not a finite"),
        (NODES.replace("1250.5", "1e999"), EDGES, r"row 3, column 'income': .* not a finite"),
        (NODES.replace("1250.5", '"1250,5"'), EDGES, r"row 3, column 'income': .* decimal mark"),
        (NODES.replace("1250.5", "12%"), EDGES, r"row 3, column 'income': .* another unit"),
        (NODES.replace(".5", "").replace("1250", '"1,250"'), EDGES, r"row 3, .*thousands"),
        (NODES.replace("1250.5", "1250,5"), EDGES, r"row 3: it has 6 cells"),
        (NODES[:-8], EDGES, r"row 15: it has \d cells"),
        (NODES.replace("n6", '"n6'), EDGES, r"row 8: check the quotes"),
        (NODES.replace("Théorie", "NA"), EDGES, r"row 2, column 'topic': 'NA' is the only class"),
        (NODES.replace("Théorie", "", 4), EDGES, r"column 'topic': 8 rows have a label, too few"),
        (NODES.replace("topic", "topics"), EDGES, r"Did you mean 'topics'"),
        (NODES.replace("member", "Income"), EDGES, r"two columns are called 'income'"),
        (NODES.encode("cp1252"), EDGES, r"row 2: this is not UTF-8"),
        (NODES, EDGES.partition("\n")[2], r"may be an edge"),
        (NODES + "Total,9,7,,\n", EDGES, r"row 16, column 'id': 'Total' looks like a summary"),
        (NODES, "source,target\n", r"no edges"),
        (NODES, "", r"edges.csv has no header"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_fault_is_named_with_its_place(nodes, edges, message, tmp_path):
    with pytest.raises(UserError, match=message):
        read(tmp_path, nodes, edges)


def test_classes_spelled_almost_alike_are_pointed_out(tmp_path):
    notes = read(tmp_path, NODES.replace("Théorie", "THÉORIE", 1)).notes
    assert any("'THÉORIE' and 'Théorie' are spelled almost alike" in note for note in notes)


def test_row_numbers_are_not_taken_for_numeric_ids(tmp_path):
    nodes = frame(NODES).drop(columns="id")
    nodes.insert(0, "node", range(13, -1, -1))
    with pytest.raises(UserError, match="first column, which has no name, or in 'node'"):
        read(tmp_path, nodes.to_csv(), "edge,from,to\n0,1,2\n")
    assert read(
        tmp_path, nodes.to_csv(index=False), "edge,from,to\n0,1,2\n"
    ).graph.edges.tolist() == [[11], [12]]


def test_a_numeric_column_of_mostly_placeholders_is_no_category(tmp_path):
    nodes = frame(NODES).assign(income=["unknown"] * 10 + [1, 2, 3, 4]).to_csv(index=False)
    with pytest.raises(UserError, match="'unknown' is text in a column of numbers"):
        read(tmp_path, nodes)


def test_the_split_column(tmp_path):
    parts = ["Train"] * 8 + ["valid", "VAL", "test", "", "", ""]
    nodes = frame(NODES).assign(part=parts).to_csv(index=False)
    assert read(tmp_path, nodes, split="part").graph.parts.tolist() == [1] * 8 + [2, 2, 3, 0, 0, 0]
    with pytest.raises(UserError, match="row 12, column 'part': 'tset' is not"):
        read(tmp_path, nodes.replace("test", "tset"), split="part")


@pytest.mark.parametrize("limit", ["MOST_BYTES", "MOST_ROWS", "MOST_COLUMNS", "MOST_CELLS"])
def test_limits(limit, tmp_path, monkeypatch):
    monkeypatch.setattr(sheet, limit, 4)
    with pytest.raises(UserError, match="past the limit"):
        read(tmp_path)


def predict(folder, *more):
    files = ["--nodes", folder / "nodes.csv", "--edges", folder / "edges.csv"]
    return goodie("predict", *files, "--label", "Topic", "--out", folder / "out.csv", *more)


def test_predict(tmp_path, monkeypatch):
    monkeypatch.setitem(selection._DEFAULTS, "max_epochs", 40)
    read(tmp_path)
    result = predict(tmp_path, "--ignore", "town")
    for words in (
        "goodie",
        "lp",
        "fp",
        "(used)",
        "scaled to mean 0 and deviation 1: income",
        "as asked: town",
    ):
        assert words in result.output
    out = frame((tmp_path / "out.csv").read_text())
    assert out["id"].tolist() == IDS
    assert out["prediction"].tolist() == ["Théorie", "NA"] * 7
    assert out["given"].tolist() == ["True"] * 12 + ["False"] * 2
    assert out["probability"].astype(float).between(0.5, 1).all()


def test_a_formula_stays_text(tmp_path):
    read(tmp_path, NODES.replace("n6", "=1+1"), EDGES.replace("n6", "=1+1"))
    assert "apostrophe" in predict(tmp_path, "--method", "lp").output
    assert frame((tmp_path / "out.csv").read_text())["id"][6] == "'=1+1"
    predict(tmp_path, "--method", "lp", "--out", tmp_path / "out.parquet")
    assert pd.read_parquet(tmp_path / "out.parquet")["id"][6] == "=1+1"


def test_predict_never_replaces_an_input(tmp_path):
    read(tmp_path)
    (tmp_path / "out.csv").symlink_to(tmp_path / "edges.csv")
    refused(predict(tmp_path), "one of the inputs")
    assert (tmp_path / "edges.csv").read_text() == EDGES


@given(strategies.lists(strategies.integers(-99, 99), min_size=14, max_size=14, unique=True))
@example(list(range(1, 15)))
def test_scaling_gives_the_bits_that_stored_records_are_keyed_by(tmp_path_factory, values):
    nodes = frame(NODES).assign(income=[*values[:-1], ""]).to_csv(index=False)
    found = read(tmp_path_factory.mktemp("tables"), nodes).graph.features.toarray()[:, 0]
    x = np.array([*values[:-1], np.nan]) / np.abs(values[:-1]).max()
    np.testing.assert_equal(found, ((x - np.nanmean(x)) / np.nanstd(x)).astype(np.float32))
