import csv
import json
from datetime import date, timedelta
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import illocute
from illocute.errors import IllocuteWarning
from illocute.formats import streams
from illocute.formats.base import ReadOptions
from illocute.formats.catalogue import FORMATS, WRITABLE
from illocute.pipeline.blocks import BlockTagger
from illocute.pipeline.splitting import Splitter

TURNS = [
    {"speaker": "ANN", "text": "Somebody rang.", "start": 0.0, "end": 1.0},
    {"speaker": "BOB", "text": "Who? I wasn't there.", "start": 1.0, "end": 3.0},
]
PARTS = ["Somebody rang.", "Who?", "I wasn't there."]
SOURCE = ("source_record", "source_start", "source_end")


def write(name, records):
    Path(name).write_text("".join(json.dumps(record) + "\n" for record in records))


def columns(records, *names):
    return [tuple(record.get(name) for name in names) for record in records]


@pytest.fixture
def split(run):
    def split(name, content=None, *more):
        if content is not None:
            Path(name).write_text(content, "utf-8")
        result = run("tag", name, "-m", "en", "--split", "--to", "jsonl", *more)
        assert result.status == 0, result.err
        return [json.loads(line) for line in result.out.splitlines()]

    return split


def test_parts_have_their_fields_places_and_times(split):
    write("a.jsonl", [{**turn, "n": [1.5]} for turn in TURNS] + [{"text": None}])
    parts = split("a.jsonl")
    assert columns(parts, "text", "speaker", "n", "start", "end", *SOURCE) == [
        ("Somebody rang.", "ANN", [1.5], 0, 1, 1, 0, 14),
        ("Who?", "BOB", [1.5], 1, 1.5, 2, 0, 4),
        ("I wasn't there.", "BOB", [1.5], 1.5, 3, 2, 5, 20),
        (None, None, None, None, None, 3, 0, 0),
    ]
    assert [part["speech_act"] for part in parts] == ["statement", "question", "statement", None]


@pytest.mark.parametrize("name", sorted(set(WRITABLE) - {"mrda", "swda", "3i4k", "chat"}))
def test_every_format_is_cut_and_keeps_its_parts_or_refuses(name, split, run, refused):
    write("a.jsonl", TURNS)
    suffix = FORMATS[name].suffixes[0]
    illocute.convert("a.jsonl", f"in{suffix}", output_format=name)
    assert [part["text"] for part in split(f"in{suffix}", None, "--format", name)] == PARTS
    command = ("tag", f"in{suffix}", "--format", name, "-m", "en", "--split")
    if FORMATS[name].holds_parts:
        assert run(*command, "-o", f"out{suffix}").status == 0
        read_as = "3i4k" if name == "text" else name
        assert (
            illocute.read(f"out{suffix}", format=read_as, label_column="speech_act").texts == PARTS
        )
    else:
        assert "no place for the parts" in refused(*command, "-o", f"out{suffix}")
        assert not Path(f"out{suffix}").exists()
        assert [json.loads(line)["text"] for line in run(*command).out.splitlines()] == PARTS


@pytest.mark.parametrize("name", ["elan", "textgrid"])
def test_parts_can_become_a_new_transcript(name, en):
    write("a.jsonl", TURNS)
    illocute.tag_files(en, "a.jsonl", "out", output_format=name, split=True)
    illocute.convert("out", "back.jsonl", format=name)
    back = map(json.loads, Path("back.jsonl").read_text().splitlines())
    assert columns(back, "start", "end") == [(0, 1), (1, 1.5), (1.5, 3)]


@pytest.mark.parametrize("field", ["label", "speech_act", "speech_act_gold", "Category"])
def test_the_label_of_a_whole_record_is_not_that_of_its_parts(field, run):
    Path("a.csv").write_text(
        f"message,{field},antecedent\nSomebody rang.,statement,\nWho? I wasn't there.,question,1\n"
    )
    result = run("tag", "a.csv", "-m", "en", "--split", "-o", "b.csv")
    assert f"whole_{field}" in result.err
    rows = list(csv.DictReader(Path("b.csv").read_text().splitlines()))
    assert columns(rows, "message", f"whole_{field}", "whole_antecedent") == [
        (PARTS[0], "statement", ""),
        (PARTS[1], "question", "1"),
        (PARTS[2], "question", "1"),
    ]
    assert not any(row.get("antecedent") or row.get("antecedent_gold") for row in rows)
    assert illocute.read("b.csv", "en").texts == PARTS[:1]


def test_a_topic_is_no_label(split):
    parts = split("a.csv", "text,category\nWho? I wasn't there.,phones\n")
    assert columns(parts, "category") == [("phones",)] * 2


def test_plain_lines_do_not_drop_a_true_label(refused):
    Path("a.txt").write_text("question\tWho? I wasn't there.\n")
    error = refused("tag", "a.txt", "--format", "3i4k", "-m", "en", "--split", "-o", "b.txt")
    assert "a.txt" in error and "no room for the label of the whole" in error


def test_a_parse_stays_only_with_a_whole_sentence(split):
    write("a.jsonl", TURNS)
    illocute.convert("a.jsonl", "a.conllu")
    parts = split("a.conllu")
    assert [bool(part["conllu"]) for part in parts] == [True, False, False]
    assert all(part["whole_conllu"] for part in parts)


def test_sentences_over_several_cues_are_joined(split):
    cues = [
        (0, 2, "Hello. I went to"),
        (2, 3, "the shop"),
        (3, 5, "today. And then"),
        (5, 6, "- what?\n- I said"),
        (6, 7, "[MUSIC]"),
        (7, 8, "that we"),
        (20, 21, "must go."),
    ]
    srt = "".join(f"00:00:{a:02},000 --> 00:00:{b:02},000\n{text}\n\n" for a, b, text in cues)
    parts = split("a.srt", srt)
    assert columns(parts, "text", "start", "end", *SOURCE, "source_last_record") == [
        ("Hello.", 0, 0.875, 1, 0, 6, 1),
        ("I went to the shop today.", 0.875, 3.933, 1, 7, 6, 3),
        ("And then", 3.933, 5, 3, 7, 15, 3),
        ("what?", 5, 6, 4, 0, 5, 4),
        ("I said", 5, 6, 5, 0, 6, 5),
        ("[MUSIC]", 6, 7, 6, 0, 7, 6),
        ("that we", 7, 8, 7, 0, 7, 7),
        ("must go.", 20, 21, 8, 0, 8, 8),
    ]
    assert parts[5]["speech_act"] is None


def test_cues_of_two_speakers_are_not_joined(split):
    cues = ["<v Ann>I think that", "<v Ann>we should", "<v Bo>go home."]
    vtt = "".join(f"\n00:0{at}.000 --> 00:0{at + 1}.000\n{cue}\n" for at, cue in enumerate(cues))
    assert columns(split("a.vtt", "WEBVTT\n" + vtt), "speaker", "text", "end") == [
        ("Ann", "I think that we should", 2),
        ("Bo", "go home.", 3),
    ]


def test_the_times_of_words_are_used(split):
    said = [(" Who?", 1, 1.2), (" I", 2.4, 2.5), (" wasn't", 2.5, 2.7), (" there.", 2.7, 3)]
    words = [dict(zip(("word", "start", "end"), word, strict=True)) for word in said]
    parts = split("a.json", json.dumps({"segments": [{**TURNS[1], "words": words}]}))
    assert columns(parts, "start", "end") == [(1, 1.2), (2.4, 3)]


def test_times_keep_their_style_and_other_values_stay(split):
    rows = ["00:01:00,00:01:02", "2024-01-01,2024-01-02", "5,"]
    parts = split("a.csv", "text,Start,End\n" + "".join(f"{TURNS[1]['text']},{x}\n" for x in rows))
    assert columns(parts, "Start", "End") == [
        ("00:01:00", "00:01:00.500"),
        ("00:01:00.500", "00:01:02"),
        *[("2024-01-01", "2024-01-02")] * 2,
        *[("5", "")] * 2,
    ]


def test_running_text_says_which_lines_a_sentence_spans(split):
    parts = split("a.txt", "\n  The train leaves\r\nat eight. Does it?\n\nA heading\n")
    assert columns(parts, "text", *SOURCE, "source_last_record") == [
        ("The train leaves at eight.", 2, 2, 9, 3),
        ("Does it?", 3, 10, 18, 3),
        ("A heading", 5, 0, 9, 5),
    ]


@pytest.mark.parametrize("name", ["a.txt", "a.jsonl"])
def test_a_file_with_no_text_has_no_parts(name, split):
    assert split(name, "\n\n") == []


def test_records_are_counted_across_blocks_and_files(split, monkeypatch):
    write("a.jsonl", TURNS * 40)
    write("b.jsonl", TURNS)
    whole = split("a.jsonl")
    monkeypatch.setattr(streams, "CHUNK_BYTES", 256)
    assert split("a.jsonl") == whole and whole[-1]["source_record"] == 80
    illocute.tag_files("en", ["a.jsonl", "b.jsonl"], "c.jsonl", split=True)
    last = json.loads(Path("c.jsonl").read_text().splitlines()[-1])
    assert (last["source_file"], last["source_record"]) == ("b.jsonl", 2)


def test_parquet_keeps_its_types(en):
    frame = pd.DataFrame(TURNS).assign(
        day=date(2024, 1, 1),
        tags=[["a"], ["b"]],
        label=[0, 1],
        end=[timedelta(0, 1), timedelta(0, 3)],
    )
    frame.to_parquet("a.parquet")
    with pytest.warns(IllocuteWarning, match="whole_label"):
        illocute.tag_files(en, "a.parquet", "b.parquet", split=True)
    table = pq.read_table("b.parquet")
    assert table.schema.field("day").type == pa.date32()
    assert table["label"].to_pylist() == [0, None, None]
    assert table["tags"].to_pylist() == [["a"], ["b"], ["b"]]
    back = pd.read_parquet("b.parquet")
    assert back["text"].tolist() == PARTS and back["end"].tolist() == [1, 1.5, 3]


def test_only_the_part_that_ends_a_recording_is_heard(ko):
    write("a.jsonl", [{"text": "비가 온다. 우산 있어", "audio": "a.wav"}])
    tagger = BlockTagger(ko, splitter=Splitter(False, ReadOptions()))
    (parse,) = tagger.batches("a.jsonl")
    assert [item.audio for item in parse().items] == [None, "a.wav"]


def test_a_model_that_reads_no_text_is_refused(refused):
    write("a.jsonl", TURNS)
    assert "reads no text" in refused("tag", "a.jsonl", "-m", "contour", "--split")


def test_in_python(en):
    parts = illocute.split([TURNS[0]["text"], TURNS[1]], en)
    assert columns(parts, "text", "speaker", "end", "source_record") == [
        (PARTS[0], None, None, 1),
        (PARTS[1], "BOB", 1.5, 2),
        (PARTS[2], "BOB", 3, 2),
    ]
    assert en.tag(parts).labels == ["statement", "question", "statement"]
    assert illocute.split([]) == []


def test_a_fragment_in_a_turn_is_resolved(nsu):
    pytest.importorskip("en_core_web_sm")
    said = {"A": "I saw Kim yesterday. Are you coming?", "B": "No. I am ill."}
    write("a.jsonl", [{"speaker": who, "text": text} for who, text in said.items()])
    illocute.tag_files(nsu, "a.jsonl", "b.jsonl", split=True, resolve=True)
    parts = list(map(json.loads, Path("b.jsonl").read_text().splitlines()))
    assert columns(parts, "text", "resolved")[2] == ("No.", "I am not coming.")


def test_a_split_table_keeps_its_separator_mark_and_line_breaks(run):
    Path("a.csv").write_bytes("\ufefftext;n\r\nHej. Vem?;1\r\n".encode())
    assert run("tag", "a.csv", "-m", "sv", "--split", "-o", "b.csv").status == 0
    header, *rows, end = Path("b.csv").read_bytes().decode().split("\r\n")
    assert header.startswith("\ufefftext;n;") and not end
    assert [row.split(";")[0] for row in rows] == ["Hej.", "Vem?"]
