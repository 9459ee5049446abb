"""A full disk, Ctrl-C and a closed pipe: one line or none, and nothing lost or left behind."""

import os
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

import illocute
from illocute.formats import documents
from illocute.pipeline import record_output
from tests.support.paths import STORED
from tests.support.talks import records, write

resource = pytest.importorskip("resource")
COMMAND = [sys.executable, "-m", "illocute"]
SUFFIXES = ["jsonl", "csv.gz", "conllu", "xml", "cha", "eaf", "TextGrid", "xlsx", "parquet"]


@contextmanager
def full_disk():
    """No file can grow past a few bytes."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (300, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def files():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.fixture(autouse=True)
def _talk(_in_empty_folder, monkeypatch):
    write("in.jsonl", records(20))
    Path("scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(Path("scratch").absolute()))


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_full_disk_keeps_the_old_output(run, refused, suffix):
    command = ("tag", "in.jsonl", "-m", "sv", "-o", f"out.{suffix}")
    assert run(*command).status == 0
    before = files()
    with full_disk():
        message = refused(*command)
    assert ("TMPDIR" if suffix == "xlsx" else f"out.{suffix}: cannot write") in message
    assert files() == before


@pytest.mark.parametrize("command", [("convert",), ("tag", "-m", "sv")])
def test_a_full_temporary_folder_is_not_blamed_on_the_output(run, refused, monkeypatch, command):
    monkeypatch.setattr(documents, "CHUNK_BYTES", 1)
    assert run(*command, "in.jsonl", "-o", "out.xml").status == 0
    with full_disk():
        assert "scratch: cannot write temporary" in refused(*command, "in.jsonl", "-o", "out.xml")


@pytest.mark.parametrize("kind", ["student", "cascade", "encoder"])
def test_a_model_is_saved_whole_or_not_at_all(kind):
    model, before = illocute.load(STORED / f"{kind}-v1"), files()
    with pytest.raises(OSError) as caught, full_disk():
        model.save("copy")
    assert caught.value.filename == "copy" and files() == before


def test_an_interrupted_split_writes_none_of_its_parts(run, monkeypatch):
    calls, before = [], files()

    def interrupted(self, store, rows):
        calls.append(rows)
        if len(calls) > 1:
            raise KeyboardInterrupt
        yield b"first part", len(rows)

    monkeypatch.setattr(record_output.RecordOutput, "pieces", interrupted)
    result = run("corpus", "split", "in.jsonl", "-o", "a.jsonl", "b.jsonl", "--shares", 1, 1)
    assert result.status == 130 and result.err.endswith("illocute: interrupted\n")
    assert files() == before


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_while_tagging_keeps_the_old_output(stop):
    os.mkfifo("pipe")
    Path("out.jsonl").write_text("old")
    before = files()
    with (
        subprocess.Popen(
            [*COMMAND, "tag", "pipe", "-m", "en-nsu", "-o", "out.jsonl"],
            stderr=subprocess.PIPE,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process,
        Path("pipe").open("wb") as pipe,
    ):
        pipe.write(b"Is it far?\n" * 20_000)  # more than a pipe holds, so it has begun
        pipe.flush()
        process.send_signal(stop)
        message = process.stderr.read()
    assert process.returncode == 130 and message.endswith(b"illocute: interrupted\n")
    assert b"Traceback" not in message and files() == before


@pytest.mark.parametrize(
    "command", [("convert", "in.jsonl", "--to", "xml"), ("models",), ("stats", "in.jsonl")]
)
def test_a_closed_pipe_is_no_error(command):
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run([*COMMAND, *command], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert result.returncode == 141 and b"Error" not in result.stderr
