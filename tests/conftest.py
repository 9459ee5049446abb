import io
import itertools
import sys
from typing import NamedTuple

import pytest
from hypothesis import settings

import illocute
from illocute.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(scope="session")
def sv():
    return illocute.load("sv")


@pytest.fixture(scope="session")
def ko():
    return illocute.load("ko")


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(capsysbinary, monkeypatch):
    """Run the command in this process."""

    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin))))
        status = main([str(argument) for argument in arguments])
        out, err = capsysbinary.readouterr()
        return Result(status, out.decode(), err.decode())

    return run


@pytest.fixture
def refused(run):
    """Run a command that must fail with one line, and return that line."""

    def refused(*arguments, **options):
        result = run(*arguments, **options)
        assert result.status == 1
        assert result.err.startswith("illocute: ") and result.err.count("\n") == 1
        return result.err

    return refused


@pytest.fixture(scope="session")
def word_order():
    """Texts whose labels follow from the order of their words alone."""
    subjects = ["you", "we", "they", "people", "kids", "guests"]
    helpers = ["can", "will", "should", "must", "might"]
    verbs = ["swim", "leave", "read", "cook", "wait", "sing"]
    rows = []
    for subject, helper, verb in itertools.product(subjects, helpers, verbs):
        rows += [(f"{subject} {helper} {verb}", "tell"), (f"{helper} {subject} {verb}", "ask")]
    return rows
