"""Digits that are no amount, spellings that are no slip, and cells that only look empty."""

import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from goodie.errors import UserError
from goodie.tables.filling import columns_to_fill
from goodie.tables.graph import Tables, read_graph
from goodie.tables.variables import Kind

EDGES = pd.DataFrame({"source": ["n0", "n1"], "target": ["n1", "n2"]})


def read(name, cells, **options):
    """The column gets one gap."""
    nodes = pd.DataFrame({"id": [f"n{n}" for n in range(len(cells) + 1)], name: [*cells, None]})
    return read_graph(Tables(nodes, EDGES, **options))


def filled(own, *names):
    return [one.column.name for one in columns_to_fill(own, names)[0]]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("x", ["01067", "20095", "NA"] * 3),
        ("x", ["+4930123456", "+4930123457", "+33 612 345 678"]),
        ("x", [f"{4 * 10**15 + n}" for n in range(4)]),
        ("Postcode", [20095, 80331, 50667]),
        ("accountNo", ["5512004", "7731950", "1200443"]),
        ("zip5", [601, 20095, 80331]),
        ("postcode_home", [20095, 80331, 50667]),
        ("manager_id", [1, 7, 2900]),
        ("app_version", ["2.1", "2.10", "2.9"]),
        ("x", [20231231, 20240101, 20240229, 20240315, 99999999]),
    ],
)
def test_codes_keep_their_gaps(name, cells):
    assert filled(read(name, cells)) == []


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("x", ["0", "0.5", "10"]),
        ("x", ["+12000000", "-3000000", "+5"]),
        ("x", [20231231, 20195820, 19874410, 20500000]),
        ("x", [120000, 199900, 201000]),
        ("x", [5, 120, 10**16]),
        ("x", ["1.5", "1.50", "2.25"]),
        ("account_balance", [5512004, 7731950]),
        ("phone", [0, 2, 35]),
        ("zip_population", [900, 12000, 4500]),
        ("x", ["05", "42", "399"]),
    ],
)
def test_amounts_are_filled(name, cells):
    own = read(name, cells)
    assert (own.variables[0].kind, filled(own)) == (Kind.NUMBERS, [name])


def test_what_only_its_name_makes_a_code_is_still_used():
    own = read("savings_account", [5512, 77319, 12004])
    assert (own.encoded.x.shape[1], filled(own), filled(own, "savings_account")) == (
        1,
        [],
        ["savings_account"],
    )


def test_codes_that_repeat_are_categories_and_are_filled_when_asked():
    cells = ["01067", "1067", "20095"] * 3
    own = read("zip", cells)
    assert (own.variables[0].kind, own.encoded.x.shape[1]) == (Kind.CATEGORIES, 3)
    assert filled(own, "zip") == filled(read("zip", cells, categorical=("zip",))) == ["zip"]


@pytest.mark.parametrize(
    ("counts", "kept"),
    [
        ({"AA": 9, "Aa": 9, "aa": 9}, ["AA", "Aa", "aa"]),
        ({"AA": 81, "Aa": 6, "aa": 1}, ["AA", "Aa", "aa"]),
        ({"oslo": 3, "Oslo": 40, "OSLO.": 1, "Lima": 5}, ["Lima", "Oslo"]),
    ],
)
def test_only_rare_spellings_are_merged(counts, kept):
    cells = np.repeat(list(counts), list(counts.values()))
    assert sorted(filter(None, read("x", cells).variables[0].column.texts)) == kept
    if len(kept) == 3:
        assert read("x", cells, label="x").labels.classes == kept


def test_ticks_in_two_cases_are_still_ticks():
    assert filled(read("paid", ["x", "X"] * 4)) == []


def test_names_with_commas_and_spaces_are_no_tags():
    own = read("x", ["Salem, OR", "Bend, OR", "New York", "York"] * 3, label="x")
    assert not any("tags" in note for note in own.notes)


def workbook(folder, merged=(), edit=lambda xml: xml, **cells):
    book = openpyxl.Workbook()
    rows = [["Members"], ["id", "site", "home", "age"], ["n0", "Ash", "Elm", 30]]
    for row in [*rows, ["n1", None, "Elm", 31], ["n2", "Oak", None, 32], ["n3", None, None, 33]]:
        book.active.append(row)
    for place, value in cells.items():
        book.active[place] = value
    for cell_range in merged:
        book.active.merge_cells(cell_range)
    book.save(saved := io.BytesIO())
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(folder / "nodes.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, edit(old.read(name).decode()))
    return folder / "nodes.xlsx"


def test_each_cell_of_a_merged_range_has_its_value(tmp_path):
    nodes = workbook(tmp_path, ["A1:D1", "B3:B4", "B5:C6"])
    frame = read_graph(Tables(nodes, EDGES)).sheet.frame
    assert frame["site"].tolist() == ["Ash", "Ash", "Oak", "Oak"]
    assert frame["home"].tolist() == ["Elm", "Elm", "Oak", "Oak"]


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        ({"D4": "=D3+1"}, "row 4, column 'age': the formula in D4 has no saved value"),
        ({"D5": "#DIV/0!"}, "row 5, column 'age': '#DIV/0!'"),
        ({"B3": "#REF!"}, "row 3, column 'site': '#REF!'"),
    ],
)
def test_a_formula_without_a_value_is_named(cells, words, tmp_path):
    with pytest.raises(UserError, match=words):
        read_graph(Tables(workbook(tmp_path, **cells), EDGES))


def test_a_formula_gives_its_saved_value_and_an_error_can_be_made_a_gap(tmp_path):
    def calculated(xml):
        xml = xml.replace("<v />", "<v/>").replace("<v></v>", "<v/>")
        return xml.replace("D3+1</f><v/>", "D3+1</f><v>31</v>").replace('"D5"', '"D5" t="str"')

    nodes = workbook(tmp_path, edit=calculated, D4="=D3+1", D5='=""', D6="#NUM!")
    age = read_graph(Tables(nodes, EDGES, missing=("#NUM!",))).variables[0]
    np.testing.assert_equal(age.by_row, [30, 31, np.nan, np.nan])
