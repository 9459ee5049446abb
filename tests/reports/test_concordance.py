import csv
import io
import json
from pathlib import Path

import pytest

from illocute.formats import streams
from tests.reports.support import write

TALK = [
    ("1", "Ann", "Is it far?", "ask"),
    ("1", "Bo", "No.", "deny"),
    ("1", "Bo", "", ""),
    ("1", "Bo", "Or is it?", "Ask"),
    ("1", "bo", "=No <b>way.", "deny"),
    ("1", "Ann", "Why?", "ask"),
    ("2", "Bo", "Never.", "deny"),
]


@pytest.fixture
def talk():
    fields = ("dialogue", "speaker", "text", "label")
    return write("talk.csv", [dict(zip(fields, row, strict=True)) for row in TALK])


def found(run, *arguments):
    rows = csv.DictReader(io.StringIO(run("concordance", *arguments, "--to=csv").out))
    return [(row["before"], row["match"], row["after"]) for row in rows]


@pytest.mark.parametrize("chunk", [40, 1 << 18])
def test_matches_and_their_context_stay_in_one_dialogue(run, talk, monkeypatch, chunk):
    monkeypatch.setattr(streams, "CHUNK_BYTES", chunk)
    assert found(run, talk, "--act=ask", "--act=deny") == [
        ("", "Ann: Is it far? / Bo: No.", "Bo: Or is it?"),
        ("Bo: No.", "Bo: Or is it? / bo: =No <b>way.", "Ann: Why?"),
    ]
    assert found(run, talk, "--act=deny", "--context=3")[-1] == ("", "Bo: Never.", "")
    assert len(found(run, talk, "--act=ask", "--act=deny", "--other-speaker")) == 1


def test_a_draw_says_how_many_there_are(run, talk):
    result = json.loads(run("concordance", talk, "--act=ask", "-n2", "--json").out)
    assert (result["count"], len(result["hits"])) == (3, 2) and "2, at random" in result["note"]
    assert "| >   | talk.csv:2 | ask " in run("concordance", talk, "--act=ask").out


def test_the_page_keeps_text_as_text_and_has_no_path(run, talk):
    run("concordance", Path(talk).resolve(), "--act=deny", "-o", "a.html")
    page = Path("a.html").read_text("utf-8")
    assert "=No &lt;b&gt;way." in page and str(Path.cwd()) not in page


def test_a_model_tags_and_knows_its_aliases(run, refused):
    Path("a.txt").write_text("Bilen är röd.\nVad kostar bilen?\n", "utf-8")
    assert found(run, "a.txt", "-msv", "--act=fråga") == [
        ("Bilen är röd.", "Vad kostar bilen?", "")
    ]
    assert "labels are assertion" in refused("concordance", "a.txt", "-msv", "--act=ask")


def test_an_unknown_act_is_refused(refused, talk):
    assert "labels are Ask, ask, deny" in refused("concordance", talk, "--act=aks", "-o", "a.csv")
    assert not Path("a.csv").exists()


def test_another_speaker_needs_speakers(refused):
    Path("a.csv").write_text("text,label\nWhy?,ask\nNo.,deny\n")
    asked = ("concordance", "a.csv", "--act=ask", "--act=deny", "--other-speaker")
    assert "no record names a speaker" in refused(*asked)
