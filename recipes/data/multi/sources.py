"""The texts of the public pools, by language."""

import csv
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import yaml

from illocute.data.scheme import Scheme
from illocute.formats.examples import Examples, read_examples, read_texts
from recipes.bundled.sv import model_labelled
from recipes.data import ami
from recipes.data.english import dialogues

_CODES = """
ar ara arb, bg bul, ca cat, cs ces, da dan, de deu, el ell, en eng, es spa, et est, fa pes fas,
fi fin, fr fra, he heb, hi hin, hu hun, id ind, it ita, ja jpn, ko kor, nl nld, no nb nob, pl pol,
pt por, ro ron, ru rus, sv swe, th tha, tr tur, uk ukr, vi vie, zh cmn zho,
hr hrv, lt lit, lv lvs lav, sk slk, sl slv, sr srp, is isl
"""
LANGUAGE_OF = {code: row.split()[0] for row in _CODES.split(",") for code in row.split()}
"""From the codes that the sources use to ours."""
LANGUAGES = tuple(dict.fromkeys(LANGUAGE_OF.values()))


class Text(NamedTuple):
    language: str
    text: str
    original: str = ""
    """What it is a translation of, or its label in a corpus that has its own; else empty."""


def _lines(path: Path) -> list[str]:
    return [line.strip() for line in path.read_text("utf-8-sig").rstrip("\n").split("\n")]


def _by_language(paths: Iterator[Path], code: str) -> Iterator[tuple[str, Path]]:
    """Those of the files whose language we cover. `code` finds its code in a path."""
    for path in sorted(paths):
        if (found := re.search(code, path.as_posix())) and found[1] in LANGUAGE_OF:
            yield LANGUAGE_OF[found[1]], path


def tatoeba(data: Path) -> Iterator[Text]:
    files = sorted(data.glob("pools/tatoeba/data/tatoeba/v1/*.eng"))
    for language, english in _by_language(iter(files), r"tatoeba\.(\w+)-eng"):
        translated = english.with_suffix("." + english.name[8:11])
        for text, original in zip(_lines(translated), _lines(english), strict=True):
            yield Text(language, text, original)
    for english in files:
        yield from (Text("en", text) for text in _lines(english))


def ntrex(data: Path) -> Iterator[Text]:
    folder = data / "pools/ntrex/NTREX-128"
    english = _lines(folder / "newstest2019-src.eng.txt")
    for language, path in _by_language(folder.glob("*.txt"), r"-(?:ref|src)\.([a-z]+)"):
        for text, original in zip(_lines(path), english, strict=True):
            yield Text(language, text, original)


def xsid(data: Path) -> Iterator[Text]:
    files = data.glob("pools/xsid/data/*/*.conll")
    for language, path in _by_language(files, r"/(\w+)\.\w+\.conll"):
        for block in path.read_text("utf-8").split("\n\n"):
            if text := (said := dict(re.findall(r"(?m)^# (\S+) = (.*)", block))).get("text"):
                yield Text(language, text, said.get("text-en", text))


def subtitles(data: Path) -> Iterator[Text]:
    """In each language, the commonest first."""
    files = data.glob("pools/subtitle-phrases/bld/top_sentences/*.csv")
    for language, path in _by_language(files, r"/([a-z]+)\w*_top_sentences\.csv"):
        with path.open(encoding="utf-8", newline="") as file:
            yield from (Text(language, row["sentence"]) for row in csv.DictReader(file))


def common_voice(data: Path) -> Iterator[Text]:
    files = data.glob("pools/common-voice/server/data/*/*.txt")
    for language, path in _by_language(files, r"server/data/([a-z]+)"):
        yield from (Text(language, text) for text in _lines(path) if text)


def home_assistant(data: Path) -> Iterator[Text]:
    """The `original` is the name of the intent."""
    files = data.glob("pools/home-assistant/tests/*/Hass*/*.yaml")
    for language, path in _by_language(files, r"home-assistant/tests/([a-z]+)"):
        for test in yaml.load(path.read_bytes(), yaml.CBaseLoader).get("tests") or ():
            yield from (Text(language, text, path.parent.name) for text in test["sentences"])


def assistant_dialogues(data: Path) -> Iterator[Text]:
    """SGD's turns, cut into sentences. The `original` is the act of a turn that has but one."""
    for path in sorted(data.glob("english/sgd/dev/dialogues_*.json")):
        for dialogue in json.loads(path.read_bytes()):
            for turn in dialogue["turns"]:
                acts = {action["act"] for frame in turn["frames"] for action in frame["actions"]}
                sentences = re.split(r"(?<=[.?!]) +", turn["utterance"])
                act = min(acts) if len(acts) == len(sentences) == 1 else ""
                yield from (Text("en", sentence, act) for sentence in sentences)


def ami_meetings(data: Path) -> Iterator[Text]:
    return (Text("en", act.text, act.tag) for act in ami.acts(data))


def icsi_meetings(data: Path) -> Iterator[Text]:
    return _with_labels("en", dialogues(data, "mrda", ["train"], Scheme.load("en-fine")))


def swedish_forums(data: Path) -> Iterator[Text]:
    folder, scheme = data / "swedish", Scheme.load("sv")
    pool = read_texts([folder / "pool.txt.bz2"])
    yield from _with_labels("sv", read_examples([folder / "dev-train-set.conllu.bz2"], scheme))
    yield from _with_labels("sv", model_labelled(pool, scheme))
    yield from (Text("sv", text) for text in pool)


def korean_intentions(data: Path) -> Iterator[Text]:
    return _with_labels("ko", read_examples([data / "korean/fci_train_val.txt"], Scheme.load("ko")))


def korean_styles(data: Path) -> Iterator[Text]:
    rows = (line.split("\t") for line in _lines(data / "korean/stylekqc/act/train.tsv")[1:])
    return (Text("ko", text, act) for act, text in rows)


def _with_labels(language: str, examples: Examples) -> Iterator[Text]:
    for text, label in zip(examples.texts, examples.labels, strict=True):
        yield Text(language, text, examples.scheme.names[label])


def film_comments(data: Path) -> Iterator[Text]:
    for path in sorted(data.glob("korean/nsmc/raw/*.json")):
        yield from (Text("ko", row["review"]) for row in json.loads(path.read_bytes()))
