import csv
import json
from pathlib import Path

import pytest

import illocute
from illocute.formats import registry
from illocute.formats.base import ReadOptions
from illocute.formats.catalogue import FORMATS, WRITABLE
from tests.support.fragments import dialogue

pytest.importorskip("en_core_web_sm")
TALK = ["Who rang?", "Your sister.", "Are you coming?", "No."]
RESOLVED = [None, "Your sister rang.", None, "I am not coming."]


def write(name, texts=TALK, **more):
    timed = ({"start": at, "end": at + 1} | x | more for at, x in enumerate(dialogue(texts)))
    Path(name).write_text("".join(json.dumps(turn) + "\n" for turn in timed))


def sentences(file, name=None):
    blocks = (parse() for parse in registry.read(file, ReadOptions(name)))
    return [record.get("resolved") or None for block in blocks for _, record in block.records()]


@pytest.mark.parametrize("name", [name for name in WRITABLE if not FORMATS[name].lines])
def test_every_format_holds_the_sentence(nsu, name):
    write("talk.jsonl")
    built, plain, amended = (f"{x}{FORMATS[name].suffixes[0]}" for x in "abc")
    illocute.tag_files(nsu, "talk.jsonl", built, output_format=name, resolve=True)
    assert sentences(built, name) == RESOLVED
    illocute.convert("talk.jsonl", plain, output_format=name)
    for source, target in ((plain, amended), (amended, built)):
        illocute.tag_files(nsu, source, target, format=name, output_format=name, resolve=True)
        assert sentences(target, name) == RESOLVED


def test_the_command_resolves_a_transcript(run, refused):
    Path("talk.txt").write_text("Ann: she left\nBo: why\nAnn: are you coming\nBo: no\n")
    run("tag", "talk.txt", "--format", "transcript", "-m", "en-nsu", "--resolve", "-o", "out.csv")
    rows = csv.DictReader(Path("out.csv").read_text("utf-8-sig").splitlines())
    assert [row["resolved"] for row in rows] == ["", "Why did she leave?", "", "I am not coming."]
    assert "use the model en-nsu" in refused("tag", "talk.txt", "-m", "en", "--resolve")


def test_a_field_of_the_same_name_is_never_lost(nsu):
    write("tickets.jsonl", resolved=True)
    illocute.tag_files(nsu, "tickets.jsonl", "out.jsonl")
    assert Path("out.jsonl").read_text().replace(" ", "").count('"resolved":true') == 4
    with pytest.raises(illocute.IllocuteError, match="line 1: --resolve would replace"):
        illocute.tag_files(nsu, "out.jsonl", "again.jsonl", resolve=True)
