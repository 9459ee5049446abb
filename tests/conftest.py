import io
import itertools
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
import tokenizers
import torch
import transformers
from hypothesis import settings

import illocute
from illocute.cli import main
from illocute.training.learners import student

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


@pytest.fixture(scope="session")
def en():
    return illocute.load("en")


@pytest.fixture(scope="session")
def nsu():
    return illocute.load("en-nsu")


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
    """Run a command that must fail with one line, beside any on the language, and return it."""

    def refused(*arguments, **options):
        result = run(*arguments, **options)
        assert result.status == 1
        (line,) = (x for x in result.err.splitlines(True) if "seems to be in another" not in x)
        assert line.startswith("illocute: ") and line.endswith("\n")
        return line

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


@pytest.fixture
def short_training(monkeypatch):
    monkeypatch.setattr(student, "FEWEST_STEPS", 80)


@pytest.fixture
def labelled(word_order):
    """Write two thirds of the texts to labelled.csv, and return the others with their labels."""
    rows = [row for row in word_order if not row[0].endswith(("sing", "wait"))]
    Path("labelled.csv").write_text("text,label\n" + "".join(f"{t},{label}\n" for t, label in rows))
    return {text: label for text, label in word_order if (text, label) not in rows}


@pytest.fixture(scope="session")
def encoder(tmp_path_factory, word_order):
    """A tiny untrained BERT in a folder."""
    words = ["[PAD]", "[UNK]", *sorted({word for text, _ in word_order for word in text.split()})]
    tokenizer = tokenizers.Tokenizer(
        tokenizers.models.WordLevel({w: i for i, w in enumerate(words)}, "[UNK]")
    )
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    folder = tmp_path_factory.mktemp("encoder")
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, pad_token="[PAD]"
    ).save_pretrained(folder)
    torch.manual_seed(0)
    config = transformers.BertConfig(
        vocab_size=len(words),
        hidden_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=40,
    )
    transformers.BertModel(config).save_pretrained(folder)
    return folder
