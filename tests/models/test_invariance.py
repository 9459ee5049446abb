"""What must make no difference: batches, threads, order, a format, and how names are typed."""

import json
import unicodedata
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import illocute
from illocute.formats import streams, table
from illocute.models import base
from illocute.models.cascade import Cascade, Gate
from tests.support.paths import STORED
from tests.support.specimens import ELAN, LABELS, WHISPER, column, put, records, tagged

WITH_FILES = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=12)
SAID = ["Is it far?", "Yes.", "No, Tuesday.", "Gå hem!", "밥 먹었어", "can you swim", "a " * 200]
WORDS = st.text("abÅé한😀0\"'<&;,|#=\\", min_size=1, max_size=5).map("x{}x".format)
TURNS = st.lists(
    st.fixed_dictionaries(
        {
            "speaker": st.sampled_from(["A", "Åsa", "Dr Lee"]),
            "text": st.sampled_from(SAID[:-1]) | st.lists(WORDS, min_size=1).map(" ".join),
            "speech_act": st.sampled_from(["none", "Ack", "my label"]),
        }
    ),
    min_size=1,
    max_size=24,
)
FORMATS = ["jsonl", "csv", "tsv", "conllu", "transcript", "xml", "vrt", "elan", "textgrid"]
FORMATS += ["parquet", "xlsx"]


def written(run, turns, name):
    put("in.jsonl", "".join(json.dumps(turn) + "\n" for turn in turns))
    assert run("convert", "in.jsonl", "--to", name, "-o", "talk").status == 0
    return "talk", "--format", name


@pytest.fixture(scope="module", params=["sv", "ko", "sv-sentiment", "cascade", "encoder"])
def alone(request, sv, ko):
    """A model without context."""
    if request.param == "cascade":
        return Cascade(sv, ko, Gate(confidence=0.8))
    return illocute.load(STORED / "encoder-v1" if request.param == "encoder" else request.param)


@settings(max_examples=25)
@given(
    texts=st.lists(st.sampled_from(SAID) | st.text(), max_size=20),
    size=st.integers(1, 9),
    threads=st.integers(1, 3),
    data=st.data(),
)
def test_order_batches_and_threads(alone, texts, size, threads, data):
    order = data.draw(st.permutations(range(len(texts))))
    whole = alone.tag(texts, threads=1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(base, "SLICE", size)
        mixed = alone.tag([texts[row] for row in order], threads=threads)
    rounding = 1e-5 * (alone.kind == "encoder")  # PyTorch adds up in an order that suits the batch
    assert np.allclose(mixed.probabilities, whole.probabilities[order], 0, rounding)
    assert mixed.labels == [whole.labels[row] for row in order]


@pytest.mark.parametrize("name", FORMATS)
@WITH_FILES
@given(turns=TURNS)
def test_a_dialogue_comes_back_from_any_format(run, name, turns):
    back = records(run, *written(run, turns, name))
    for field in turns[0]:
        assert column(back, field) == column(turns, field)


@pytest.mark.parametrize("name", FORMATS[:7])
@WITH_FILES
@given(turns=TURNS, size=st.integers(1, 200), threads=st.integers(1, 3))
def test_blocks_and_threads_in_a_file(run, nsu, name, turns, size, threads):
    source, *reading = written(run, turns, name)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("illocute.models.loader.load", lambda *_: nsu)
        patch.setattr(streams, "CHUNK_BYTES", size + 3)
        patch.setattr(table, "BLOCK_CHARACTERS", size)
        more = ("--to", name, "--threads", threads, "--encoding", "utf-8")
        out = tagged(run, source, "out", *reading, *more, model="en-nsu")
    back = records(run, out, *reading)
    assert column(back, "speech_act") == nsu.tag(turns).labels
    assert column(back, "speech_act_gold") == column(turns, "speech_act")
    assert column(back, "text") == column(turns, "text")


@pytest.mark.parametrize(
    ("field", "name"),
    [
        *(("speaker", x) for x in ["åsa  b", "Åsa\xa0B", "Åsa B.", "Åsa B :", "Åｓａ Ｂ"]),
        ("dialogue", "Åsa Ｂ"),
        *((field, unicodedata.normalize("NFD", "Åsa B")) for field in ("speaker", "dialogue")),
    ],
)
def test_a_name_that_is_typed_in_another_way(nsu, field, name):
    first, second = ({"text": text, field: "Åsa B"} for text in ("It is on Monday.", "Monday?"))
    same = nsu.tag([first, second])[1]
    assert nsu.tag([first, second | {field: name}])[1] == same
    assert nsu.tag([first, second | {field: "Åsa C"}])[1] != same


@pytest.mark.parametrize(
    "line",
    [
        "Ann Lee\xa0: {}",
        "12 Ann Lee: {}",
        "12.\tAnn Lee:\t{}",
        "00:01:02 Ann Lee: {}",
        "0:12 - Ann Lee: {}",
        "(00:12) Ann Lee: {}",
        "[00:01.000 --> 00:02.500] Ann Lee: {}",
        "Ann Lee (00:12): {}",
        "Ann Lee [00:00:12]: {}",
        "**Ann Lee:** {}",
        "- **Ann Lee**: {}",
    ],
)
def test_transcripts_as_people_and_programs_write_them(run, line):
    Path("talk").write_text(
        f"{line.format('At 10:30: *now*')}\n10:45 is late: no\n2: Yes\n", "utf-8"
    )
    assert [tuple(row.values()) for row in records(run, "talk", "--format", "transcript")] == [
        ("Ann Lee", "At 10:30: *now*"),
        ("Ann Lee", "10:45 is late: no"),
        ("2", "Yes"),
    ]


def test_a_tagged_transcript_is_tagged_again_and_evaluated(run, refused):
    Path("talk.txt").write_text("On the bus\nA: Who rang?\nB: Your sister.\nA:\n")
    reading = ("--format", "transcript")
    once = tagged(run, "talk.txt", "once.txt", *reading, model="en-nsu")
    again = tagged(run, once, "again.jsonl", *reading, model="en-nsu")
    rows = records(run, again)
    assert column(rows, "speaker") == ["", "A", "B", "A"]
    assert not any(column(rows, "speech_act_gold"))
    assert column(rows, "speech_act") == ["none", "none", "ShortAns", None]
    assert "no true labels" in refused("evaluate", once, *reading, "-m", "en-nsu")
    checked = ("--label-column", "speech_act")
    assert "1.000" in run("evaluate", once, *reading, *checked, "-m", "en-nsu").out


def test_merged_cells_name_each_of_their_rows(run):
    book = openpyxl.Workbook()
    for row in (["dialogue", "speaker", "text"], [1, "A", "a"], ["", "", "b"], [], ["", "B", "c"]):
        book.active.append(row)
    book.active.append([2, "", "d"])
    for cells in ("A2:A5", "B2:B4"):
        book.active.merge_cells(cells)
    book.save("talk.xlsx")
    for file in ("talk.xlsx", tagged(run, "talk.xlsx", "out.xlsx")):
        found = [tuple(row.values())[:3] for row in records(run, file)]
        assert found == [(1, "A", "a"), (1, "A", "b"), (1, "B", "c"), (2, "", "d")]


def test_json_that_is_not_valid_says_what_to_do(refused):
    assert "write null" in refused("tag", put("in.json", '{"text": "a", "id": NaN}'), "-m", "sv")


def test_stray_text_between_elan_s_elements(run):
    put("talk.eaf", ELAN.replace("<HEADER", "x <HEADER"))
    assert column(records(run, tagged(run, "talk.eaf", "out.eaf")), "speech_act") == LABELS


def test_half_a_character_in_a_whisper_segment(run, refused):
    put("talk.json", WHISPER.replace("tio", "\\ud83d"))
    assert "talk.json: segment 2 has half of a character" in refused("tag", "talk.json", "-m", "sv")
    assert len(records(run, "talk.json", "--set-aside", "bad.jsonl")) == 2
