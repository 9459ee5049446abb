from pathlib import Path

import pytest

from illocute.formats import streams
from tests.support.specimens import column, put, records

POLISH = "Proszę zamknąć drzwi."
SAMPLES = [
    ("cp1250", POLISH),
    ("cp1250", "Kérem, csukja be az ajtót – „hétfőn” jövök."),
    ("iso8859-2", POLISH),
    ("cp1251", "Сколько стоит эта машина?"),
    ("cp1252", "Hallå där\nÅäö"),
    ("cp1252", "I don’t know, it’s “fine”."),
    ("cp1252", "It costs £5."),
    ("cp1252", "Où est la gare ?"),
    ("cp1254", "Lütfen kapıyı kapatın."),
    ("mac-roman", "Stäng dörren.\nTåget går klockan åtta."),
    ("cp949", "내일 회의는 몇 시에 시작하니"),
    ("shift_jis", "ドアを閉めてください。"),
    ("gbk", "这辆车多少钱？"),
    ("big5", "請把門關上。"),
    ("utf-16", "这辆车多少钱"),
    ("utf-16-le", "Stäng dörren."),
    ("utf-16-be", "Stäng dörren."),
    ("utf-32", POLISH),
]


@pytest.mark.parametrize("repeats", [1, 200])
@pytest.mark.parametrize(("encoding", "text"), SAMPLES)
def test_an_encoding_is_found(run, encoding, text, repeats):
    lines = text.split("\n") * repeats
    assert column(records(run, put("a.txt", "\r\n".join(lines), encoding)), "text") == lines


@pytest.mark.parametrize("encoding", ["utf-8", "cp1250"])
@pytest.mark.parametrize("before", range(120, 130))
def test_the_first_accent_can_come_late_and_be_cut(run, monkeypatch, encoding, before):
    monkeypatch.setattr(streams, "CHUNK_BYTES", 64)
    lines = ["a" * before, POLISH, "Yes."]
    assert column(records(run, put("a.txt", "\n".join(lines), encoding)), "text") == lines


def test_later_lines_count_too(run, monkeypatch):
    monkeypatch.setattr(streams, "CHUNK_BYTES", 64)
    lines = ["Café?", *["Tak."] * 50, POLISH, "Dziękuję, już idę."]
    assert column(records(run, put("a.txt", "\n".join(lines), "cp1250")), "text") == lines


def test_a_guess_is_named(run):
    put("a.txt", POLISH, "cp1250")
    assert "a.txt: not UTF-8, so it is read as cp1250" in run("tag", "-m", "sv", "a.txt").err
    assert not run("tag", "a.txt", "--encoding", "cp1250").err


def test_an_unclear_encoding_is_refused(run, refused):
    message = refused("tag", "-m", "sv", put("a.txt", "Åh", "cp1252"))
    assert "is unclear" in message and "cp1252 ('Åh')" in message and "--encoding" in message
    assert records(run, "a.txt", "--encoding", "cp1252") == [{"text": "Åh"}]


def test_a_file_of_two_encodings_is_refused(refused):
    Path("a.txt").write_bytes("Perché no?\n".encode() + "Où est le café ?\n".encode("cp1252") * 3)
    assert "a.txt, line 2: the byte 0xf9" in refused("tag", "-m", "sv", "a.txt")
