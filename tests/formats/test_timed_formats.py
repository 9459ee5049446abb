import json
import re
import shutil
import subprocess
from pathlib import Path

import pylangacq
import pympi
import pytest
from lxml import etree
from praatio import textgrid

from illocute.formats.timed.textgrid import _parsed
from tests.support.specimens import (
    CHAT,
    ELAN,
    LABELS,
    SPANS,
    TEXTGRID,
    TEXTS,
    column,
    put,
    records,
    tagged,
)

TALK = "A: Did you see Ann?\nB: Who?\nA: Ann, from the shop.\nB: Yes.\n"


def lines(name, *rows):
    return put(name, "".join(json.dumps(row) + "\n" for row in rows))


def test_an_untimed_transcript_opens_in_elan_with_a_tier_for_each_speaker(run):
    more = ("--format", "transcript")
    eaf = pympi.Elan.Eaf(tagged(run, put("talk.txt", TALK), "talk.eaf", *more, model="en-nsu"))
    plain = records(run, tagged(run, "talk.txt", "talk.jsonl", *more, model="en-nsu"))
    turns = sorted(a for who in "AB" for a in eaf.get_annotation_data_for_tier(f"speech_act@{who}"))
    assert [turn[2:] for turn in turns] == [(row["speech_act"], row["text"]) for row in plain]
    assert [turn[0] for turn in turns[1:]] == [turn[1] for turn in turns[:-1]]
    assert len(next(iter(eaf.controlled_vocabularies.values()))[1]) == 16
    backs = column(records(run, "talk.eaf"), "antecedent")
    assert any(backs) and backs == column(plain, "antecedent")


def test_elan_keeps_all_that_it_had(run):
    old, new = etree.parse(put("talk.eaf")), etree.parse(tagged(run, "talk.eaf", "out.eaf"))
    kinds = [element.tag for element in new.getroot()]
    assert sorted(kinds, key=kinds.index) == kinds and kinds[-1] == "CONTROLLED_VOCABULARY"
    ids = new.xpath("//@ANNOTATION_ID")
    assert len(set(ids)) == len(ids) == 11 and new.findtext("HEADER/PROPERTY") == "15"
    before, after = (
        {etree.tostring(e, with_tail=False) for e in t.getroot()[1:]} for t in (old, new)
    )
    assert before < after
    assert records(run, "out.eaf")[0]["english"] == "What does the car cost?"


def test_elan_s_reference_tiers_can_hold_the_text(run, refused):
    rows = records(
        run, tagged(run, put("talk.eaf"), "out.eaf", "--tier", "*-english"), "--tier", "A-english"
    )
    assert [(r["speaker"], r["start"], r["speech_act"]) for r in rows] == [("Ann", 0.5, "question")]
    assert "there are 'A', 'A-english'" in refused("tag", "talk.eaf", "-m", "sv", "--tier", "C")
    put("toolbox.eaf", ELAN.replace('"A"', '"ref@A"').replace("A-english", "tx@A"))
    assert column(records(run, "toolbox.eaf"), "text") == ["What does the car cost?", TEXTS[1]]


def test_elan_s_links_and_unaligned_times(run):
    link = 'RELATIVE_MEDIA_URL="./my%20sounds/b.wav" TIME_ORIGIN="250" MIME'
    put("talk.eaf", ELAN.replace("MIME", link).replace(' TIME_VALUE="2500"', ""))
    put("my sounds/b.wav", "")
    rows = records(run, "talk.eaf")
    assert column(rows, "audio") == ["my sounds/b.wav", None, "my sounds/b.wav"]
    assert (column(rows, "start"), column(rows, "text")) == ([0.75, None, 3.25], TEXTS)
    put("far.eaf", ELAN.replace("file:///C:/gone", "rtsp://localhost"))
    assert records(run, "far.eaf")[0]["audio"] == "talk.wav"


@pytest.mark.parametrize("suffix", [".eaf", ".TextGrid"])
def test_overlaps_and_gaps_in_time_keep_each_antecedent(run, suffix):
    lines(
        "in.jsonl",
        {"speaker": "A", "text": "one", "start": 0, "end": 5},
        {"speaker": "A", "text": "three", "start": 3, "end": 3},
        {"speaker": "B", "text": "two", "start": "1,5", "end": "0:02"},
        {"speaker": "B", "text": "untimed"},
        {"speaker": "B", "text": "four", "start": 6, "end": 7, "antecedent": 3},
    )
    assert run("convert", "in.jsonl", "-o", f"out{suffix}").status == 0
    rows = records(run, f"out{suffix}")
    assert [row["speaker"] + row["text"] for row in rows] == [
        "Aone",
        "Btwo",
        "Buntimed",
        "Athree",
        "Bfour",
    ]
    assert rows[-1]["antecedent"] == 1


@pytest.mark.parametrize("suffix", [".eaf", ".TextGrid"])
def test_the_times_of_several_recordings_stay_fields(run, suffix):
    rows = [{"text": t, "audio": f"{n}.wav", "start": 1, "end": 2} for n, t in enumerate(TEXTS)]
    assert run("convert", lines("in.jsonl", *rows), "-o", f"out{suffix}").status == 0
    assert all(
        a.items() <= b.items() for a, b in zip(rows, records(run, f"out{suffix}"), strict=True)
    )


def test_a_textgrid_keeps_its_other_tiers_to_the_letter(run):
    def tiers(content):
        return [(t["name"], t["entries"]) for t in _parsed("", content)["tiers"]]

    content = TEXTGRID.replace("bilen", '""bilen""')
    out = tagged(run, put("talk.TextGrid", content, "utf-16"), "out.TextGrid")
    assert tiers(out.read_text("utf-8"))[:4] == tiers(content)
    assert tiers(content)[2][1][0] == (0, 5e-05, ' "item [1]":\nxmin = 3')
    put("talk.TextGrid", content.replace("item [", ""))  # which praatio cannot read
    grid = textgrid.openTextgrid(tagged(run, "talk.TextGrid", out), includeEmptyIntervals=False)
    assert grid.getTier("Ann").entries[0].label == 'Vad kostar "bilen"?'
    assert list(map(tuple, grid.getTier("speech_act@Bo").entries)) == [(*SPANS[1], LABELS[1])]


@pytest.mark.skipif(not shutil.which("praat"), reason="Praat is missing")
@pytest.mark.parametrize("source", ["talk.TextGrid", "talk.cha"])
def test_praat_reads_ours_and_we_read_praat_s(run, source):
    ours = records(run, tagged(run, put(source), "ours.TextGrid"))
    put("copy.praat", 'Read from file: "ours.TextGrid"\nSave as text file: "ours.TextGrid"\n')
    subprocess.run(["praat", "--no-pref-files", "--run", "copy.praat"], check=True)
    assert records(run, "ours.TextGrid") == ours


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.TextGrid", TEXTGRID[:150], "line 24: expected a text in quotes, but the file ends"),
        ("a.TextGrid", TEXTGRID.replace('"Bo"', '"Ann"'), "two tiers are named 'Ann'"),
        ("a.TextGrid", "hej", "not a TextGrid"),
        ("a.eaf", ELAN.replace('REF2="ts4"', 'REF2="x"'), "annotation 'a2' refers to 'x'"),
        ("a.eaf", ELAN.replace('PARENT_REF="A"', 'PARENT_REF="Z"'), "depends on 'Z'"),
        ("a.cha", CHAT.replace("@Comment:", "paus"), "line 13: a line must start with @"),
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\nA\n\n2\n00:00:0x --> 3\nB", "line 6"),
        ("a.vtt", "Hej på dig", "no line with a cue's times"),
        ("a.json", '{\n"segments": [\n{"text": "a"', "line 4: not JSON"),
    ],
)
def test_a_fault_has_its_place(refused, name, content, message):
    assert message in refused("tag", put(name, content), "-m", "sv")


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_chat_gains_two_tiers_and_nothing_else(run, end):
    content = CHAT.replace("\n", end)
    out = tagged(run, put("in/talk.cha", content), "talk.cha")
    added = rf"%xspa:\t\w+{end}%xscore:\t[\d.]+{end}"
    assert re.sub(added, "", out.read_bytes().decode()) == content
    spoken = pylangacq.CHAT.from_files([out], mor_tier=None).utterances()
    assert [u.tiers["%xspa"] for u in spoken if u.tiers] == LABELS
    first, second, third = records(run, out)
    assert (first["%spa"], second["age"], third["%com"]) == ("$i:qn", "4;02", "pekar på bilen")


@pytest.mark.parametrize(
    ("main", "text"),
    [
        ("<I want> [/] I want &-um ice+cream +...", "I want I want um ice cream..."),
        ("+< what ↑is ⌈it⌉ +..?", "what is it?"),
        ("0 [=! cries] .", ""),
        ("nice „ isn't it ?", "nice, isn't it?"),
    ],
)
def test_chat_s_codes_are_not_words(run, main, text):
    assert records(run, put("a.cha", f"*CHI:\t{main}"))[0]["text"] == text


def test_a_cue_with_two_speakers_is_two_records(run):
    cue = "1\n00:00:01,000 --> 00:00:02,000\n- Hur många\ndå?\n- 42\n\n"
    cue += "2\n00:00:03,000 --> 00:00:04,000\n \n"
    assert column(records(run, put("a.srt", cue)), "text") == ["Hur många då?", "42", ""]


def test_rolling_captions_say_each_line_once(run):
    cues = [" \nhej<00:00:01.200><c> du</c>", "hej du\n ", "hej du\nvad<00:00:03.200><c> nu</c>"]
    timed = (f"00:00:0{n}.000 --> 00:00:0{n + 1}.000\n{cue}\n\n" for n, cue in enumerate(cues, 1))
    rows = records(run, put("a.vtt", "WEBVTT\n\n" + "".join(timed)))
    assert column(rows, "text") == ["hej du", "vad nu"]


@pytest.mark.parametrize(
    "document",
    [
        {"segments": [{"start": 1, "end": 2.5, "text": " Hej", "avg_logprob": float("nan")}]},
        {"transcription": [{"offsets": {"from": 1000, "to": 2500}, "text": " Hej"}]},
        {"text": " Hej", "chunks": [{"timestamp": [1.0, 2.5], "text": " Hej"}]},
    ],
)
@pytest.mark.parametrize("indent", [None, 2])
def test_whisper_s_kinds_of_json(run, document, indent):
    [row] = records(run, put("a.json", json.dumps(document, indent=indent)))
    assert (row["text"], row["start"], row["end"]) == ("Hej", 1, 2.5)


def test_json_lines_are_still_json_lines(run):
    row = {"text": "Hej", "segments": [{"start": 1, "end": 2, "text": "H"}]}
    assert records(run, lines("a.json", row, row)) == [row, row]
    assert records(run, lines("a.json", row), "--format", "jsonl") == [row]
    assert records(run, lines("a.json", row | {"id": 1})) == [row | {"id": 1}]
    assert Path(tagged(run, put("talk.json"), "out.json")).read_text("utf-8").count("\n") == 3
