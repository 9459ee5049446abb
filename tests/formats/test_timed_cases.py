"""Timed files as other programs really write them, and any text through the formats we build."""

import json
import re
from pathlib import Path

import pympi
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from lxml import etree

import illocute
from tests.formats.test_transcripts import cues, said
from tests.support.specimens import column, put, records, tagged

FILES = Path(__file__).parent / "transcripts"
WITH_FILES = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)


def jsonl(*rows):
    return put("in.jsonl", "".join(json.dumps(row) + "\n" for row in rows))


@pytest.mark.parametrize(
    ("name", "texts"),
    [
        ("printed_bullets.cha", ["Did you lock the door?", "Yes.", "It is raining again.", "Mm."]),
        ("interposed.cha", ["he said and left.", "okay.", "we need to go now."]),
        ("flex.eaf", ["Vad kostar bilen?"]),
        ("rolling.srt", ["what do you want", "for dinner tonight", "I can cook"]),
        ("tone.TextGrid", ["Vad kostar bilen?", "Den kostar mycket."]),
        ("cpp_full_ko.json", ["뭐 해?", "집에 가."]),
    ],
)
def test_the_utterances(run, name, texts):
    rows = records(run, FILES / name)
    assert column(rows, "text") == texts
    assert name == "interposed.cha" or all(row["start"] < row["end"] for row in rows)


def test_zoom_s_names_are_speakers(run):
    rows = records(run, FILES / "zoom.vtt")
    assert said(rows)[:2] == [("Ann Smith", "Shall we meet at ten?"), ("Bo Lee", "Yeah.")]


def test_marks_that_are_no_styling(run):
    assert said(records(run, FILES / "marks.srt")) == [
        ("민수", "지금 몇 시예요"),
        (None, "if a < b and c > d then stop"),
        (None, "OK: let us go"),
        (None, "The answer is 42"),
        (None, "{laughs} see C:\\new"),
    ]


def test_turns_within_a_cue(run):
    content = cues(
        '<font color="red">ANN: R&D &amp; x&copy=1</font>\nBO: a\\Nb',
        "<v Smith, Ann>Bo: hi</v>",
        "Trouble: none",
        *["No."] * 9,
    )
    rows = said(records(run, put("a.srt", content)))
    assert rows[:3] == [("ANN", "R&D & x&copy=1"), ("BO", "a b"), ("Smith, Ann", "Bo: hi")]
    assert rows[3:] == [(None, "Trouble: none"), *[(None, "No.")] * 9]


def test_only_speech_gets_a_label(run):
    result = run("tag", FILES / "nonspeech.srt", "-m", "en")
    rows = list(map(json.loads, result.out.splitlines()))
    assert column(rows, "speech_act") == [None] * 5 + ["question"]
    assert rows[1]["text"] == "[BLANK_AUDIO]" and "lines 2, 6, 10, 14, 18" in result.err


def test_rolling_captions_keep_what_was_said_twice(run):
    times = ["1.000", "2.000", "2.010", "3.000", "3.010", "4.000"]
    texts = [" \nno", "no\n ", "no\nno<00:00:02.500><c></c>", "no\n ", " \nno"]
    timed = (f"00:0{a} --> 00:0{b}\n{t}\n\n" for a, b, t in zip(times, times[1:], texts))  # noqa: B905
    assert column(records(run, put("a.vtt", "WEBVTT\n\n" + "".join(timed))), "text") == ["no"] * 3


@pytest.mark.parametrize("suffix", ["jsonl", "eaf", "TextGrid", "cha"])
def test_a_start_without_an_end_stays(run, suffix):
    assert run("convert", FILES / "no-end.json", "-o", f"a.{suffix}").status == 0
    assert column(records(run, f"a.{suffix}"), "start") == [0, 2]


@pytest.mark.parametrize("suffix", ["eaf", "TextGrid", "cha"])
def test_a_backward_span_is_named_and_kept(run, suffix):
    result = run("convert", FILES / "backwards.srt", "-o", f"a.{suffix}")
    assert "backwards.srt: the end comes before the start in line 6" in result.err
    assert [(r["start"], r["end"]) for r in records(run, f"a.{suffix}")] == [(1, 9), (9, 4), (4, 6)]


def test_the_menu_follows_the_model(run):
    out = tagged(run, FILES / "tagged_en.eaf", "a.eaf", model="en-fine")
    eaf = pympi.Elan.Eaf(out)
    kind = eaf.linguistic_types[eaf.tiers["speech_act@A"][2]["LINGUISTIC_TYPE_REF"]]
    assert list(eaf.controlled_vocabularies) == [kind["CONTROLLED_VOCABULARY_REF"]]
    assert etree.parse(out).xpath("//CVE_VALUE/text()") == list(illocute.load("en-fine").labels)


@pytest.mark.parametrize("constraint", ["Symbolic_Association", "Included_In"])
def test_empty_parents_and_gestures(run, constraint):
    eaf = pympi.Elan.Eaf()
    eaf.add_controlled_vocabulary("shapes")
    eaf.add_linguistic_type("below", constraint, constraint == "Included_In")
    eaf.add_linguistic_type("coded")
    eaf.linguistic_types["coded"]["CONTROLLED_VOCABULARY_REF"] = "shapes"
    tops = {"turns": "", "pauses": "", "A_GestureRH": "points at the door", "Form": "beat"}
    for name, value in tops.items():
        eaf.add_tier(name, "coded" if name == "Form" else "default-lt")
        eaf.add_annotation(name, 0, 900, value)
    for name, value in (("translation", "Is it far?"), ("Ann", "Är det långt?")):
        eaf.add_tier(name, "below", "turns")
        if constraint == "Included_In":
            eaf.add_annotation(name, 0, 900, value)
        else:
            eaf.add_ref_annotation(name, "turns", 400, value)
    eaf.to_file("a.eaf")
    result = run("tag", "a.eaf", "-m", "sv", "-o", "b.eaf")
    assert "passed over the tiers 'A_GestureRH', 'Form', 'translation'" in result.err
    rows = records(run, "b.eaf")
    assert said(rows) == [("Ann", "Är det långt?")] and rows[0]["speech_act"] == "question"


def test_a_tier_of_tones_is_passed_over_and_named(run):
    content = (FILES / "tone.TextGrid").read_text("utf-8").replace("Vad kostar bilen?", "H* L-L%")
    result = run("convert", put("a.TextGrid", content), "--to", "text")
    assert result.out == "Den kostar mycket.\n" and "passed over the tier 'Tone'" in result.err


@pytest.mark.parametrize(
    ("main", "text"),
    [
        ("&{n=noise <a &*B:mm> [/] b &}n=noise &=coughs +//?", "a b?"),
        ('[- spa] ⌈2 dog$n@s:eng ⌉2 0is (1.5) ˈhere [+ imit] +"/.', "dog here."),
        ("⁇so⁇ ∙ ↫b-b↫boy da~me \x02\x01now\x02\x02 +≋", "so boy dame now"),
        ('yes . •%snd:"f"_10_20•', "yes."),
        ("yes . 10_20", "yes."),
    ],
)
def test_more_of_chat_s_codes(run, main, text):
    assert records(run, put("a.cha", f"*CHI:\t{main}"))[0]["text"] == text


@pytest.mark.parametrize(
    ("text", "main"),
    [
        ("क्या आप हिन्दी बोलते हैं?", "क्या आप हिन्दी बोलते हैं ?"),
        ("ไม่ใช่ครับ", "ไม่ใช่ครับ ."),
        ("I paid 3.5, not 20.", "I paid www [= 3.5] not www [= 20] ."),
        ("I don’t know.", "I don't know ."),
    ],
)
def test_a_new_main_tier(run, text, main):
    assert (
        run("convert", jsonl({"speaker": "Dr. Åsa Lee", "text": text}), "-o", "a.cha").status == 0
    )
    content = Path("a.cha").read_text("utf-8")
    assert f"*SP1:\t{main}\n" in content
    assert said(records(run, "a.cha")) == [("Dr. Åsa Lee", text)]
    assert records(run, put("a.cha", content.replace(main, "mended .")))[0]["text"] == "mended."


def test_chat_declares_media_for_its_bullets_and_names_what_it_drops(run):
    row = {"text": "Hi.", "start": 1, "end": 2, "label": "greeting", "mood": "glad"}
    assert "no place for these fields: 'mood'" in run("convert", jsonl(row), "-o", "a.cha").err
    assert "@Media:\ta, audio, missing\n" in Path("a.cha").read_text("utf-8")
    [back] = records(run, "a.cha")
    assert (back["start"], back["speech_act"], back.get("audio")) == (1, "greeting", None)


SCRIPTS = st.sampled_from("aZ 3.,?!'’[]<>&*%@:+_-\t\n\r\0\x15•हिन्दीไม่한中عَ😀\u200d\xa0\u2028\ufeff")
TEXTS = st.text(SCRIPTS | st.characters(exclude_categories=["Cs"]), max_size=14)


@pytest.mark.parametrize("suffix", ["cha", "eaf", "TextGrid"])
@WITH_FILES
@given(texts=st.lists(TEXTS, min_size=1, max_size=6))
def test_any_text_comes_back_or_its_line_is_named(run, suffix, texts):
    rows = [{"speaker": "Åsa B", "text": text, "speech_act": "a"} for text in texts]
    result = run("convert", jsonl(*rows), "-o", f"out.{suffix}")
    named = re.search(r"cannot hold the spacing .* in lines? (.*)", result.err)
    back = said(records(run, f"out.{suffix}"))
    pairs = enumerate(zip(back, said(rows), strict=True), 1)
    assert [str(n) for n, (a, b) in pairs if a != b] == (named[1].split(", ") if named else [])
    for (_, a), b in zip(back, texts, strict=True):
        assert [c for c in a if c.isprintable() > c.isspace()] == [
            c for c in b if c.isprintable() > c.isspace()
        ]
