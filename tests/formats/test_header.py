"""Every kind of table has its header found in the same way."""

import csv
from pathlib import Path

import pytest
import xlsxwriter
import xlwt
from odf import opendocument, table, text

import illocute
from tests.support.specimens import put, records

A, B = "Vad kostar bilen?", "Stäng dörren."
BODY = [["id", "text"], ["1", A], ["2", B]]


def saved(suffix, rows):
    name = f"in.{suffix}"
    cells = [(r, c, cell) for r, row in enumerate(rows) for c, cell in enumerate(row) if cell]
    if suffix == "xlsx":
        with xlsxwriter.Workbook(name) as book:
            sheet = book.add_worksheet()
            for cell in cells:
                sheet.write_string(*cell)
    elif suffix == "xls":
        sheet = (book := xlwt.Workbook()).add_sheet("Talk")
        for cell in cells:
            sheet.write(*cell)
        book.save(name)
    elif suffix == "ods":
        book = opendocument.OpenDocumentSpreadsheet()
        book.spreadsheet.addElement(sheet := table.Table(name="Talk"))
        for row in rows:
            sheet.addElement(line := table.TableRow())
            for value in row or [""]:
                line.addElement(cell := table.TableCell(valuetype="string"))
                cell.addElement(text.P(text=value))
        book.save(name)
    else:
        with open(name, "w", newline="", encoding="utf-8") as file:  # noqa: PTH123
            csv.writer(file, delimiter="," if suffix == "csv" else "\t").writerows(rows)
    return name


@pytest.fixture(params=["csv", "tsv", "xlsx", "xls", "ods"])
def suffix(request):
    return request.param


@pytest.mark.parametrize(
    "rows",
    [
        [["sender", "type", "message"], ["Ann", "image", A], ["Bo", "text", B]],
        [["", "sender", "type", "message"], ["0", "Ann", "text", A], ["1", "Bo", "text", B]],
        [["type", "message"], [], ["text", A], [], ["text", B]],
        [["id", "Body"], ["1", A], ["2", B]],
        [["Text"], *BODY],
        [["My survey", ""], ["Exported", "2024-01-31"], *BODY],
        [["Comment", "a draft"], [], *BODY],
        [["Project", "Cars"], ["Kind", "talk"], [], *BODY],
        [["Type", "text"], ["n", "who", "text"], ["1", "Ann", A], ["2", "Bo", B]],
        [["", "Answers", ""], ["Why?\nSay", "text", "2020"], ["a", A, "1"], ["b", B, "2"]],
        [["message"], [A], [B]],
        [["A title"], ["text"], [A], [B]],
    ],
)
def test_the_header_is_found(run, suffix, rows):
    assert run("convert", saved(suffix, rows), "--to", "text").out == f"{A}\n{B}\n"


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["Title"], ["kind", "said"], ["image", A], ["text", B]], "line 2: no text column"),
        ([["kind", "said"], ["text", "Hej"]], "'kind', 'said'"),
        ([["Transcript"], ["who", "said"], ["Ann", A], ["Bo", B]], "found 'who', 'said'"),
        ([["1", A], ["2", B]], "add a first row"),
        ([[A], [B]], "add a first row"),
        ([[A], [B], [A], [B], ["text"], [A]], "add a first row"),
    ],
)
def test_no_record_is_taken_for_the_header(refused, suffix, rows, message):
    assert message in refused("convert", saved(suffix, rows), "--to", "jsonl")


def test_bare_lines_in_a_csv_file_are_read_as_the_message_says(run, refused):
    assert "--format text" in refused("tag", "-m", "sv", put("a.csv", f"{A}\n{B}\n"))
    assert records(run, "a.csv", "--format", "text") == [{"text": A}, {"text": B}]


def test_a_line_that_reads_message_is_no_header_of_bare_lines(refused):
    Path("a.csv").write_text("Hej\nMessage\nKom hit\n")
    assert "--format text" in refused("convert", "a.csv", "--to", "jsonl")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["comments", "said"], ["3", A], ["0", B]], "'comments' holds numbers or dates"),
        ([["data", "mensagem"], ["01/02/2020", A]], "'data' holds numbers or dates"),
        ([["1", "text", A], ["2", "image", B]], "add a first row"),
        ([["Ann", "text", "hej då"], ["Bo", "text", "kom hit"]], "add a first row"),
    ],
)
def test_a_column_that_only_has_the_name_of_a_text(run, refused, suffix, rows, message):
    assert message in refused("convert", saved(suffix, rows), "--to", "jsonl")
    assert records(run, f"in.{suffix}", "--text-column", rows[0][1])


@pytest.mark.parametrize("title", ["", "Survey\t\t\r\n\t\t\r\n"])
def test_a_sheet_that_excel_saved_as_text_is_a_table(title):
    rows = "Id\tText\tLabel\r\n1\tShut the door.\torder\r\n2\tIs it late?\task\r\n"
    Path("sheet.txt").write_bytes((title + rows).encode("utf-16"))
    examples = illocute.read("sheet.txt")
    assert examples.texts == ["Shut the door.", "Is it late?"]
    assert [examples.scheme.names[label] for label in examples.labels] == ["order", "ask"]
