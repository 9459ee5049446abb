import bz2
import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from illocute.corpora import catalogue
from illocute.corpora.catalogue import Corpus, File, PoolPart, Series
from illocute.corpora.github import git_object_name, lines_sha256, sha256

LABELLED = b"# text = Vad kostar bilen?\n# speech_act = question\n\n"
POOL_FILES = {
    "sents_1.💬": b"# text = vad kostar bilen ?\n\n# text = Hej hopp!\n\n# text = www.a.example",
    "sents_2.bz2": bz2.compress(
        b"# text = Hej hopp\n\n# text = Ring 070-000 00 00\n\n# text = Kom hit.\n"
    ),
    "README.md": b"# text = Not a sentence\n",
}


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture
def source(tmp_path):
    """A repository at one commit, laid out as GitHub serves it."""
    root = tmp_path / "server"
    files, listing = root / "a/b/c0ffee", root / "repos/a/b/contents/to annotate"
    (files / "to annotate").mkdir(parents=True)
    listing.parent.mkdir(parents=True)
    (files / "dev.conllu").write_bytes(LABELLED)
    for name, content in POOL_FILES.items():
        (files / "to annotate" / name).write_bytes(content)
    entries = [
        {"name": n, "sha": git_object_name(c), "type": "file"} for n, c in POOL_FILES.items()
    ]
    listing.write_text(json.dumps(entries))
    return files


@pytest.fixture
def command(source, tmp_path, monkeypatch):
    files = (File("a/b", "c0ffee", "dev.conllu", sha256(LABELLED)),)
    corpus = Corpus("A test", "MIT", files, (PoolPart("a/b", "c0ffee", "to annotate", "sents_*"),))
    talks = Series("a/b", "c0ffee", "talks/test", "1 2", lines_sha256([b"A|hi|x\n"] * 2))
    known = {"tiny": corpus, "talks": Corpus("Talks", "MIT", series=(talks,))}
    monkeypatch.setattr(catalogue, "catalogue", lambda: known)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(Quiet, directory=tmp_path / "server")
    ) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield "data", "tiny", "--mirror", f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_series_of_files_arrives_whole_or_not_at_all(run, refused, command, source):
    command = ("data", "talks", *command[2:])
    (folder := source / "talks/test").mkdir(parents=True)
    (folder / "1.txt").write_bytes(b"A|hi|x\r\n")
    (folder / "2.txt").write_bytes(b"A|ho|x\n")
    assert "checksum" in refused(*command) and not Path("data/talks/talks").exists()
    (folder / "2.txt").write_bytes(b"A|hi|x\n")
    assert run(*command).status == run(*command).status == 0
    Path("data/talks/talks/test/2.txt").unlink()
    assert "differs from the published folder" in refused(*command)


def test_downloads_once_and_builds_a_clean_pool(run, command, source):
    assert run(*command).status == 0
    assert Path("data/tiny/dev.conllu").read_bytes() == LABELLED
    assert bz2.decompress(Path("data/tiny/pool.txt.bz2").read_bytes()) == b"Hej hopp!\nKom hit.\n"
    source.rename("gone")
    assert run(*command).status == 0


@pytest.mark.parametrize(("name", "left"), [("dev.conllu", 0), ("to annotate/sents_2.bz2", 1)])
def test_changed_or_missing_file_leaves_no_trace(refused, command, source, name, left):
    (source / name).write_bytes(b"something else")
    assert "checksum" in refused(*command)
    (source / name).unlink()
    assert "404" in refused(*command)
    assert len(list(Path("data/tiny").iterdir())) == left


def test_own_file_is_not_replaced(refused, command):
    Path("data/tiny").mkdir(parents=True)
    Path("data/tiny/dev.conllu").write_text("mine")
    assert "differs from the published file" in refused(*command)
    assert Path("data/tiny/dev.conllu").read_text() == "mine"


def test_git_object_name_is_gits():
    assert git_object_name(b"hello\n") == "ce013625030ba8dba906f756967f9e9ca394464a"


def test_lists_the_real_corpora(run, refused):
    assert "CC BY-SA 4.0" in run("data").out
    assert "swedish, korean" in refused("data", "finnish")
