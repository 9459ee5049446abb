import datetime
import decimal
import json
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from illocute.formats.sheets import parquet
from tests.support.specimens import LABELS, TEXTS, column, put, records, tagged


def test_parquet_keeps_its_types_and_metadata(run, monkeypatch):
    monkeypatch.setattr(parquet, "BATCH_ROWS", 2)
    monkeypatch.setattr(parquet, "GROUP_BYTES", 1)
    columns = {
        "Sentence": pa.array([*TEXTS, None]).dictionary_encode(),
        "when": pa.array([1, 2, 3, None], pa.timestamp("ns")),
        "price": [decimal.Decimal("1.10")] * 4,
        "audio": [{"bytes": b"\xff", "path": "a.wav"}] * 4,
        "speech_act": pa.array([1, 0, 2, 0], pa.int8()),
    }
    pq.write_table(pa.table(columns, metadata={"by": "me"}), "in.parquet")
    old, new = pq.read_table("in.parquet"), pq.read_table(tagged(run, "in.parquet", "out.parquet"))
    assert new.columns[:5] == old.columns and new.schema.metadata == {b"by": b"me"}
    assert new.column_names[4:] == ["speech_act_gold", "speech_act", "speech_act_score"]
    assert new["speech_act"].to_pylist() == [*LABELS, None]
    assert records(run, "out.parquet")[0]["when"] == "1970-01-01 00:00:00.000000001"


def test_parquet_without_rows_or_without_text(run, refused):
    pq.write_table(pa.table({"text": pa.array([], pa.string())}), "in.parquet")
    assert pq.read_table(tagged(run, "in.parquet", "out.parquet")).shape == (0, 3)
    pq.write_table(pa.table({"text": [1]}), "in.parquet")
    assert "must hold strings" in refused("tag", "in.parquet", "-m", "sv")
    assert "cannot be read as Parquet" in refused("tag", put("a.parquet", "text\n"), "-m", "sv")


def test_a_new_parquet_file_has_a_type_for_each_field_however_late(run):
    rows = [{"text": "a", "n": 1, "x": 1}] * 5000 + [{"text": "b", "n": 2.5, "x": [1], "y": True}]
    put("in.jsonl", "\n".join(map(json.dumps, rows)))
    table = pq.read_table(tagged(run, "in.jsonl", "out.parquet")).select(["n", "x", "y"])
    assert table.to_pylist()[-2:] == [
        {"n": 1, "x": "1", "y": None},
        {"n": 2.5, "x": "[1]", "y": True},
    ]


def test_a_workbook_keeps_its_other_parts_and_its_formulas(run):
    with xlsxwriter.Workbook("in.xlsx") as book:
        book.add_worksheet("About").write("A1", "Nothing to tag")
        sheet = book.add_worksheet("Talk")
        sheet.merge_range("B1:D1", "Text", book.add_format({"bold": True}))
        sheet.write_row("B3", ["id", "text", "day"])
        sheet.write_row("B4", [7, TEXTS[0]])
        sheet.write_datetime("D4", datetime.date(2020, 1, 2), book.add_format({"num_format": 14}))
        sheet.write_formula("C6", '="Köp den "&"nu!"', None, TEXTS[2])
        sheet.write_blank("F6", None, book.add_format({"bg_color": "red"}))
        sheet.insert_textbox("H2", "A shape")
        book.add_worksheet("More").write_column("A1", ["Utterance", 42])
    old, new = zipfile.ZipFile("in.xlsx"), zipfile.ZipFile(tagged(run, "in.xlsx", "out.xlsx"))
    changed = [name for name in old.namelist() if old.read(name) != new.read(name)]
    assert changed == ["xl/worksheets/sheet2.xml", "xl/worksheets/sheet3.xml"]
    sheet = openpyxl.load_workbook("out.xlsx")["Talk"]
    assert [sheet[at].value for at in ("E3", "E4", "E5", "E6")] == [
        "speech_act",
        LABELS[0],
        None,
        LABELS[2],
    ]
    assert sheet["C6"].value.startswith("=") and 0 < sheet["F6"].value <= 1
    rows = records(run, "out.xlsx")
    assert list(rows[0].items())[:3] == [("id", 7), ("text", TEXTS[0]), ("day", "2020-01-02")]
    assert column(rows, "dialogue") == ["Talk", "Talk", "More"]
    assert column(records(run, "in.xlsx", "--sheet", "More"), "utterance") == ["42"]


@pytest.mark.parametrize("text", ["=1+1", "{=A1}", "007", "<r>x</r>", "a\x01b_x0041_", " a\nb "])
def test_a_text_stays_text_in_a_workbook(run, text):
    put("in.jsonl", json.dumps({"text": text, "speech_act": text}))
    assert run("convert", "in.jsonl", "-o", "new.xlsx").status == 0
    [row] = records(run, tagged(run, "new.xlsx", "out.xlsx"))
    assert row["text"] == row["speech_act_gold"] == text
    cells = openpyxl.load_workbook("out.xlsx").active[2]
    assert sorted(cell.data_type for cell in cells) == ["n", "s", "s", "s"]
    assert ("'=" in run("convert", "out.xlsx", "--to", "csv").out) == text.startswith("=")


def test_a_workbook_s_limits(refused):
    put("in.jsonl", json.dumps({"text": "a" * 40_000}))
    assert "line 1: 'text' is longer" in refused("convert", "in.jsonl", "-o", "out.xlsx")
    with xlsxwriter.Workbook("in.xlsx") as book:
        book.add_worksheet().write("XFD100000", "far")
    assert "the limit is 50,000,000 cells" in refused("tag", "in.xlsx", "-m", "sv")
    assert "not an xlsx workbook" in refused("tag", put("a.xlsx", "text\n"), "-m", "sv")
    assert "no sheet 'x'" in refused("tag", put("talk.xlsx"), "-m", "sv", "--sheet", "x")
