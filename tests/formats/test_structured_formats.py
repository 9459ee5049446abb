"""What holds for all the structured formats."""

import bz2
import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from illocute.formats import documents, registry, streams
from illocute.formats.base import ReadOptions
from tests.support.specimens import (
    AMENDED,
    LABELS,
    SPANS,
    SPEAKERS,
    SPECIMENS,
    TEXTS,
    TIMED,
    WRITTEN,
    column,
    put,
    records,
    tagged,
)
from tests.support.voices import RATE, hum, write

BUILT = [".xml", ".vrt", ".cha", ".eaf", ".TextGrid", ".parquet", ".xlsx"]
SLOW = {"suppress_health_check": [HealthCheck.function_scoped_fixture]}


@pytest.mark.parametrize("name", SPECIMENS)
def test_texts_and_speakers_reach_the_model(name):
    options = ReadOptions()
    said = [u for parse in registry.read(put(name), options) for u in parse().utterances(options)]
    assert [(u.text, u.speaker) for u in said] == list(zip(TEXTS, SPEAKERS, strict=True))


@pytest.mark.parametrize("name", AMENDED)
def test_labels_are_written_back_and_never_become_gold(run, name):
    before, suffix = records(run, put(f"a/{name}")), Path(name).suffix
    once = tagged(run, f"a/{name}", f"a/once{suffix}", "--explain")
    after = records(run, once)
    assert column(after, "speech_act") == LABELS
    assert all(column(after, "speech_act_explanation"))
    for old, new in zip(before, after, strict=True):
        assert old.items() - new.items() <= {("dialogue", "talk")}
    twice = tagged(run, once, f"a/twice{suffix}", model="ko")
    rows = records(run, tagged(run, twice, f"a/thrice{suffix}", model="ko"))
    kept = [row.get("speech_act_replaced") or row["speech_act"] for row in rows]
    assert kept == LABELS != column(rows, "speech_act")
    assert not any(column(rows, "speech_act_gold"))
    assert not any(column(rows, "speech_act_explanation"))
    assert run("evaluate", twice, "-m", "sv").status == 1


@pytest.mark.parametrize("suffix", [*BUILT, ".csv", ".conllu"])
@pytest.mark.parametrize("name", SPECIMENS)
def test_any_format_is_tagged_into_any_other(run, name, suffix):
    rows = records(run, tagged(run, put(name), f"out{suffix}"))
    assert (column(rows, "text"), column(rows, "speech_act")) == (TEXTS, LABELS)
    assert column(rows, "speaker") == SPEAKERS
    if name in TIMED:
        assert [(float(row["start"]), float(row["end"])) for row in rows] == SPANS


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", WRITTEN)
def test_encodings_and_crlf_make_no_difference(run, name, encoding):
    clean = records(run, put(name))
    put(name, WRITTEN[name].replace("\n", "\r\n"), encoding)
    assert records(run, name) == clean
    if name in AMENDED:
        assert column(records(run, tagged(run, name, f"out.{name}")), "text") == TEXTS


@pytest.mark.parametrize("name", SPECIMENS)
def test_archives_pipes_and_small_pieces(run, name, monkeypatch):
    clean = records(run, put(name))
    Path(f"{name}.bz2").write_bytes(bz2.compress(SPECIMENS[name]))
    assert records(run, f"{name}.bz2") == clean
    kind = registry.input_format(name, ReadOptions())
    piped = run("convert", "--format", kind, "--to", "text", stdin=SPECIMENS[name])
    assert piped.out.splitlines() == TEXTS
    monkeypatch.setattr(streams, "CHUNK_BYTES", 7)
    assert records(run, name, "--encoding", "utf-8") == clean


@pytest.mark.parametrize("name", [*TIMED, "talk.jsonl"])
def test_each_span_of_the_linked_recording_is_heard(run, name):
    tunes, sound = ["high_rise", "fall", "level"], [0.0] * (5 * RATE)
    for tune, (start, end) in zip(tunes, SPANS, strict=True):
        sound[int(start * RATE) : int(end * RATE)] = hum(tune)
    if name == "talk.jsonl":  # by way of a new ELAN file in a third folder
        put("in/talk.json")
        Path("eaf").mkdir()
    source = put(f"in/{name}") if name in TIMED else "eaf/new.eaf"
    write("in/talk.wav", sound)
    if name not in TIMED:
        assert run("convert", "in/talk.json", "-o", source).status == 0
    heard = tagged(run, source, "heard.jsonl", "--strict-audio", model="contour")
    assert column(records(run, heard), "speech_act") == tunes
    moved = tagged(run, source, "moved.xlsx")
    again = tagged(run, moved, "again.jsonl", "--strict-audio", model="contour")
    assert column(records(run, again), "speech_act") == tunes


@pytest.mark.parametrize("suffix", sorted(set(BUILT) - {".cha"}))
@settings(max_examples=25, **SLOW)
@given(
    texts=st.lists(st.text('ab "<&=_x0\x01\x00\n\t@!한', max_size=12), min_size=1, max_size=4),
    speaker=st.sampled_from(["A", "notes", "a@b", "text", 'x"\x02y', "=1"]),
)
def test_awkward_texts_survive(run, suffix, texts, speaker):
    def plain(text):
        return "".join(c for c in str(text) if c > " ")

    rows = [{"id": f"r{n}", "text": t, "speaker": speaker, "a b": t} for n, t in enumerate(texts)]
    put("in.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    assert run("convert", "in.jsonl", "-o", f"out{suffix}").status == 0
    back = records(run, f"out{suffix}")
    for name in ("id", "text", "speaker"):
        assert list(map(plain, column(back, name))) == list(map(plain, column(rows, name)))


JUNK = [*map(str.encode, '\n\t "<>/&:*%0-\x15\x01'), b"", b"\xe5", b"-->", b"9" * 30]


@pytest.mark.parametrize("name", SPECIMENS)
@settings(max_examples=40, **SLOW)
@given(
    edits=st.lists(
        st.tuples(st.floats(0, 1), st.integers(0, 9), st.sampled_from(JUNK)), max_size=3
    ),
    suffix=st.sampled_from(["", *BUILT]),
    aside=st.sampled_from([[], ["--set-aside", "bad.jsonl"]]),
)
def test_a_result_or_a_message_that_names_the_file(run, name, edits, suffix, aside):
    content = SPECIMENS[name]
    for share, cut, junk in edits:
        at = int(share * len(content))
        content = content[:at] + junk + content[at + cut :]
    Path(name).write_bytes(content)
    result = run("tag", name, "-m", "sv", "-o", f"out{suffix or Path(name).suffix}", *aside)
    errors = [line for line in result.err.splitlines() if "so it is read as" not in line]
    assert result.status == 0 or len(errors) == 1
    assert result.status == 0 or name in result.err or "not written" in result.err


@pytest.mark.parametrize("name", ["talk.cha", "talk.eaf", "talk.TextGrid", "talk.srt", "talk.xlsx"])
def test_a_file_past_the_limit_is_refused(refused, name, monkeypatch):
    monkeypatch.setattr(documents, "MAX_DOCUMENT_BYTES", 100)
    assert "limit for a file that is read whole" in refused("tag", put(name), "-m", "sv")


def test_a_missing_extra_is_named_and_plain_formats_need_none():
    code = f"""
import sys
sys.modules.update(dict.fromkeys(["lxml", "pyarrow", "praatio", "pylangacq", "pysubs2"]))
from illocute.cli import main
assert main(["convert", {put("talk.json")!r}, "-o", "a.csv"]) == 0
assert main(["convert", "a.csv", "-o", "a.eaf"]) == 1
"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.returncode == 0 and 'pip install ".[formats]"' in result.stderr
