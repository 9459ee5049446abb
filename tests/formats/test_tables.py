import csv
import io
import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

QUESTION = "Vad kostar bilen?"
CELL = st.text(st.sampled_from('aå ,;\t"\n?='), max_size=8)


@pytest.fixture
def tag(run):
    def tag(content, *more, name="in.csv", encoding="utf-8"):
        Path(name).write_bytes(content.encode(encoding))
        result = run("tag", name, "-m", "sv", *more)
        assert result.status == 0, result.err
        return result.out

    return tag


def rows(content, separator=","):
    return list(csv.reader(io.StringIO(content, newline=""), delimiter=separator))


def texts(output):
    return [json.loads(line)["text"] for line in output.splitlines()]


def test_rows_stay_as_written(tag):
    output = tag(f'Min tabell\r\n\r\nid;Text;n\r\n"007";{QUESTION};=1,5\r\n8;;\r\n').split("\r\n")
    assert output[:3] == ["Min tabell", "", "id;Text;n;speech_act;speech_act_score"]
    assert output[3].startswith(f'"007";{QUESTION};=1,5;question;')
    assert output[4:] == ["8;;;;", ""]


@pytest.mark.parametrize(
    "content",
    [
        'id,text\n1,"Hej, du"\n2,Va?\n',
        "id;text\n1;Hej, du\n\n;\n2;Va?",
        "sep=|\nid|text\n1|Hej, du\n2|Va?\n",
        "Text\nid\ttext\n1\tHej, du\n2\tVa?\n",
        'id, text\n1, "Hej, du"\n2,Va?\n',
        'id,text,note\n1,"Hej, du",,,\n2,Va?\n',
        "text\nHej, du\nVa?\n",
        "Transcript\nid;text\n1;Hej, du\n2;Va?\n",
    ],
)
def test_tables_as_people_save_them(tag, content):
    assert texts(tag(content, "--to", "jsonl")) == ["Hej, du", "Va?"]


def test_a_spreadsheet_gets_a_byte_order_mark(tag):
    assert tag("id;text\n1;Åh, vad härligt!\n", encoding="cp1252").startswith("\ufeffid;text")


def test_old_labels_are_kept(tag):
    once = tag(f"speech_act,text\nmine,{QUESTION}\n")
    header, row = rows(once)
    assert header == ["speech_act_gold", "text", "speech_act", "speech_act_score"]
    assert row[:3] == ["mine", QUESTION, "question"]
    twice = tag(once)
    assert rows(twice) == [[*header, "speech_act_replaced"], [*row, ""]] and tag(twice) == twice


def test_repeated_and_empty_column_names_lose_nothing(tag):
    header, row = rows(tag("a,a,,text,speech_act\n1,2,3,Hej,x\n"))
    assert (header[:4], row[:5]) == (["a", "a", "", "text"], ["1", "2", "3", "Hej", "x"])


def test_quotes_in_tsv(tag):
    content = 'id\ttext\n1\t"Hej\n2\tdå"\n3\t"Va" sa hon\n4\t"två\nrader"\n5\t"a ""b"""\n'
    expected = ['"Hej', 'då"', '"Va" sa hon', "två\nrader", 'a "b"']
    assert texts(tag(content, "--to", "jsonl", name="in.tsv")) == expected


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(st.lists(st.tuples(CELL, CELL), max_size=4), st.sampled_from(",;"))
def test_any_cells_come_back(tag, cells, separator):
    table = [["id", "note", "text"], *(["1", *row] for row in cells)]
    written = io.StringIO()
    csv.writer(written, delimiter=separator).writerows(table)
    assert [row[:3] for row in rows(tag(written.getvalue()), separator)] == table


def test_converted_text_is_no_formula(tag):
    content = '{"text": "=1+1", "n": -5, "@x": [1]}\n'
    header, row = rows(tag(content, "--to", "csv", name="in.jsonl"))
    assert (header[2], row[:3]) == ("'@x", ["'=1+1", "-5", "[1]"])


def test_several_tables_share_one_header(run, refused):
    for name, content in {
        "a": "id,text\n1,A\n",
        "b": "text;id\nB;2\n",
        "c": "text,x\nC,3\n",
    }.items():
        Path(f"{name}.csv").write_text(content)
    output = rows(run("tag", "a.csv", "b.csv", "-m", "sv").out)
    assert [row[:2] for row in output] == [["id", "text"], ["1", "A"], ["2", "B"]]
    assert "c.csv, line 2: the field 'x'" in refused("tag", "a.csv", "c.csv", "-m", "sv")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id;said\n1;Hej\n", "found 'id', 'said'; name it with --text-column"),
        ("id,text\n1,Hej\n2,Hej, du\n", "line 3: 3 cells, but the header has 2"),
        ('id,text\n1,"a\nb"\n2,"Hej\n3,du\n', "line 4: a quote"),
        ("said,type\nHej,audio\nVa,text\nNej,text\n", "line 1: no text column"),
        ("text,text\na,b\n", "two columns are named 'text'"),
    ],
)
def test_malformed_table(refused, content, message):
    Path("in.csv").write_text(content)
    assert message in refused("tag", "in.csv", "-m", "sv")


@pytest.mark.parametrize("command", [("tag", "-m", "sv"), ("convert",)])
def test_a_table_of_another_format_has_no_live_formula(run, command):
    Path("f.tsv").write_text('=A1\n@n\ttext\n-1\t=1+1\n+a\t"=HYPERLINK(""x"")"\n3\t\'-x\n')
    output = rows(run(*command, "f.tsv", "--to", "csv").out)
    expected = [["'@n", "text"], ["-1", "'=1+1"], ["'+a", '\'=HYPERLINK("x")'], ["3", "'-x"]]
    assert [row[:2] for row in output[-4:]] == expected and output[0] != ["=A1"]


def test_a_table_keeps_its_own_formulas_when_it_is_tagged_again(tag):
    assert rows(tag(tag("text,n\n'- Va?,=LEN(A2)\n")))[1][:2] == ["'- Va?", "=LEN(A2)"]
