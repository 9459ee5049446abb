import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from xopen import xopen

from illocute.formats import streams

LINES = ["Vad kostar bilen?", "", "Åh, vad härligt!", "Tåget går klockan åtta från spår två."]
CONTENT = "".join(f"{line}\n" for line in LINES)
COMMAND = [sys.executable, "-m", "illocute", "tag", "-m", "sv"]


def texts(output):
    return [json.loads(line)["text"] for line in output.splitlines()]


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zst"])
def test_compression(run, refused, suffix):
    source, target = Path(f"in.txt.{suffix}"), Path(f"out.jsonl.{suffix}")
    with xopen(source, "wt", threads=0) as file:
        file.write(CONTENT)
    assert run("tag", source, "-m", "sv", "-o", target).status == 0
    assert not target.read_bytes().startswith(b"{")
    with xopen(target, threads=0) as file:
        assert texts(file.read()) == LINES
    assert texts(run("tag", "-m", "sv", stdin=source.read_bytes()).out) == LINES

    before = target.read_bytes()
    source.write_bytes(source.read_bytes()[:-9])
    assert f"{source}: the archive is cut short" in refused("tag", source, "-m", "sv", "-o", target)
    assert target.read_bytes() == before
    assert sorted(Path().iterdir()) == [source, target]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings_and_line_ends(run, encoding, end):
    assert texts(run("tag", "-m", "sv", stdin=end.join(LINES).encode(encoding)).out) == LINES


def test_korean_windows_encoding(run):
    lines = ["내일 회의는 몇 시에 시작하니", "거실 불 좀 꺼 줘"]
    assert texts(run("tag", "-m", "ko", stdin="\r\n".join(lines).encode("cp949")).out) == lines


@pytest.mark.parametrize("line", ["ÅÄÖ", "Så?", "é", "ㅋㅋㅋ", "Hej 😀", "a\u2028b\x0cc\x85d"])
def test_utf8_is_never_taken_for_anything_else(run, line):
    assert json.loads(run("tag", "-m", "sv", stdin=line.encode()).out)["text"] == line


def test_named_encoding(run, refused):
    assert (
        texts(
            run("tag", "-m", "sv", "--encoding", "mac_roman", stdin=CONTENT.encode("mac_roman")).out
        )
        == LINES
    )
    assert "unknown encoding" in refused("tag", "-m", "sv", "--encoding", "rot13")


@pytest.mark.parametrize("repeats", [1, 10_000])
def test_a_stray_byte_in_utf8_is_placed(refused, repeats):
    Path("in.txt").write_bytes(CONTENT.encode() * repeats + b"G\xe5 hem\n" + CONTENT.encode())
    assert f"in.txt, line {4 * repeats + 1}: the byte 0xe5" in refused("tag", "in.txt", "-m", "sv")


def test_binary_file(refused):
    assert "not a text file" in refused("tag", "-m", "sv", stdin=bytes(range(256)) * 4)


def test_record_limit(refused, monkeypatch):
    monkeypatch.setattr(streams, "MAX_RECORD_BYTES", 1000)
    assert "line 2: a record is longer" in refused("tag", "-m", "sv", stdin=b"a\n" + b"a" * 2000)


@pytest.mark.parametrize("threads", [1, 4])
def test_order_and_the_first_error_hold_across_chunks(run, refused, monkeypatch, threads):
    monkeypatch.setattr(streams, "CHUNK_BYTES", 64)
    lines = [json.dumps({"text": f"Rad {number}"}) for number in range(300)]
    Path("in.jsonl").write_text("\n".join(lines))
    command = ("tag", "in.jsonl", "-m", "sv", "--threads", threads)
    assert texts(run(*command).out) == texts("\n".join(lines))
    lines[200] = lines[207] = "oops"
    Path("in.jsonl").write_text("\n".join(lines))
    assert "in.jsonl, line 201:" in refused(*command, "-o", "out.jsonl")
    assert list(Path().iterdir()) == [Path("in.jsonl")]


def test_input_is_never_overwritten(refused):
    Path("in.txt").write_text(CONTENT, "utf-8")
    Path("link.txt").symlink_to("in.txt")
    os.link("in.txt", "hard.txt")
    for name in ("in.txt", "./in.txt", "link.txt", "hard.txt"):
        assert "overwrite an input" in refused("tag", "in.txt", "-m", "sv", "-o", name)
    with Path("in.txt").open() as source:
        assert subprocess.run([*COMMAND, "-o", "in.txt"], stdin=source).returncode == 1
    with Path("in.txt").open("a") as target:
        assert subprocess.run([*COMMAND, "in.txt"], stdout=target).returncode == 1
    assert Path("in.txt").read_text("utf-8") == CONTENT


def test_paths_that_cannot_be_used(refused):
    Path("a.pdf").touch()
    assert "none.txt: no such file" in refused("tag", "none.txt", "-m", "sv")
    assert "--format" in refused("tag", "a.pdf", "-m", "sv")
    assert "--to" in refused("tag", "-m", "sv", "-o", "b.pdf")
    assert "no/b.txt: cannot write" in refused("tag", "-m", "sv", "-o", "no/b.txt")


def test_answers_each_line_as_it_comes_and_stops_quietly_at_a_closed_pipe():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(COMMAND, bufsize=0, **pipes) as process:
        for line in LINES:
            process.stdin.write(f"{line}\n".encode())
            assert json.loads(process.stdout.readline())["text"] == line
        process.stdout.close()
        process.stdin.write(b"Hej\n")
        process.stdin.close()
        assert process.wait() == 141
        assert b"Error" not in process.stderr.read()


def test_tagging_needs_no_pytorch_and_training_names_its_extra():
    Path("a.csv").write_text("text,label\nHej,a\nVa?,b\n")
    script = "import sys; sys.modules['torch'] = None; from illocute.cli import run; run()"

    def without_torch(*arguments):
        command = [sys.executable, "-c", script, *arguments]
        return subprocess.run(command, capture_output=True, text=True)

    assert without_torch("tag", "a.csv", "-m", "sv").returncode == 0
    assert (
        'pip install ".[train]"'
        in without_torch("train", "a.csv", "-o", "m", "--kind", "student").stderr
    )
