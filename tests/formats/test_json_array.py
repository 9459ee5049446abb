import json
from pathlib import Path

import pytest

from illocute.formats import json_array, streams
from illocute.formats.fields import text_field

RECORDS = [
    {"id": 1, "text": "Vad kostar bilen?", "more": {"a": [1, 2]}},
    {"id": 2, "text": "Stäng dörren."},
]
LAYOUTS = {
    "one line": json.dumps(RECORDS, ensure_ascii=False),
    "indented": json.dumps(RECORDS, indent=2).replace("\n", "\r\n"),
    "an object after another": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "wrapped": json.dumps({"version": 1, "data": RECORDS}, indent=2),
    "wrapped on one line": json.dumps({"data": RECORDS}),
    "after other fields": json.dumps({"version": 1, "by": [{"name": "A"}], "data": RECORDS}),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_the_records(run, layout, monkeypatch):
    monkeypatch.setattr(json_array, "BLOCK_RECORDS", 1)
    Path("a.json").write_text(LAYOUTS[layout], "utf-8-sig")
    lines = run("convert", "a.json", "--to", "jsonl").out.splitlines()
    assert list(map(json.loads, lines)) == RECORDS
    run("tag", "a.json", "-m", "sv", "-o", "b.json")
    tagged = json.loads(Path("b.json").read_bytes())
    assert [record["speech_act"] for record in tagged] == ["question", "directive"]


def test_one_line_may_be_longer_than_a_record(run, monkeypatch):
    monkeypatch.setattr(streams, "MAX_RECORD_BYTES", 100)
    Path("a.json").write_text(json.dumps(RECORDS * 5000, ensure_ascii=False), "utf-8")
    assert run("convert", "a.json", "--to", "text").out.count("Stäng dörren.\n") == 5000


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('[\n{"text": "a"},\n{"text": "b"}', "not JSON"),
        ('[\n{"text": "a"}\n{"text": "b"}]', "line 3: not JSON"),
        ('[\n{"text": "a"},\n7]', "line 3: not a JSON object"),
        ('[\n{"text": "a"},\n{"note": "b"}]', "line 3: no text column"),
    ],
)
def test_a_fault_is_named_with_its_line(refused, content, cause):
    Path("a.json").write_text(content)
    assert cause in refused("convert", "a.json", "-o", "b.jsonl")


def test_an_array_of_texts(run):
    Path("a.json").write_text('["a", "b"]')
    assert run("convert", "a.json", "--to", "jsonl").out == '{"text":"a"}\n{"text":"b"}\n'


def test_a_bad_record_can_be_set_aside(run):
    Path("a.json").write_text('[{"text": "a"}, {"text": 7}, {"text": "b"}]')
    assert run("convert", "a.json", "--to", "text", "--set-aside", "bad.jsonl").out == "a\nb\n"
    assert json.loads(Path("bad.jsonl").read_text())["record"] == '{"text": 7}'


@pytest.mark.parametrize(
    ("fields", "found"),
    [
        (["id", "Message"], "Message"),
        (["message_id", "Comment Body", "data"], "Comment Body"),
        (["body", "text"], "text"),
        (["id", "data", "label"], "data"),
        (["body", "comment"], None),
        (["id", "name"], None),
    ],
)
def test_the_text_is_the_only_field_that_is_plainly_it(fields, found):
    assert text_field(fields) == found
    assert text_field(fields, ["chosen"]) is None


@pytest.mark.parametrize("indent", [0, 2])
@pytest.mark.parametrize("orient", ["columns", "index", "split", "table"])
def test_a_table_from_pandas(run, orient, indent):
    import pandas as pd

    rows = [{"id": 7, "text": "Vad kostar bilen?"}, {"id": 8, "text": "Stäng dörren."}]
    index = False if orient == "table" else None
    pd.DataFrame(rows).to_json("a.json", orient=orient, indent=indent, index=index)
    lines = run("convert", "a.json", "--to", "jsonl").out.splitlines()
    assert list(map(json.loads, lines)) == rows


def test_a_chat_from_telegram(run):
    pieces = ["See ", {"type": "link", "text": "a.se"}, "?"]
    messages = [
        {"id": 1, "type": "service", "actor": "Bo", "actor_id": "user2", "text": ""},
        {"id": 2, "type": "message", "from": "Ann", "from_id": "user1", "text": pieces},
    ]
    Path("a.json").write_text(json.dumps({"name": "Bo", "id": 7, "messages": messages}, indent=1))
    rows = map(json.loads, run("convert", "a.json", "--to", "jsonl").out.splitlines())
    assert [(row["speaker"], row["text"]) for row in rows] == [("Bo", ""), ("Ann", "See a.se?")]


def test_a_lone_record_keeps_its_lists(run):
    Path("a.json").write_text('{"id":1,"text":"a","parts":[{"text":"b"}]}\n')
    run("convert", "a.json", "-o", "b.json")
    assert Path("b.json").read_text() == Path("a.json").read_text()


def test_lists_as_columns(run):
    Path("a.json").write_text('{"id": [1, 2], "text": ["a", "b"], "version": 3}')
    result = run("convert", "a.json", "--to", "csv")
    assert result.out == "id,text\n1,a\n2,b\n" and "records: version" in result.err
