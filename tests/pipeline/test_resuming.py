import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from illocute.formats import compression, streams, table
from illocute.models.base import Model
from illocute.models.loader import locate
from illocute.pipeline import resuming
from tests.support.voices import hummed

LINES = [f"{said} {n}{end}" for n in range(200) for said, end in (("Is it", "?"), ("Yeah", "."))]
SOURCES = {
    "in.txt": "".join(f"{line}\n" for line in LINES),
    "in.csv": "id;text\r\n" + "".join(f"{n};{line}\r\n" for n, line in enumerate(LINES)),
    "in.conllu": "".join(f"# text = {line}\n1\tx" + "\t_" * 8 + "\n\n" for line in LINES),
    "in.vrt": "<text>\n" + "".join(f"<sentence>\n{x}\n</sentence>\n" for x in LINES) + "</text>\n",
}


class Watch:
    """Counts the texts that get tagged, and interrupts once when `limit` have been."""

    texts, limit = 0, None


@pytest.fixture(autouse=True)
def watch(monkeypatch):
    monkeypatch.setattr(streams, "CHUNK_BYTES", 256)
    monkeypatch.setattr(table, "BLOCK_CHARACTERS", 700)
    monkeypatch.setattr(compression, "MEMBER_BYTES", dict.fromkeys(compression.MEMBER_BYTES, 3000))
    monkeypatch.setattr(resuming, "NOTE_SECONDS", 0)
    for name, content in SOURCES.items():
        Path(name).write_bytes(content.encode())
    watch, tag_rows = Watch(), Model.tag_rows

    def counting(self, items, rows, *more):
        if watch.limit is not None and watch.texts >= watch.limit:
            raise KeyboardInterrupt
        watch.texts += len(rows)
        return tag_rows(self, items, rows, *more)

    monkeypatch.setattr(Model, "tag_rows", counting)
    return watch


@pytest.fixture
def interrupt(run, watch):
    def interrupt(*command, after=300):
        watch.texts, watch.limit = 0, after
        assert run(*command, "--threads", 1).status == 130
        watch.texts, watch.limit = 0, None

    return interrupt


def hidden():
    return list(Path().rglob(".illocute*"))


@pytest.mark.parametrize(
    ("source", "target", "model"),
    [
        ("in.txt", "out.jsonl", "sv"),
        ("in.txt", "out.jsonl.bz2", "en"),
        ("in.txt", "out.tsv.xz", "sv"),
        ("in.csv", "out.csv", "en"),
        ("in.conllu", "out.conllu.gz", "sv"),
        ("in.vrt", "out.vrt.zst", "sv"),
    ],
)
def test_a_run_goes_on_and_gives_the_same_bytes(run, watch, interrupt, source, target, model):
    command = ("tag", source, "-m", model, "-o", target)
    assert run(*command).status == 0
    whole = Path(target).read_bytes()
    Path(target).write_text("older")
    interrupt(*command, after=150)
    interrupt(*command, after=150)
    assert Path(target).read_text() == "older"
    result = run(*command)
    assert result.status == 0 and f"Resuming {target} after" in result.err
    assert 0 < watch.texts < 180
    assert Path(target).read_bytes() == whole and not hidden()


def _edit_input():
    Path("in.txt").write_text(SOURCES["in.txt"].replace("Is it", "It is"))


def _change_model():
    shutil.rmtree("m")
    shutil.copytree(locate("sv-sentiment"), "m")


def _damage_draft():
    (draft,) = Path().glob(".illocute-*/out.jsonl")
    draft.write_bytes(draft.read_bytes().replace(b"Yeah", b"\0\0\0\0", 1))


def _lose_draft():
    shutil.rmtree(next(Path().glob(".illocute-*/out.jsonl")).parent)


@pytest.mark.parametrize("change", [_edit_input, _change_model, _damage_draft, _lose_draft, list])
def test_any_change_starts_it_anew(run, watch, interrupt, change):
    shutil.copytree(locate("sv"), "m")
    command = ("tag", "in.txt", "-m", "m")
    interrupt(*command, "-o", "out.jsonl")
    change()
    command += ("--explain",) if change is list else ()
    assert "Starting out.jsonl anew" in run(*command, "-o", "out.jsonl").err
    assert watch.texts == len(LINES) and not hidden()
    assert Path("out.jsonl").read_text() == run(*command).out


def test_an_output_that_is_built_at_the_end_is_still_whole(run, interrupt):
    command = ("tag", "in.txt", "-m", "sv", "-o", "out.parquet")
    interrupt(*command)
    assert not hidden() and run(*command).status == 0
    assert len(run("convert", "out.parquet", "--to", "jsonl").out.splitlines()) == len(LINES)


def test_bad_input_leaves_no_draft(refused):
    Path("in.conllu").write_text(SOURCES["in.conllu"] + "oops\n")
    assert "line 1201" in refused("tag", "in.conllu", "-m", "sv", "-o", "out.conllu")
    assert not hidden()


def test_a_folder_keeps_its_finished_files_and_what_was_set_aside(run, watch, interrupt):
    Path("in").mkdir()
    for number in range(8):
        lines = [json.dumps({"text": line}) for line in LINES[number * 50 :][:50]]
        Path(f"in/{number}.jsonl").write_text("\n".join([*lines[:3], "oops", *lines[3:]]))

    def tag(name):
        return "tag", "in", "-m", "en", "-o", name, "--set-aside", f"{name}.jsonl"

    assert run(*tag("whole"), "--threads", 1).status == 0
    interrupt(*tag("out"), after=280)
    Path("out/1.jsonl").write_text("spoilt")
    assert run(*tag("out"), "--threads", 4).status == 0
    assert 50 < watch.texts <= 50 + 120 and not hidden()
    for whole in [*Path("whole").iterdir(), Path("whole.jsonl")]:
        assert Path(str(whole).replace("whole", "out")).read_bytes() == whole.read_bytes()
    assert len(Path("out.jsonl").read_text().splitlines()) == 8


def test_a_process_that_is_killed_outright_can_be_resumed(run):
    script = """
import os
from illocute.cli import run
from illocute.formats import streams
from illocute.pipeline import resuming
streams.CHUNK_BYTES, resuming.NOTE_SECONDS, add = 256, 0, resuming.Draft.add
def fatal(self, *block):
    add(self, *block)
    if self.blocks == 9:
        self._sink.held()  # so the draft is longer than its note says
        os._exit(9)
resuming.Draft.add = fatal
run()
"""
    command = ("tag", "in.txt", "-m", "sv", "-o", "out.jsonl")
    assert subprocess.run([sys.executable, "-c", script, *command]).returncode == 9
    assert "Resuming" in run(*command).err and not hidden()
    assert Path("out.jsonl").read_text() == run(*command[:-2]).out


@pytest.mark.parametrize("output", ["out.jsonl", "out/"])
@pytest.mark.parametrize("contour", ["fall", "high_rise"])
def test_a_recording_that_has_changed_is_heard_again(run, watch, interrupt, output, contour):
    for name in "ab":
        record = json.dumps({"audio": hummed(f"{name}.wav", "fall"), "padding": " " * 300})
        Path(f"{name}.jsonl").write_text(f"{record}\n" * 4)
    command = ("tag", "a.jsonl", "b.jsonl", "-m", "contour", "-o", output)
    interrupt(*command, after=6)
    if contour != "fall":
        hummed("a.wav", contour)
    assert run(*command).status == 0 and (watch.texts < 5) == (contour == "fall")
    lines = Path("out/a.jsonl" if output == "out/" else output).read_text().splitlines()
    assert json.loads(lines[0])["speech_act"] == contour


def test_a_changed_sentiment_model_starts_it_anew(run, interrupt):
    shutil.copytree(locate("sv-sentiment"), "mood")
    command = ("tag", "in.txt", "-m", "sv", "--sentiment", "mood", "-o", "out.jsonl")
    interrupt(*command)
    Path("mood/README.md").write_text("another")
    assert "Starting out.jsonl anew" in run(*command).err
