import datetime
import json
import zipfile

import openpyxl
import pytest
import xlsxwriter

from illocute.formats.sheets import worksheet
from tests.support.specimens import LABELS, TEXTS, column, put, records, tagged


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


def book_of(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


@pytest.mark.parametrize(
    "command", [("tag", "-m", "sv"), ("stats", "-m", "sv"), ("convert", "--to", "csv")]
)
def test_a_sheet_that_is_passed_over_is_named(run, command):
    sheets = {"Jan": [["text"], ["Hej?"]], "Feb": [["comment"], ["Gå."]], "Empty": []}
    book_of(**sheets).save("in.xlsx")
    result = run(*command, "in.xlsx")
    assert result.status == 0 and "the sheet 'Feb' is passed over" in result.err
    assert "Empty" not in result.err
    assert len(records(run, "in.xlsx", "--sheet", "Feb")) == 1


def test_a_formula_with_no_saved_value_stays_and_is_named(run):
    book_of(Talk=[["text"], [TEXTS[0], "=LEN(A2)"]]).save("in.xlsx")
    assert "no saved value, as in B2" in run("tag", "in.xlsx", "-m", "sv", "-o", "out.xlsx").err
    row = openpyxl.load_workbook("out.xlsx").active[2]
    assert [cell.value for cell in row[:3]] == [TEXTS[0], "=LEN(A2)", LABELS[0]]


@pytest.mark.parametrize("note", ["H2", "D2"])
def test_a_table_takes_in_the_new_columns_and_its_totals_get_no_label(run, monkeypatch, note):
    monkeypatch.setattr(worksheet, "PIECE_BYTES", 1)
    with xlsxwriter.Workbook("in.xlsx") as book:
        columns = [{"header": "text", "total_string": "Total"}, {"header": "n"}]
        settings = {"columns": columns, "data": [[t, 1] for t in TEXTS], "total_row": True}
        (sheet := book.add_worksheet()).add_table("A1:B5", settings)
        sheet.write(note, "A note")
    result = run("tag", "in.xlsx", "-m", "sv", "-o", "out.xlsx")
    sheet = openpyxl.load_workbook("out.xlsx").active
    [table] = sheet.tables.values()
    assert column(records(run, "out.xlsx"), "speech_act") == LABELS
    assert sheet[note].value == "A note"
    if note == "D2":
        assert table.ref == "A1:B5" and "resize the table" in result.err
    else:
        assert (table.ref, table.autoFilter.ref, sheet["C5"].value) == ("A1:D5", "A1:D4", None)
        assert table.column_names == [cell.value for cell in sheet[1][:4]]


def test_a_filter_takes_in_the_new_columns(run):
    book = book_of(Talk=[["text"], [TEXTS[0]]])
    book.active.auto_filter.ref = "A1:A2"
    book.save("in.xlsx")
    sheet = openpyxl.load_workbook(tagged(run, "in.xlsx", "out.xlsx")).active
    assert sheet.auto_filter.ref == "A1:C2"


def test_new_columns_are_not_hidden_under_a_merged_cell(run):
    book = openpyxl.Workbook()
    book.active.append(["text"])
    book.active.append(["Vad?"])
    book.active.merge_cells("A2:C2")
    book.save("a.xlsx")
    assert openpyxl.load_workbook(tagged(run, "a.xlsx", "b.xlsx")).active["D2"].value == "question"
