import bz2
import json
import tarfile
import threading
import time
from email.utils import formatdate
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from msgspec.structs import replace

from illocute.corpora import catalogue, github, requesting
from illocute.corpora.catalogue import Clips, Corpus, File, PoolPart, Series
from illocute.corpora.github import git_object_name, lines_sha256, sha256

LABELLED = b"# text = Vad kostar bilen?\n# speech_act = question\n\n"
POOL_FILES = {
    "sents_1.💬": b"# text = vad kostar bilen ?\n\n# text = Hej hopp!\n\n# text = www.a.example",
    "sents_2.bz2": bz2.compress(
        b"# text = Hej hopp\n\n# text = Ring 070-000 00 00\n\n# text = Kom hit.\n"
    ),
    "README.md": b"# text = Not a sentence\n",
}
REQUESTS, REFUSALS = [], {}
"""The files asked for, and for some the answers that come before the file does."""


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        name = self.path.rpartition("/")[2]
        REQUESTS.append(name)
        if not REFUSALS.get(name):
            return super().do_GET()
        status, headers = REFUSALS[name].pop(0)
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        return self.end_headers()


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
    known["pools/whole"] = Corpus("All", "MIT", series=(replace(talks, path=""),))
    known["speech"] = Corpus("Clips", "MIT", clips=Clips("a/b", "c0ffee", "set", "kim01"))
    REQUESTS.clear(), REFUSALS.clear()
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
    assert "checksum" in refused(*command) and not list(Path("data/talks/talks").iterdir())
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


@pytest.fixture
def pools(command, source):
    for name in ("1.txt", "2.txt"):
        (source / name).write_bytes(b"A|hi|x\n")
    return "data", "pools", *command[2:]


def test_a_busy_server_is_asked_again_when_it_says(run, pools, monkeypatch):
    monkeypatch.setattr(requesting.time, "sleep", (waits := []).append)
    later = {"Retry-After": formatdate(time.time() + 500, usegmt=True)}
    REFUSALS["2.txt"] = [(429, {"Retry-After": "7"}), (403, later), (503, {})]
    assert run(*pools).status == 0 and Path("data/pools/whole/2.txt").exists()
    assert waits == [7, pytest.approx(500, abs=100), 4] and REQUESTS.count("1.txt") == 1


@pytest.mark.parametrize(
    "answer", [(429, {"Retry-After": "86400"}), (500, {}), (200, {"Content-Length": "7"})]
)
def test_what_has_come_is_kept_after_a_failure(run, refused, pools, answer):
    REFUSALS["2.txt"] = [answer]
    assert "is kept" in refused(*pools) and not Path("data/pools/whole").exists()
    assert run(*pools).status == 0 and REQUESTS == ["1.txt", "2.txt", "2.txt"]
    assert [path.name for path in Path("data/pools").iterdir()] == ["whole"]


@pytest.mark.parametrize(
    ("archived", "requests"),
    [(["1.txt", "dev.conllu", "2.txt"], []), (["1.txt"], ["2.txt"]), ([], ["1.txt", "2.txt"])],
)
def test_many_files_come_in_one_archive(run, pools, source, monkeypatch, archived, requests):
    monkeypatch.setattr(github, "MOST_ONE_BY_ONE", 1)
    (source.parent / "tar.gz").mkdir()
    if archived:
        with tarfile.open(source.parent / "tar.gz/c0ffee", "w:gz") as archive:
            for name in archived:
                archive.add(source / name, f"b-c0ffee/{name}")
    assert run(*pools).status == 0 and ["c0ffee", *requests] == REQUESTS
    assert sorted(path.name for path in Path("data/pools/whole").iterdir()) == ["1.txt", "2.txt"]


def test_clips_get_a_manifest(run, command, source):
    files = {"set/a/wav/kim01.wav": b"RIFF", "set/a/transcript/kim01.txt": "네, 가요?\n".encode()}
    for name, content in files.items():
        github.save(source / name, content)
    tree = [{"path": name, "sha": git_object_name(content)} for name, content in files.items()]
    github.save(Path("server/repos/a/b/git/trees/c0ffee"), json.dumps({"tree": tree}).encode())
    assert run("data", "speech", *command[2:]).status == 0
    assert Path("data/speech/wav/kim01.wav").read_bytes() == b"RIFF"
    row = Path("data/speech/manifest.csv").read_text("utf-8").splitlines()[1]
    assert row == 'wav/kim01.wav,kim,네 가요,"네, 가요?",yes'


def test_each_real_series_names_its_files_once():
    for series in (x for corpus in catalogue.catalogue().values() for x in corpus.series):
        assert len(set(series.names)) == len(series.names) > 0 and len(series.sha256) == 64
