"""`goodie impute` and `goodie.impute`."""

import numpy as np
import pandas as pd
import pytest

import goodie as library
from goodie.api import imputing
from goodie.fitting import wide
from goodie.methods.quilt.views import Views
from goodie.tables.numbers import spelled
from tests.helpers import club, goodie, refused, runner, trial

pytestmark = pytest.mark.usefixtures("few_trees")


def command(folder, text, edges, *more, out="out.csv", encoding="utf-8"):
    (folder / "nodes.csv").write_text(text, encoding=encoding)
    edges.to_csv(folder / "edges.csv", index=False)
    files = ["--nodes", folder / "nodes.csv", "--edges", folder / "edges.csv"]
    return goodie("impute", *files, "--out", folder / out, "--encoding", encoding, *more)


@pytest.mark.parametrize("most", [30, 1], ids=["a model each", "one for all"])
def test_gaps_are_filled_better_than_by_the_mean(most, monkeypatch):
    monkeypatch.setattr(imputing, "MOST_MODELS", most)
    nodes, edges, truth = club(600, signal=3)
    nodes = nodes.astype({"town": "category", "income": "Int64", "height": "float32"})
    before = nodes.copy()
    filled = library.impute(nodes, edges)
    pd.testing.assert_frame_equal(nodes, before)
    pd.testing.assert_frame_equal(filled.where(nodes.notna()), nodes)
    assert filled.notna().all(axis=None)
    gaps, errors = nodes.isna(), filled.attrs["errors"]
    error = np.sqrt(((filled["income"] - truth["income"])[gaps["income"]] ** 2).mean())
    assert error < 0.75 * truth["income"].std()
    assert errors["income"]["error"] == pytest.approx(error, rel=0.3)
    assert errors["income"]["baseline"] == pytest.approx(truth["income"].std(), rel=0.2)
    assert (filled["team"] == truth["team"])[gaps["team"]].mean() > 0.9


def test_a_column_of_noise_is_no_worse_than_its_mean():
    nodes, edges, _ = club(600)
    truth = pd.Series(np.random.default_rng(0).normal(2005, 10, 600).round(2))
    nodes["noise"] = truth.mask(nodes["id"] % 3 == 0)
    filled = library.impute(nodes, edges, column="noise")
    assert filled["income"].equals(nodes["income"])
    ours, plain = (
        said - truth for said in (filled["noise"], nodes["noise"].fillna(nodes["noise"].mean()))
    )
    assert np.linalg.norm(ours) < 1.02 * np.linalg.norm(plain)


def test_answers_that_look_like_gaps_and_ticks_stay():
    nodes, edges, _ = club(60)
    whole = nodes[["id"]].assign(smoker=["None", "Light", "Heavy"] * 20, rh=["+", "-"] * 30)
    for table in (whole, whole.assign(paid=["x", None] * 30)):
        pd.testing.assert_frame_equal(library.impute(table, edges), table)


def test_a_workbook_keeps_its_numbers_and_a_text_file_its_mark(tmp_path):
    nodes, edges, _ = club(60)
    nodes.to_excel(tmp_path / "nodes.xlsx", index=False)
    filled = library.impute(tmp_path / "nodes.xlsx", edges, column="height")
    assert filled["income"].astype(float).equals(nodes["income"])
    assert filled["height"].dtype == float
    command(tmp_path, "\ufeff" + nodes.to_csv(index=False), edges, "--column", "height")
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbfid,")


def test_a_text_file_keeps_its_cells_and_its_spelling(tmp_path):
    nodes, edges, _ = club(60)
    table = pd.DataFrame({"id": nodes["id"].astype(str)})
    table["price"] = [f"{1000 + 7 * n:,}".replace(",", ".") + ",50 €" for n in range(60)]
    table["town"] = ["Zürich", "Zürich ", "Zürich", "Bern"] * 15
    table["year"] = ["2005", "2006"] * 30
    table["name"] = [f"=ann{n}" for n in range(60)]
    table["few"] = ["1.5", "2.5"] + [""] * 58
    table.loc[::7, ["price", "town", "name"]] = ""
    table.loc[::9, "year"] = "-999"
    text = table.to_csv(index=False, sep=";")
    printed = command(tmp_path, text, edges, "--missing=-999", encoding="cp1252").output
    out = pd.read_csv(tmp_path / "out.csv", sep=";", dtype=str, na_filter=False, encoding="cp1252")
    gaps = table.isin(["", "-999"])
    assert out.mask(gaps).equals(table.mask(gaps))
    assert out["price"].str.fullmatch(r"1\.\d{3},\d\d €").all()
    assert set(out["town"][gaps["town"]]) <= {"Zürich", "Bern"}
    assert set(out["year"]) == {"2005", "2006"}
    assert set(out["few"][2:]) == {"2.0"}
    for words in ("are not filled: name", "not measured", "commonest value", "mean"):
        assert words in printed
    refused(command(tmp_path, text, edges, "--column", "id"), "not filled")


@pytest.mark.parametrize(
    ("name", "read"), [("o.xlsx", pd.read_excel), ("o.parquet", pd.read_parquet)]
)
def test_typed_outputs_hold_numbers(name, read, tmp_path):
    nodes, edges, _ = club(60)
    nodes["zip"] = ["01234", "20095"] * 30
    command(tmp_path, nodes.to_csv(index=False), edges, "--column", "income", out=name)
    out = read(tmp_path / name, **{"dtype": {"zip": object}} if "xlsx" in name else {})
    assert out["income"].where(nodes["income"].notna()).astype(float).equals(nodes["income"])
    assert (out["income"].count(), out["zip"][0]) == (60, "01234")


@pytest.mark.parametrize(
    ("examples", "mark", "places", "expected"),
    [
        (["1601.0", "7.0"], ".", 0, "1234.0"),
        (["1.5", "2.25", "3"], ".", 2, "1234.00"),
        (["$1,200", "$90"], ".", 0, "$1,234"),
        (["-3,5 %", "12,0 %"], ",", 1, "1234,0 %"),
        (["1 200,5"], ",", 1, "1 234,0"),
        (["1e-05", "2.5e-05"], ".", 1, "1234.0"),
    ],
)
def test_numbers_are_spelled_like_their_column(examples, mark, places, expected):
    assert spelled(np.array([1234.0]), places, examples, mark) == [expected]


def test_the_shared_model_is_each_columns_ridge_regression_on_the_others():
    problem = runner().data(trial("quilt")).problem
    z = np.random.default_rng(0).normal(size=(120, 5)).astype(np.float32)
    seen = np.ones_like(z, bool)
    seen[:30, 2] = False
    found = wide.guesses(Views(problem.graph, problem.features, 0), z, seen)[2]
    z, others = z * seen, [0, 1, 3, 4]
    square = z[:, others].T @ z[:, others] + np.square(z).sum() / 5 * np.eye(4)
    expected = z[:, others] @ np.linalg.solve(square, z[:, others].T @ z[:, 2])
    np.testing.assert_allclose(found[:30, 2], expected[:30], atol=1e-5)


def test_the_commonest_values_are_taken_by_place(monkeypatch):
    """pandas 2 slices a float index by label."""
    counts = pd.Series.value_counts

    class AsInPandas2(pd.Series):
        def __getitem__(self, key):
            return self.loc[key]

    monkeypatch.setattr(pd.Series, "value_counts", lambda self: AsInPandas2(counts(self)))
    nodes, edges, _ = club(60)
    assert library.impute(nodes, edges, column="town")["town"].notna().all()
