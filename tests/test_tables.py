"""A user's tables, in the forms in which people save them."""

import gzip
import io
import re
import zipfile
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, strategies

from goodie.errors import UserError
from goodie.tables import numbers, reading, sheet
from goodie.tables.graph import Tables, read_graph
from goodie.tables.writing import write_table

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
    assert (own.ids.texts, own.labels.classes) == (IDS, ["NA", "Théorie"])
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
    "comments": lambda text: f"# made by us, today\n%\n{text}# the end, at last\n#done",
    "a commented header": lambda text: "# " + text,
    "short rows": lambda text: text.replace(",\n", "\n"),
    "spaces between cells": lambda text: frame(text).to_csv(index=False, sep=" ", quoting=1),
    "capitals in a class": lambda text: text.replace("Théorie", "THÉORIE", 1),
    "wide letters in a class": lambda text: "Ｔhéorie".join(text.rsplit("Théorie", 1)),
    "a full stop after a class": lambda text: text.replace("Théorie", "Théorie.", 1),
    "a spreadsheet's #N/A": lambda text: frame(text).replace("", "#N/A").to_csv(index=False),
    "a database's null": lambda text: frame(text).replace("", "\\N").to_csv(index=False),
    "a dot for a number": lambda text: text.replace("Zoë,,", "Zoë,.,"),
    "None for a number": lambda text: text.replace("Zoë,,", "Zoë,None,"),
    "R's write.table": lambda text: (
        frame(text).replace("", "\\N").to_csv(sep="\t", index_label=False)
    ),
    **{
        f"R's write.table, quoted, with {separator!r}": lambda text, separator=separator: frame(
            text
        ).to_csv(sep=separator, index_label=False, quoting=1)
        for separator in " \t,;"
    },
    "a title with the label's name": lambda text: "Grouped by:,Topic\n" * ("topic" in text) + text,
    "psql's footer": lambda text: text + "(14 rows)\n",
    "a Markdown fence": lambda text: f"```csv\n{text}```\n",
    "header repeated": lambda text: text + text[: text.index("\n")],
}


@pytest.mark.parametrize("form", FORMS)
def test_saved_forms(form, tmp_path):
    clean, found = read(tmp_path), read(tmp_path, FORMS[form](NODES), FORMS[form](EDGES))
    assert (found.ids.texts, found.labels.classes) == (clean.ids.texts, clean.labels.classes)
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
        (
            NODES,
            EDGES + "n6,07\n",
            r"edges.csv, row 14, column 'target': '07' is not an id.*leading zeros",
        ),
        (NODES.replace("1250.5", "lots"), EDGES, r"row 3, column 'income': 'lots' is text"),
        (NODES.replace("1250.5", "-Inf"), EDGES, r"row 3, column 'income': .* not a finite"),
        (NODES.replace("1250.5", "1e999"), EDGES, r"row 3, column 'income': .* not a finite"),
        (NODES.replace("1250.5", '"1250,5"'), EDGES, r"row 3, column 'income': .* decimal mark"),
        (NODES.replace("1250.5", "12%"), EDGES, r"row 3, column 'income': .* another unit"),
        (NODES.replace(".5", "").replace("1250", '"1,250"'), EDGES, r"row 3, .*thousands"),
        (NODES.replace("1250.5", "1250,5"), EDGES, r"row 3: it has 6 cells"),
        (NODES.replace("n6", '"n6'), EDGES, r"row 8: check the quotes"),
        (NODES.replace("Théorie", "NA"), EDGES, r"row 2, column 'topic': 'NA' is the only class"),
        (NODES.replace("Théorie", "", 4), EDGES, r"column 'topic': 8 rows have a label, too few"),
        (NODES.replace("topic", "topics"), EDGES, r"Did you mean 'topics'"),
        (NODES.replace("member", "Income"), EDGES, r"two columns are called 'income'"),
        (NODES.encode("cp1252"), EDGES, r"row 2: this is not UTF-8.*--encoding cp1252"),
        (NODES.partition("\n")[2], EDGES, r"the node table has no header"),
        (NODES, EDGES + "n6,N7\n", r"'n7' differs only in letter case"),
        (NODES, EDGES + "n6,NULL\n", r"stands for a missing value"),
        (NODES, EDGES + "n6,1.2E+15\n", r"spreadsheet has rounded"),
        (NODES, EDGES + "n6,n99\n", r"--unknown-ends drop leaves out such edges \(1\)"),
        (NODES, "source,target\nx,y\n", r"--id and --ends"),
        (NODES + "Total,9,7,,\n", EDGES, r"row 16, column 'id': 'Total' looks like a summary"),
        (NODES.replace("Oslo", "#REF!", 1), EDGES, r"row 2, column 'town': '#REF!' is a spread"),
        (NODES.replace(".5", ",5").replace("Zoë,", "Zoë,1,"), EDGES, r"row 2: it has 6 cells"),
        (NODES, "source,target\n", r"no edges"),
        (NODES, "", r"edges.csv has no header"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_fault_is_named_with_its_place(nodes, edges, message, tmp_path):
    with pytest.raises(UserError, match=message):
        read(tmp_path, nodes, edges)


def test_classes_spelled_almost_alike_are_one_with_a_note(tmp_path):
    notes = read(tmp_path, NODES.replace("Théorie", "THÉORIE", 1)).notes
    assert any("Read 'THÉORIE' as 'Théorie'" in note for note in notes)


def workbook(**sheets):
    with pd.ExcelWriter(file := io.BytesIO()) as writer:
        for name, table in sheets.items():
            table.to_excel(writer, sheet_name=name, index=False, startrow=2)
    return file.getvalue()


def packed(**files):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(f"export/{name}.csv", text)
            archive.writestr(f"__MACOSX/export/._{name}.csv", "")
    return file.getvalue()


def test_workbooks_archives_and_encodings(tmp_path):
    clean = read(tmp_path).graph.fingerprint
    nodes, edges = frame(NODES).replace("", None).astype({"income": float}), frame(EDGES)
    both = workbook(About=pd.DataFrame({"a": ["b"]}), Edges=edges, People=nodes)
    for *contents, suffix, encoding in [
        (workbook(one=nodes), workbook(one=edges), ".xlsx", None),
        (both, both, ".XLSX", None),
        (packed(a=NODES), packed(b=EDGES), ".zip", None),
        (*[packed(nodes=NODES, edges=EDGES)] * 2, ".zip", None),
        *((NODES.encode(name), EDGES.encode(name), ".csv", name) for name in ("cp1252", "utf-16")),
    ]:
        assert read(tmp_path, *contents, suffix, encoding=encoding).graph.fingerprint == clean
    with pytest.raises(UserError, match=r"holds export/a.csv, export/b.csv"):
        read(tmp_path, *[packed(a=NODES, b=EDGES)] * 2, ".zip")
    with pytest.raises(UserError, match="'ansi-ish' is unknown"):
        read(tmp_path, encoding="ansi-ish")
    for suffix in (".zip", ".xlsx", ".gz", ".parquet"):
        with pytest.raises(UserError, match=r"not a valid|can't be unpacked"):
            read(tmp_path, suffix=suffix)


@pytest.mark.parametrize("word", ["NA", "None", ".", "null"])
def test_a_placeholder_is_no_label_unless_others_are_empty(word, tmp_path):
    table = frame(NODES).replace({"NA": "x"}).assign(id=IDS)
    expected = read(tmp_path, table.to_csv(index=False)).graph.fingerprint
    written = table.replace("", word).to_csv(index=False)
    assert read(tmp_path, written).graph.fingerprint == expected
    study = Tables(tmp_path / "nodes.csv", tmp_path / "edges.csv", "topic")
    assert study.load("a complete dataset", None).classes == 3
    assert word in read(tmp_path, written, missing=("",)).labels.classes
    mixed = written.replace(f",{word}\n", ",\n", 1)
    assert word in read(tmp_path, mixed).labels.classes
    assert word not in read(tmp_path, mixed, missing=(word,)).labels.classes


def test_none_stays_an_answer_where_gaps_are_na(tmp_path):
    table = frame(NODES).replace({"NA": "None"}).replace("", "NA").assign(id=IDS)
    own = read(tmp_path, table.to_csv(index=False))
    assert own.labels.classes == ["None", "Théorie"]
    np.testing.assert_equal(own.variables[-1].by_row[:3], [1, 0, np.nan])


@pytest.mark.parametrize("cell", ["-999", "-999.0", "-999.000"])
def test_a_sentinel_is_pointed_out_and_can_be_made_a_gap(cell, tmp_path):
    nodes = NODES.replace("Zoë,,", f"Zoë,{cell},")
    assert any("--missing=-999" in note for note in read(tmp_path, nodes).notes)
    own = read(tmp_path, nodes, missing=("-999",))
    assert own.graph.fingerprint == read(tmp_path).graph.fingerprint
    assert not any("--missing=-999" in note for note in own.notes)


def test_codes_are_categories_by_declaration_or_by_type(tmp_path):
    nodes = frame(NODES)[["id", "topic"]].assign(code=[10, 20, 990, 10, 20, 990, 10] * 2)
    typed = nodes.astype({"code": "category"})
    assert read(tmp_path, nodes.to_csv()).encoded.x.shape[1] == 1
    for own in (
        read(tmp_path, nodes.to_csv(), categorical=("Code",)),
        read(tmp_path, typed.to_parquet(), frame(EDGES).to_parquet(), ".parquet"),
        read_graph(Tables(typed, frame(EDGES), "topic")),
    ):
        assert own.encoded.x.toarray()[:3].tolist() == np.eye(3).tolist()


def test_declared_categories_keep_their_case_and_lists_are_text():
    nodes = frame(NODES)[["id"]].assign(topic=pd.Categorical(["AA", "aa"] * 7))
    nodes["gene"], nodes["tags"] = nodes["topic"], [[n] for n in range(14)]
    own = read_graph(Tables(nodes, frame(EDGES), "topic"))
    assert (own.labels.classes, own.encoded.owners.tolist()) == (["AA", "aa"], [0, 0, 1])
    assert [*own.encoded.texts] == [2]


@pytest.mark.parametrize(
    ("nodes", "words"),
    [
        (NODES + "Exported on 1 May,,,,\n", "Delete it if it is a footer"),
        (NODES.replace("Théorie", "THÉORIE", 3), "count as different classes"),
        (NODES.replace("Oslo", "oslo", 1), "Read 'oslo' as 'Oslo'"),
        (NODES.replace("Théorie", "Théorie|NA", 2), "tags, such as 'Théorie|NA'"),
        (NODES.replace("Théorie", '"Théorie, NA"', 2), "one column at a time"),
        (NODES.replace(",\n", "\n"), "2 rows of nodes.csv are short, the first being row 14"),
    ],
    ids=["footer", "common capitals", "a slip", "tags", "tags with commas", "short rows"],
)
def test_a_doubt_gets_a_note(nodes, words, tmp_path):
    assert any(words in note for note in read(tmp_path, nodes).notes)


def test_an_id_or_a_cell_may_start_like_a_comment(tmp_path):
    nodes, edges = (t.replace("n6", "#six").replace("n7", "# 7") for t in (NODES, EDGES))
    assert read(tmp_path, nodes, edges).graph.fingerprint == read(tmp_path).graph.fingerprint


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


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_too_many_nodes_are_refused_before_they_are_parsed(suffix, tmp_path, monkeypatch):
    nodes = NODES.replace("\n", "\n\n,,\n").replace("Oslo", '"Os\nlo"')
    tables = (nodes, EDGES) if suffix == ".csv" else (frame(t).to_parquet() for t in (NODES, EDGES))
    tables = list(tables)
    for module in (sheet, reading):
        monkeypatch.setattr(module, "MOST_NODES", 14)
    assert read(tmp_path, *tables, suffix).ids.texts == IDS
    monkeypatch.setattr(sheet, "MOST_NODES", 13)
    monkeypatch.setattr(sheet.Sheet, "of", None)
    tables[0] = tables[0] + "1,2,3,4,5,6,7\n" if suffix == ".csv" else tables[0]
    with pytest.raises(UserError, match="limit of 13 nodes"):
        read(tmp_path, *tables, suffix)


@pytest.mark.parametrize("padding", ["", " "], ids=["odd or even", "even or odd"])
def test_the_edges_may_have_another_encoding(padding, tmp_path):
    nodes, edges = NODES.encode("utf-16"), EDGES + padding
    with pytest.raises(UserError, match=r"nodes.csv.* --encoding utf-16"):
        read(tmp_path, nodes, edges)
    with pytest.raises(UserError, match=r"edges.csv.* --edges-encoding utf-8"):
        read(tmp_path, nodes, edges, encoding="utf-16")
    with pytest.raises(UserError, match=r"Add --edges-encoding utf-8"):
        read(tmp_path, NODES.encode("cp1252"), edges, encoding="cp1252")
    found = read(tmp_path, nodes, edges, encoding="utf-16", edges_encoding="utf-8")
    assert found.graph.fingerprint == read(tmp_path).graph.fingerprint


@pytest.mark.parametrize("unit", "$£¥")
def test_a_comma_after_a_leading_currency_groups_thousands(unit, tmp_path):
    def features(spelling):
        nodes = frame(NODES)
        nodes["income"] = [spelling.format(1000 + 50 * row**2) for row in range(len(nodes))]
        return read(tmp_path, nodes.to_csv(index=False)).variables

    for found, clean in zip(features(unit + "{:,}"), features("{}"), strict=True):
        assert np.array_equal(found.by_row, clean.by_row, equal_nan=True)
    with pytest.raises(UserError, match="may have a decimal mark"):
        features("€{:,}")  # as a litre of fuel is priced


def test_an_error_in_a_workbook_names_its_sheet(tmp_path):
    both = workbook(Edges=frame(EDGES), People=frame(NODES).assign(income="#REF!"))
    with pytest.raises(UserError, match="sheet 'People', row 4"):
        read(tmp_path, both, both, ".xlsx")


def test_a_long_cell_is_read_and_a_workbook_refuses_it(tmp_path):
    essay = "a" + " " * 200_000 + "z"
    own = read(tmp_path, NODES.replace("Oslo", essay, 1))
    assert own.sheet.frame["town"][0] == essay
    with pytest.raises(UserError, match=r"32,767 characters, and row 2 of the column 'town'"):
        write_table(tmp_path / "out.xlsx", own.sheet.frame)
    assert not (tmp_path / "out.xlsx").exists()


@given(strategies.lists(strategies.integers(-99, 99), min_size=14, max_size=14, unique=True))
@example(list(range(1, 15)))
def test_scaling_gives_the_bits_that_stored_records_are_keyed_by(tmp_path_factory, values):
    nodes = frame(NODES).assign(income=[*values[:-1], ""]).to_csv(index=False)
    found = read(tmp_path_factory.mktemp("tables"), nodes).graph.features.toarray()[:, 0]
    x = np.array([*values[:-1], np.nan]) / np.abs(values[:-1]).max()
    np.testing.assert_equal(found, ((x - np.nanmean(x)) / np.nanstd(x)).astype(np.float32))


@given(strategies.lists(strategies.none() | strategies.floats(-1e120, 1e120), min_size=1))
@example([1.234, 12.345, None])
@example([1.0, 2.0])
def test_plain_numbers_are_read_as_the_slow_way_reads_them(values):
    column = sheet.Sheet.of("nodes", pd.DataFrame({"x": values}, dtype=object)).column("x")
    with patch.object(numbers, "_PLAIN", re.compile("never")):
        expected = numbers.readings(column)
    np.testing.assert_equal(numbers.readings(column), expected)
