"""On a real Dask cluster of two worker processes, bound to loopback."""

import itertools
import json
import os
import shutil
import signal
import socket
import sys
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import dask
import distributed
import pytest

import illocute
from illocute.formats import registry, streams
from illocute.models import loader
from illocute.models.base import Preprocessors
from illocute.models.students.student import Student
from illocute.pipeline import resuming, whole_files, workers
from tests.support.voices import hummed

TURNS = ["Did you see it?", "Yeah.", "So, um", "We met on Monday.", "Where?", "At the lab."]


@contextmanager
def local_cluster(folder, n_workers):
    addresses = dict.fromkeys(("dashboard_address", "worker_dashboard_address"), "127.0.0.1:0")
    with (
        dask.config.set({"temporary-directory": str(folder)}),
        distributed.LocalCluster(
            host="127.0.0.1", n_workers=n_workers, threads_per_worker=1, processes=True, **addresses
        ) as cluster,
    ):
        yield cluster


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Its workers run in another folder than the commands."""
    with local_cluster(tmp_path_factory.mktemp("dask"), 2) as cluster:
        yield cluster


@pytest.fixture
def there(cluster):
    return "--scheduler", cluster.scheduler_address


@pytest.fixture(autouse=True)
def _small_blocks(monkeypatch):
    monkeypatch.setattr(streams, "CHUNK_BYTES", 2000)


def talk(path, count):
    """Dialogues of 70 turns, so that each is cut by the end of a block."""
    records = (
        {"dialogue": n // 70, "speaker": "AAB"[n % 3], "text": TURNS[n * n // 7 % len(TURNS)]}
        for n in range(count)
    )
    Path(path).write_text("".join(json.dumps(record) + "\n" for record in records))


def test_a_killed_worker_changes_nothing(run, cluster, there, monkeypatch):
    talk("a.jsonl", 3000)
    talk("b.jsonl", 100)
    command = ("tag", "a.jsonl", "b.jsonl", "-m", "en", "-o")
    assert run(*command, "one.jsonl.bz2", "--threads", 1).status == 0
    pids, grave = {nanny.pid for nanny in cluster.workers.values()}, Path("grave").resolve()

    def fatal(spec, batch, *more):
        """Runs on the workers. The first to get line 1,500 is killed with that job in hand."""
        if any(said.line == 1500 for said in batch.details):
            with suppress(FileExistsError), grave.open("x") as file:
                print(os.getpid(), file=file, flush=True)
                os.kill(os.getpid(), signal.SIGKILL)
        return workers._answer(spec, batch, *more)

    monkeypatch.setattr(workers, "_answer", fatal)
    assert run(*command, "all.jsonl.bz2", *there).status == 0
    assert int(grave.read_text()) in pids - {nanny.pid for nanny in cluster.workers.values()}
    assert Path("all.jsonl.bz2").read_bytes() == Path("one.jsonl.bz2").read_bytes()


def test_a_run_that_loses_its_scheduler_resumes_here(run, monkeypatch, tmp_path_factory):
    talk("a.jsonl", 3000)
    command, add = ("tag", "a.jsonl", "-m", "en", "-o", "out.jsonl"), resuming.Draft.add
    monkeypatch.setattr(resuming, "NOTE_SECONDS", 0)
    with (
        local_cluster(tmp_path_factory.mktemp("dask"), 1) as doomed,
        monkeypatch.context() as patch,
    ):

        def closing(self, *block):
            add(self, *block)
            if self.blocks == 5:
                doomed.close()

        patch.setattr(resuming.Draft, "add", closing)
        with dask.config.set({"distributed.comm.timeouts.connect": "4s"}):
            lost = run(*command, "--scheduler", doomed.scheduler_address, "--threads", 2)
    assert lost.status == 1 and lost.err.endswith("the scheduler was lost\n")
    assert "Resuming" in run(*command).err
    assert Path("out.jsonl").read_text() == run(*command[:-2]).out


def test_a_folder_with_a_model_of_one_s_own(run, there):
    shutil.copytree(loader.locate("sv"), "mine")
    Path("in").mkdir()
    for number, suffix in itertools.product(range(6), ("txt", "csv")):
        lines = ["text", *(f'"{turn} {number}"' for turn in TURNS)]
        Path(f"in/{number}.{suffix}").write_text("\n".join(lines))
    command = ("tag", "in", "-m", "mine", "--explain", "-o")
    assert run(*command, "one", "--threads", 1).status == run(*command, "all", *there).status == 0
    one, all_ = ({f.name: f.read_bytes() for f in Path(x).iterdir()} for x in ("one", "all"))
    assert one == all_ and len(one) == 12


def test_recordings_are_heard_or_the_run_is_refused(run, refused, there):
    hummed("a.wav", "high_rise")
    Path("in.jsonl").write_text('{"audio": "a.wav"}\n{"audio": "none.wav"}\n')
    command = ("tag", Path("in.jsonl").resolve(), "-m", "contour")
    assert run(*command, *there)[:2] == run(*command)[:2]
    assert "the same recordings" in refused("tag", "in.jsonl", "-m", "contour", *there)


@pytest.mark.usefixtures("short_training")
def test_bootstrap_learns_the_same_student(run, there, monkeypatch):
    Path("pool.txt").write_text("".join(f"{t} {n}\n" for n in range(100) for t in TURNS))
    command = ("bootstrap", "pool.txt", "-m", "sv", "-o")
    assert run(*command, "one", "--threads", 1).status == 0
    with monkeypatch.context() as patch:
        patch.setattr(Student, "predict", None)
        assert run(*command, "all", *there).status == 0
    assert loader.fingerprint("one") == loader.fingerprint("all")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": "0.0"}, "a worker has illocute"),
        ({"checksums": ()}, "another model under this name"),
        ({"name": "elsewhere"}, "a worker cannot load the model: elsewhere"),
    ],
)
def test_a_worker_must_have_the_very_same_model(sv, cluster, change, message):
    spec = workers.ModelSpec.of("sv", Preprocessors())._replace(**change)
    with (
        workers.distributed(sv, spec, cluster.scheduler_address, None) as model,
        pytest.raises(illocute.IllocuteError, match=message),
    ):
        model.tag(["Hej"])


def test_no_scheduler(refused):
    with socket.socket() as deaf, dask.config.set({"distributed.comm.timeouts.connect": "0.3s"}):
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        assert "no Dask scheduler answers" in refused("tag", "-m", "sv", "--scheduler", address)


def test_the_extra_is_named(refused, there, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, "illocute.pipeline.cluster", raising=False)
    assert 'pip install ".[cluster]"' in refused("tag", "-m", "sv", *there)


def test_rules_parse_raw_text_in_processes(run, monkeypatch):
    pytest.importorskip("sv_core_news_md")
    rules = [{"speech_act": "question", "blocks": ["FIN_VERB", "SUBJECT"]}]
    Path("r.json").write_text(
        json.dumps({"language": "sv", "default": "assertion", "rules": rules})
    )
    said = ("Har du {} bilar", "Jag har {} bilar")
    Path("in.txt").write_text("".join(s.format(n) + "\n" for n in range(100) for s in said))
    command = ("tag", "in.txt", "-m", "r.json", "--explain", "--threads")
    alone = run(*command, 1)
    monkeypatch.setattr(workers, "PARSED_HERE", 0)
    monkeypatch.setattr("illocute.models.rule_based.parser.Parser.parse", None)
    assert run(*command, 2).out == alone.out and alone.out.count("FIN_VERB") >= 200


def contents(folder):
    return {str(f.relative_to(folder)): f.read_bytes() for f in Path(folder).rglob("*.*")}


@pytest.fixture
def unread(monkeypatch):
    """Once called, this process cannot read a file's records; the workers still can."""
    monkeypatch.setattr("illocute._util.progress.QUIET_SECONDS", 1e9)  # messages are compared
    return lambda: monkeypatch.setattr(registry, "read", None)


def test_workers_take_whole_files_and_report_as_the_command_would(run, there, unread):
    Path("in/sub").mkdir(parents=True)
    talk("in/a.jsonl", 300)
    Path("in/sub/b.jsonl").write_text('{"text": "Hi. Who?"}\nbroken\n{"text": "Kim."}\n')
    Path("in/c.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\n[music]\n")
    Path("in/d.parquet").write_text("broken")
    command = ("tag", "in", "-m", "en", "--split", "--set-aside", "bad.jsonl", "-o")
    here, aside = run(*command, "one", "--threads", 1), Path("bad.jsonl").read_text()
    unread()
    assert run(*command, "all", *there) == here and "in/c.srt: no speech" in here.err
    assert contents("all") == contents("one") and len(contents("all")) == 3
    assert Path("bad.jsonl").read_text() == aside and aside.count('"file":"in/') == 2


def test_a_folder_resumes_on_the_workers(run, refused, there, unread):
    Path("in").mkdir()
    talk("in/a.jsonl", 300)
    Path("in/b.jsonl").write_text("broken\n")
    command = ("tag", "in", "-m", "en", "-o", "out", *there)
    unread()
    assert refused(*command).startswith("illocute: in/b.jsonl, line 1: ")
    finished = Path("out/a.jsonl").stat()
    talk("in/b.jsonl", 10)
    assert "Resuming out" in run(*command).err
    assert Path("out/a.jsonl").stat().st_ino == finished.st_ino
    assert sorted(contents("out")) == ["a.jsonl", "b.jsonl"]


def test_what_a_worker_reads_is_named_as_given_and_protected(run, refused, there, unread):
    Path("in").mkdir()
    sound = Path(hummed("in/a.wav", "high_rise")).read_bytes()
    Path("in/a.jsonl").write_text('{"audio": "a.wav"}\n{"audio": "none.wav"}\n')
    command = ("tag", "in/a.jsonl", "-m", "contour", "-o")
    here = run(*command, "one/")
    unread()
    assert run(*command, "all/", *there) == here and contents("all") == contents("one")
    assert "overwrite an input" in refused(*command, "out/", "--set-aside", "in/a.wav", *there)
    assert Path("in/a.wav").read_bytes() == sound


@pytest.mark.parametrize("unseen", ["input", "output"])
def test_files_that_the_workers_do_not_see_are_sent_in_blocks(run, there, monkeypatch, unseen):
    Path("in").mkdir()
    talk("in/a.jsonl", 300)
    full, read, files = whole_files._CommandFolder.full, registry.read, []
    hidden = "in/" if unseen == "input" else "all/"
    assert run("tag", "in", "-m", "en", "-o", "one").status == 0
    monkeypatch.setattr(registry, "read", lambda file, x: files.append(file) or read(file, x))
    monkeypatch.setattr(
        whole_files._CommandFolder,
        "full",
        lambda self, path: full(self, "missing/" + path if path.startswith(hidden) else path),
    )
    assert run("tag", "in", "-m", "en", "-o", "all", *there).status == 0
    assert contents("all") == contents("one") and files == ["in/a.jsonl"]


def test_a_worker_whose_command_has_gone_leaves_a_draft_and_no_output(run, there, monkeypatch):
    Path("in").mkdir()
    talk("in/a.jsonl", 3000)
    add, command = resuming.Draft.add, ("tag", "in", "-m", "en", "-o")

    def leaving(self, *block):
        add(self, *block)
        if self.blocks == 5:
            next(Path("out").glob("*.claim")).unlink()

    def in_this_process(_, job):
        assert job() == whole_files.Report() and not Path("out/a.jsonl").exists()
        monkeypatch.setattr(resuming.Draft, "add", add)
        raise illocute.IllocuteError("gone")

    monkeypatch.setattr(resuming, "NOTE_SECONDS", 0)
    monkeypatch.setattr(resuming.Draft, "add", leaving)
    sends = [in_this_process, lambda _, job: job()]

    @contextmanager
    def connected(address):
        yield partial(sends.pop(0), address), 2

    monkeypatch.setattr("illocute.pipeline.cluster.connected", connected)
    assert run(*command, "out", *there).status == 1
    assert "Resuming out/a.jsonl after" in run(*command, "out", *there).err
    assert run(*command, "one").status == 0 and contents("out") == contents("one")
