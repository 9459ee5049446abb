import csv
import io
import json
from pathlib import Path

import pytest

FIELD = "speech_act_explanation"


def test_student_names_the_words_that_weigh_most(sv, ko):
    texts = ["Bilen är röd?", "Tack för att du skrev om bilen.", "", "ja " * 5000]
    asks, thanks, empty, long = explained = sv.tag(texts, explain=True)
    assert asks.explanation.startswith("? (+") and thanks.explanation.startswith("Tack (+")
    assert empty.explanation is None and long.explanation
    assert list(explained) == list(sv.tag(texts)) and sv.tag(texts)[0].explanation is None
    assert ko.tag(["천천히 가고 있어?"], explain=True)[0].explanation.startswith("? (+")


@pytest.mark.parametrize("name", ["jsonl", "csv", "conllu"])
def test_explanation_is_written_and_goes_when_the_label_is_replaced(run, name):
    run("tag", "-m", "sv", "-o", f"plain.{name}", stdin="Bilen är röd?".encode())
    run("tag", f"plain.{name}", "-m", "sv", "--explain", "-o", f"explained.{name}")
    merged = run("corpus", "merge", f"explained.{name}", "--to", "jsonl").out
    assert json.loads(merged)[FIELD].startswith("? (+")
    assert run("tag", f"explained.{name}", "-m", "sv", "--explain").out.count(FIELD) == 1
    assert FIELD not in run("tag", f"explained.{name}", "-m", "sv").out


def test_explanation_in_a_table_is_never_a_formula(run):
    Path("a.csv").write_text("text\n=\n@\n+\n-\n")
    rows = csv.DictReader(io.StringIO(run("tag", "a.csv", "-m", "sv", "--explain").out))
    assert {row[FIELD][0] for row in rows} - {"n"} == {"'"}


def test_plain_lines_have_no_room(refused):
    assert "no room" in refused("tag", "-m", "sv", "--explain", "-o", "a.txt")
