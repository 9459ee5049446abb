import decimal
import json
import wave
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from illocute.formats.sheets import parquet, parquet_writer
from tests.support.specimens import LABELS, TEXTS, column, put, records, tagged


def test_parquet_keeps_its_types_and_metadata(run, monkeypatch):
    monkeypatch.setattr(parquet, "BATCH_ROWS", 2)
    monkeypatch.setattr(parquet_writer, "GROUP_BYTES", 1)
    columns = {
        "Sentence": pa.array([*TEXTS, None]).dictionary_encode(),
        "when": pa.array([1, 2, 3, None], pa.timestamp("ns")),
        "price": [decimal.Decimal("1.10")] * 4,
        "audio": [{"bytes": b"\xff", "path": "a.wav"}] * 4,
        "speech_act": pa.array([1, 0, 2, 0], pa.int8()),
    }
    pq.write_table(pa.table(columns, metadata={"by": "me"}), "in.parquet")
    old, new = pq.read_table("in.parquet"), pq.read_table(tagged(run, "in.parquet", "out.parquet"))
    assert new.columns[:5] == old.columns and new.schema.metadata == {b"by": b"me"}
    assert new.column_names[4:] == ["speech_act_gold", "speech_act", "speech_act_score"]
    assert new["speech_act"].to_pylist() == [*LABELS, None]
    assert records(run, "out.parquet")[0]["when"] == "1970-01-01 00:00:00.000000001"


def test_parquet_without_rows_or_without_text(run, refused):
    pq.write_table(pa.table({"text": pa.array([], pa.string())}), "in.parquet")
    assert pq.read_table(tagged(run, "in.parquet", "out.parquet")).shape == (0, 3)
    pq.write_table(pa.table({"text": [1]}), "in.parquet")
    assert "must hold strings" in refused("tag", "in.parquet", "-m", "sv")
    assert "cannot be read as Parquet" in refused("tag", put("a.parquet", "text\n"), "-m", "sv")


def test_a_new_parquet_file_has_a_type_for_each_field_however_late(run):
    rows = [{"text": "a", "n": 1, "x": 1}] * 5000 + [{"text": "b", "n": 2.5, "x": [1], "y": True}]
    put("in.jsonl", "\n".join(map(json.dumps, rows)))
    table = pq.read_table(tagged(run, "in.jsonl", "out.parquet")).select(["n", "x", "y"])
    assert table.to_pylist()[-2:] == [
        {"n": 1, "x": "1", "y": None},
        {"n": 2.5, "x": "[1]", "y": True},
    ]


def test_pandas_opens_a_tagged_file(run):
    frame = pd.DataFrame({"text": TEXTS, "speech_act": pd.array([1, 0, None], "Int64")})
    frame.set_axis(list("abc")).to_parquet("in.parquet")
    tagged(run, tagged(run, "in.parquet", "once.parquet"), "out.parquet")
    new = pd.read_parquet("out.parquet")
    assert new["speech_act"].to_dict() == dict(zip("abc", LABELS, strict=True))
    assert new["speech_act_gold"].dtype == "Int64"


@pytest.mark.parametrize(("name", "kept"), [("label", "label"), ("speech_act", "speech_act_gold")])
def test_class_labels_are_read_by_name(run, name, kept):
    features = {name: {"names": ["assertion", "question"], "_type": "ClassLabel"}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    pq.write_table(pa.table({"text": TEXTS, name: [1, 0, -1]}, metadata=metadata), "in.parquet")
    rows = records(run, tagged(run, "in.parquet", "out.parquet"))
    assert column(rows, kept) == ["question", "assertion", None]
    assert pq.read_table("out.parquet")[kept].to_pylist() == [1, 0, -1]


@pytest.mark.parametrize(("unit", "ticks"), [("ms", 1500), ("ns", 1_500_000_000)])
def test_a_duration_is_read_as_seconds(run, unit, ticks):
    end = pa.array([ticks], pa.duration(unit))
    pq.write_table(pa.table({"text": ["Hej"], "end": end}), "in.parquet")
    assert records(run, "in.parquet") == [{"text": "Hej", "end": 1.5}]


def test_a_recording_in_the_file_is_heard_as_one_beside_it_is(run):
    phase = 2 * np.pi * np.cumsum(np.linspace(120, 260, 16_000)) / 16_000
    sound = sum(np.sin(n * phase) / n for n in range(1, 8))
    with wave.open("a.wav", "wb") as file:
        file.setparams((1, 2, 16_000, 0, "NONE", ""))
        file.writeframes((sound * 9000).astype("<i2").tobytes())
    audio = [{"bytes": Path("a.wav").read_bytes(), "path": "b.wav"}, {"path": "a.wav"}]
    pq.write_table(pa.table({"audio": audio}), "in.parquet")
    table = pq.read_table(tagged(run, "in.parquet", "out.parquet", model="contour"))
    inside, beside = table.select(["speech_act", "speech_act_score"]).to_pylist()
    assert inside == beside and inside["speech_act"]
