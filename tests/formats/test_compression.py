import bz2
import random
import subprocess
import threading
from functools import partial
from pathlib import Path

import numba
import pytest
from xopen import xopen

from illocute._util import parallel
from illocute.errors import InputError
from illocute.formats import compression
from illocute.formats.streams import Source, open_output

_rng = random.Random(0)
CONTENT = b"".join(_rng.randbytes(20).hex().encode() + b"\n" for _ in range(9000))


@pytest.fixture(autouse=True)
def _four_cores(monkeypatch):
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 4)


def written(path, content, threads, step):
    with parallel.limited(threads), open_output(path) as write:
        for at in range(0, len(content), step):
            write(content[at : at + step])
    return Path(path).read_bytes()


def read(path, threads):
    with parallel.limited(threads):
        return [chunk.data for chunk in Source(path).chunks()]


@pytest.mark.parametrize("content", [CONTENT, CONTENT[:41_000], b""], ids=["long", "even", "empty"])
@pytest.mark.parametrize("suffix", compression.MEMBER_BYTES)
def test_an_archive_is_the_same_however_it_was_written(monkeypatch, suffix, content):
    monkeypatch.setitem(compression.MEMBER_BYTES, suffix, 20_500)
    path = f"a.txt.{suffix}"
    assert written(path, content, 1, 777) == written(path, content, 4, 100_000)
    with xopen(path, "rb", threads=0) as file:
        assert file.read() == content
    assert b"".join(read(path, 4)) == content


@pytest.mark.parametrize(("suffix", "program"), [("gz", "gzip"), ("bz2", "bzip2")])
def test_the_usual_programs_read_every_member(monkeypatch, suffix, program):
    monkeypatch.setitem(compression.MEMBER_BYTES, suffix, 50_000)
    archive = written(f"a.{suffix}", CONTENT, 4, 9999)
    assert subprocess.check_output([program, "-d"], input=archive) == CONTENT


@pytest.mark.parametrize("threads", [1, 4])
def test_the_blocks_of_one_bzip2_stream_come_in_order_and_are_checked(threads):
    archive = bz2.compress(CONTENT, 1)  # four blocks
    Path("plain.txt").write_bytes(CONTENT)
    Path("a.txt.bz2").write_bytes(archive)
    assert read("a.txt.bz2", threads) == read("plain.txt", 1)
    at = len(archive) * 2 // 3
    for damaged in (archive[:at], archive[:at] + bytes([archive[at] ^ 8]) + archive[at + 1 :]):
        Path("a.txt.bz2").write_bytes(damaged)
        with pytest.raises(InputError, match="cut short or damaged"):
            read("a.txt.bz2", threads)


def test_jobs_run_side_by_side_but_only_a_few_are_taken_ahead():
    together, taken = threading.Barrier(3, timeout=60), []

    def job(number):
        together.wait()
        return number

    jobs = (taken.append(number) or partial(job, number) for number in range(30))
    for expected, number in zip(range(30), parallel.in_order(jobs, 3), strict=True):
        assert number == expected and len(taken) <= number + 7


def test_the_earliest_error_wins_and_nothing_after_it_is_handed_on():
    def jobs():
        yield from (partial(divmod, 6, number) for number in (3, 2, 0, 1))
        raise KeyError

    results = []
    with pytest.raises(ZeroDivisionError):
        parallel.each(jobs(), results.append, 4)
    assert results == [(2, 0), (3, 0)]
