"""A toy copy of the data folder, and training cut down to a few steps."""

import bz2
import json
import sys
from itertools import cycle, islice, product
from pathlib import Path

import pytest

from illocute.evaluation import metrics
from illocute.training.learners import optimisation
from recipes.data import english
from tests.support.parses import sentence

SWEDISH = {
    "assertion": "{}/x/PRON/2/nsubj {}/x/VERB/0/root/fin ././PUNCT/2/punct",
    "question": "{1}/x/VERB/0/root/fin {0}/x/PRON/1/nsubj ?/?/PUNCT/1/punct",
    "directive": "{1}/x/VERB/0/root/imp nu/nu/ADV/1/advmod {0}/x/PRON/1/nsubj",
    "expressive": "Åh/åh/INTJ/3/discourse {}/x/PRON/3/nsubj {}/x/VERB/0/root/fin",
}
WORDS = list(product(("du", "vi", "hon"), ("simmar", "läser", "väntar", "sjunger")))
KOREAN = [f"{a} {b}" for a in "밥물집차책옷꽃" for b in ("줘", "봐", "사", "왔어", "있니", "좋네")]
TURNS = [
    ("who rang the bell?", "Q|qw|qw", "none", ""),
    ("the neighbour.", "S|s|s", "ShortAns", "1"),
    ("okay.", "B|b|b", "Ack", "1"),
]


def write(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    content = "\n".join(lines).encode() + b"\n"
    path.write_bytes(bz2.compress(content) if path.suffix == ".bz2" else content)


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    data = tmp_path_factory.mktemp("data")
    feelings = cycle(["neutral", "positive", "neutral", "negative", "neutral"])
    parsed = [
        sentence(form.format(*words), speech_act=act, sentiment_label=next(feelings))[:-1]
        for words in WORDS
        for act, form in SWEDISH.items()
    ]
    for name in ("dev-set", "dev-train-set", "dev-test-set", "test-set", "test-set-upsampled"):
        write(data / f"swedish/{name}.conllu.bz2", parsed)
    write(data / "swedish/pool.txt.bz2", [f"I dag {verb} {who} gärna." for who, verb in WORDS])
    rules = [{"speech_act": act, "blocks": ["FIN_VERB", "SUBJECT"]} for act in SWEDISH]
    write(data / "swedish/rule-based.json", [json.dumps({"rules": rules})])

    write(data / "korean/fci_train_val.txt", [f"{n % 7}\t{x}" for n, x in enumerate(KOREAN)])
    write(data / "korean/fci_test.txt", [f"{n % 7}\t또 {x}" for n, x in enumerate(KOREAN)])
    write(data / "korean/ChatbotData.csv", ["Q,A", *(f"왜 {x},응 {x}" for x in KOREAN)])
    write(data / "korean/stylekqc/act/train.tsv", ["act\tsentence", "0\t밥 있니", "3\t밥 좀 줘"])
    write(data / "korean/nsmc/raw/1.json", [json.dumps([{"review": "정말 좋은 영화."}])])
    readings = [f"{n}\t{n}\t내일 {x}" for x in KOREAN[:12] for n in range(1, 6)]
    write(data / "korean/intodep.txt", readings)

    turns = [(who, *turn) for who, turn in zip(cycle("AB"), TURNS * 12)]
    for split in ("train", "val", "test"):
        lines = [f"{who}|{split}{n} {x}|{tags}" for n, (who, x, tags, *_) in enumerate(turns)]
        write(data / f"english/mrda_data/{split}/{split}.txt", lines)
        write(data / f"english/swda_data/{split}/{split}.txt", [x.rsplit("|", 2)[0] for x in lines])
    for name, meetings in (("train", ["train"]), ("more", ["train", "val"]), ("test", ["test"])):
        numbered = product(meetings, enumerate(turns, 1))
        rows = [f"{meeting}\t{n}\t{x}\t{back}" for meeting, (n, (*_, x, back)) in numbered]
        write(data / f"nsu/{name}.tsv", rows)
    talk = [f"{who}: {text}" + f" | {x} {back}" * bool(back) for who, text, _, x, back in turns]
    write(data / "nsu/written/home.txt", talk)
    return data


@pytest.fixture
def cook(data, monkeypatch, capsys):
    """Run a recipe's `main` on the toy data, with some of its constants changed."""
    monkeypatch.setattr(optimisation, "islice", lambda losses, _: islice(losses, 2))
    monkeypatch.setattr(metrics, "RESAMPLES", 5)
    monkeypatch.setattr(english, "NSU", data / "nsu")

    def cook(recipe, *arguments, **constants):
        for name, value in constants.items():
            monkeypatch.setattr(recipe, name, value)
        monkeypatch.setattr(sys, "argv", [Path(recipe.__file__).name, *map(str, arguments)])
        recipe.main()
        return capsys.readouterr().out

    return cook
