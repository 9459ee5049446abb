import gzip
import io
import tempfile
import zipfile
from pathlib import Path
from urllib.parse import unquote

import pytest
from fastapi.testclient import TestClient

import illocute
from illocute.audio import recordings
from illocute.formats.catalogue import FORMATS, WRITABLE
from illocute.web.service import application
from tests.support.projects import write_records
from tests.support.voices import hummed

TEXTS = ["Vad kostar bilen?", "Stäng dörren."]


@pytest.fixture(scope="module")
def send(sv, ko):
    client = TestClient(application({"sv": sv, "ko": ko}, 1000, most_uploaded=1 << 20))

    def send(name, content=None, **fields):
        content = Path(name).read_bytes() if content is None else content
        return client.post("/file", files={"file": (name, content)}, data=fields)

    return send


def saved(response):
    assert response.status_code == 200, response.text
    name = unquote(response.headers["content-disposition"].partition("''")[2])
    Path(name).write_bytes(response.content)
    return name


@pytest.mark.parametrize("format", [x for x in WRITABLE if not FORMATS[x].lines])
def test_a_file_comes_back_as_the_command_tags_it(send, sv, format):
    suffix = FORMATS[format].suffixes[0]
    illocute.convert(write_records(TEXTS), f"in{suffix}", output_format=format)
    illocute.tag_files(sv, f"in{suffix}", f"own{suffix}")
    assert saved(send(f"in{suffix}")) == f"in.tagged{suffix}"
    for name in ("own", "in.tagged"):
        illocute.convert(name + suffix, f"{name}.out.jsonl")
    found, own = (Path(f"{name}.out.jsonl").read_text("utf-8") for name in ("in.tagged", "own"))
    assert found.replace("in.tagged", "own") == own and "directive" in found


def test_options_compression_and_names(send):
    table = "rad;ord\n1;Stäng dörren.\n".encode("cp1252")
    response = send(
        "../å b.csv.gz", gzip.compress(table), encoding="cp1252", text_column="ord", to="tsv"
    )
    assert "Stäng dörren.\tdirective" in Path(saved(response)).read_text("utf-8")
    assert Path("å b.tagged.tsv").exists()
    assert unquote(response.headers["illocute-remarks"]) == "Tagged 1 record."


def test_warnings_go_to_the_sender(send):
    old = {"text": TEXTS[0], "speech_act": "directive", "speech_act_score": 0.5}
    assert "speech_act_replaced" in send(write_records([old])).headers["illocute-remarks"]


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".eaf", ".parquet", ".xlsx", ".conllu"])
def test_no_recording_that_a_file_names_is_opened(send, ko, monkeypatch, suffix):
    clip = {"audio": str(Path(hummed("a.wav", "high_rise")).resolve()), "start": 0, "end": 0.9}
    illocute.convert(write_records([{"text": "천천히 가고 있어", **clip}]), name := f"in{suffix}")
    opened, usual = [], recordings._from_file
    monkeypatch.setattr(recordings, "_from_file", lambda *x: opened.append(x) or usual(*x))
    saved(send(name, model="ko"))
    assert not opened
    illocute.tag_files(ko, name, "own.jsonl")
    assert opened


def zipped(content):
    with zipfile.ZipFile(made := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", content)
    return made.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (
            "a.txt.gz",
            gzip.compress(b"a" * (5 << 20)),
            "a.txt.gz: a file can unpack to at most 4 MiB",
        ),
        ("a.docx", zipped(b"a" * (5 << 20)), "a.docx: a file can unpack to at most 4 MiB"),
        ("a.txt", b"a\n" * 100_001, "a.txt: a file can have up to 100,000 records"),
        ("a.pdf", b"%PDF", "a.pdf: cannot tell the format"),
        ("a.jsonl", b'{"text": "a"}\n{', "a.jsonl, line 2: "),
        ("a.xlsx", b"no archive", "a.xlsx: "),
        ("a.wav", b"RIFF", "this is a recording"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_file_but_no_path(send, name, content, cause):
    response = send(name, content)
    assert response.status_code == 400 and response.json()["error"].startswith(cause)
    assert tempfile.gettempdir() not in response.text
