"""Folders, converting, and records that are set aside."""

import csv
import json
from pathlib import Path

import pytest

from tests.support.specimens import (
    CHAT,
    ELAN,
    LABELS,
    OLD_XML,
    SPECIMENS,
    SRT,
    TEXTS,
    VRT,
    column,
    put,
    records,
    tagged,
)

TOKEN = "\t_" * 8 + "\n"


def names(folder):
    return sorted(p.relative_to(folder).as_posix() for p in Path(folder).rglob("*") if p.is_file())


def faults():
    return list(map(json.loads, Path("bad.jsonl").read_text("utf-8").split("\n")[:-1]))


def test_a_folder_is_mirrored(run):
    for name in ("talk.eaf", "sub/talk.srt", "sub/talk.vtt", "sub/talk.cha", ".git/old.xml"):
        put(f"in/{name}")
    put("in/b.txt", TEXTS[0]), put("in/talk.wav", ""), put("in/README", ""), put("in/~$a.xlsx", "")
    expected = ["b.jsonl", "sub/talk.cha", "sub/talk.srt.jsonl", "sub/talk.vtt.jsonl", "talk.eaf"]
    for _ in range(2):
        result = run("tag", "in", "-m", "sv", "-o", "in/out")
        assert (result.status, names("in/out")) == (0, expected)
    assert result.err.splitlines()[-1].startswith(f"illocute: passed over {Path('in/README')}:")
    assert column(records(run, "in/out/talk.eaf"), "speech_act") == LABELS
    assert "a model's labels" in run("stats", "in/out").out
    assert run("convert", "in", "--format", "text", "--to", "elan", "-o", "new").status == 0
    assert names("new") == ["b.eaf"]


def test_a_folder_goes_into_one_table_with_every_field(run):
    put("in/a.cha", CHAT.replace("%com", "%sit")), put("in/b.cha", CHAT)
    with tagged(run, "in", "all.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert column(rows, "dialogue") == [*"aaabbb"] and rows[-1]["%com"] == rows[2]["%sit"] != ""
    assert run("tag", "in", "-m", "sv").out.count('"speech_act":') == 6


def test_nothing_is_overwritten_or_lost(run, refused):
    put("in/talk.eaf"), put("other/talk.eaf"), Path("empty").mkdir()
    assert "overwrite an input" in refused("tag", "in", "-m", "sv", "-o", "in")
    assert "two inputs" in refused("tag", "in/talk.eaf", "other/talk.eaf", "-m", "sv", "-o", "o/")
    assert "would lose" in refused("tag", "in", "other", "-m", "sv", "-o", "all.eaf")
    assert "would lose" in refused("corpus", "shuffle", put("old.xml"), "-o", "out.xml")
    assert "no file of a known format" in refused("tag", "empty", "-m", "sv")
    assert "not written" in refused("tag", "in", "-m", "sv", "-o", "out.srt")
    assert "with -o" in refused("convert", "in")
    aside = ("tag", "old.xml", "-m", "sv", "-o", "o.xml", "--set-aside")
    assert "overwrite" in refused(*aside, "old.xml") and "same file" in refused(*aside, "o.xml")
    assert run("tag", "in", "other", "-m", "sv", "-o", "o").status == 0
    assert names("o") == ["in/talk.eaf", "other/talk.eaf"]


@pytest.mark.parametrize("name", ["old.xml", "talk.vrt", "talk.cha", "talk.eaf"])
def test_converting_to_the_same_format_keeps_the_file(run, name):
    assert run("convert", put(name), "-o", f"copy.{name}").status == 0
    assert Path(f"copy.{name}").read_bytes() == SPECIMENS[name]


def test_corpus_reads_and_writes_the_structured_formats(run):
    assert run("corpus", "dedupe", put("talk.cha"), put("talk.vrt"), "-o", "o.xlsx").status == 0
    assert column(records(run, "o.xlsx"), "text") == TEXTS
    assert run("corpus", "sample", "-n", 2, put("talk.parquet")).out.count('"text"') == 2


@pytest.mark.parametrize(
    ("name", "content", "lines", "kept"),
    [
        ("a.txt", "Köp\nb\udce5d\nc", [2], ["Köp", "c"]),
        ("a.jsonl", '{"text":"a"}\n{bad\n{"text":"b"}\n{"text":1}\n{"x":1}', [2, 4, 5], ["a", "b"]),
        ("a.csv", 'id,text\n1,"a\nä"\n2,b,ad\n3,"b"ad\n4,b\udce5d\n5,c', [4, 5, 6], ["a\nä", "c"]),
        ("a.conllu", f"1\ta{TOKEN}\n# x\n1\tbad\n\n1\tb{TOKEN}", [4], ["a", "b"]),
        ("a.xml", OLD_XML.replace("tio", "t & o"), [21], TEXTS[::2]),
        ("a.vrt", VRT.replace("</sentence>\n", "", 1), [3], TEXTS[1:]),
        ("a.cha", CHAT.replace("@Comment:", "paus"), [13], TEXTS),
        ("a.eaf", ELAN.replace('REF2="ts4"', 'REF2="x"', 1), [36], TEXTS[::2]),
        ("a.srt", SRT.replace("00:00:02,500", "soon"), [8], TEXTS[::2]),
        ("a.json", '{"segments":[{"start":0,"end":1,"text":"a"},{}]}', [None], ["a"]),
    ],
)
def test_bad_records_stop_the_run_or_are_set_aside(run, refused, name, content, lines, kept):
    Path(name).write_bytes(content.encode(errors="surrogateescape"))
    command = ("tag", name, "-m", "sv", "--encoding", "utf-8", "-o", "out.jsonl")
    assert name in refused(*command) and not Path("out.jsonl").exists()
    result = run(*command, "--set-aside", "bad.jsonl")
    assert result.status == 0 and result.err.splitlines()[-1].startswith(
        f"illocute: Set {len(lines)} aside in bad.jsonl"
    )
    assert column(records(run, "out.jsonl"), "text") == kept
    assert column(faults(), "line") == lines and all(column(faults(), "record"))


def test_a_broken_file_in_a_folder_is_set_aside_whole(run):
    put("in/a.eaf", ELAN[:500]), put("in/b.eaf", ELAN)
    assert names(tagged(run, "in", "out", "--set-aside", "bad.jsonl")) == ["b.eaf"]
    assert [(f["file"], f["record"]) for f in faults()] == [(str(Path("in/a.eaf")), None)]


@pytest.mark.parametrize(
    ("name", "part"), [("a.conllu", f"# text = Gå\n1\tGå{TOKEN}\n"), ("a.txt", "Gå\n")]
)
def test_files_joined_with_their_byte_order_marks(run, name, part):
    put(name, f"\ufeff{part}".replace("\n", "\r\n") * 2)
    assert column(records(run, name), "text") == ["Gå", "Gå"]


@pytest.mark.parametrize("name", ["talk.eaf", "talk.xlsx", "talk.parquet"])
def test_agree_compares_and_merges_them(run, name):
    files = [tagged(run, put(name), f"{who}.{name}") for who in "ab"]
    assert json.loads(run("agree", *files, "--json", "--merge", name).out)["kappa"] == 1
    assert column(records(run, name), "speech_act") == LABELS
