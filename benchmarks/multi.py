"""Score `multi` on telling, asking and directing, in text that it has not learnt from.

A corpus that is not in the data folder is left out. Fails below a floor.
"""

import argparse
import csv
import json
import random
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import illocute
from benchmarks.timing import best_rates, trained_fasttext
from illocute.evaluation.report import table
from illocute.models.base import Model
from recipes.data.multi import corpus
from recipes.data.multi.scores import broad_items, broad_scores, examples_of

TIMED = 50_000
Rows = Iterator[tuple[str, str]]
"""Texts with the labels of their corpus."""


def german_tweets(data: Path) -> Rows:
    for path in data.glob("acts/german-tweets/data/*.json"):
        for tweet in json.loads(path.read_bytes()).values():
            for sentence in tweet["tweet"]["sentences"].values():
                yield sentence["text"].replace("|LBR|", "").strip(), sentence["stype"]


def chinese_television(data: Path) -> Rows:
    for path in data.glob("acts/cped/data/CPED/test_split.csv"):
        with path.open(encoding="utf-8-sig", newline="") as file:
            yield from ((row["Utterance"], row["DA"]) for row in csv.DictReader(file))


def labelled(pattern: str, column: str | None = None) -> Callable[[Path], Rows]:
    def rows(data: Path) -> Rows:
        if files := sorted(data.glob(pattern)):
            examples = illocute.read(files, label_column=column)
            for text, label in zip(examples.texts, examples.labels, strict=True):
                yield text, examples.scheme.names[label]

    return rows


CORPORA = {
    "Swedish forums": (
        labelled("swedish/test-set.conllu.bz2"),
        ("assertion expressive", "question", "directive"),
    ),
    "German tweets": (german_tweets, ("decl excl", "f w-f alt-f", "imp")),
    "Chinese television": (
        chinese_television,
        ("statement-non-opinion statement-opinion", "question", "command"),
    ),
    "Korean, 3i4K": (labelled("korean/fci_test.txt"), ("1", "2", "3")),
    "English conversation, GUM": (
        labelled("formats/GUM*.conllu", "s_type"),
        ("decl", "q wh", "imp"),
    ),
}
"""Each one's reader, and its labels for telling, for asking and for directing."""
FLOORS = {"model-written, 32 languages": (0.95, 0.9), "Swedish forums": (0.82, 0.72)}


def test_sets(data: Path) -> Iterator[tuple[str, list[str], list[str]]]:
    own = corpus.written("test")
    yield "model-written, 32 languages", *broad_items(own)
    yield "model-written, English", *broad_items([x for x in own if x.language == "en"])
    for name, (read, labels) in CORPORA.items():
        acts = zip(labels, ("telling", "asking", "directing"), strict=True)
        broad = {label: act for some, act in acts for label in some.split()}
        if rows := [(text, broad[label]) for text, label in read(data) if label in broad]:
            yield name, [text for text, _ in rows], [act for _, act in rows]


def speed(model: Model, data: Path) -> str:
    """Beside fastText with words only, trained on the same labels."""
    items, rng = corpus.items(data), random.Random(0)
    known = examples_of([item for item in items if len(item.acts) == 1], model.scheme)
    peer = trained_fasttext(known.labels, known.texts, epoch=1)
    english = [x for x in items if (x.language, x.source) == ("en", "common_voice")]
    rows = []
    for name, some in (("39 languages, mixed", items), ("English", english)):
        texts = [item.text for item in rng.sample(some, TIMED)]
        few = texts[: TIMED // 10]
        jobs = {
            "ours": (lambda t=texts: model.tag(t, threads=1).labels, len(texts)),
            "theirs": (lambda t=texts: peer.predict(t), len(texts)),
            "one": (lambda t=few: [model.tag([x])[0].label for x in t], len(few)),
            "their one": (lambda t=few: [peer.predict([x]) for x in t], len(few)),
        }
        ours, theirs, one, their_one = best_rates(jobs).values()
        rows.append(
            (name, round(ours), f"{ours / theirs:.1f}", round(one), f"{one / their_one:.1f}")
        )
    header = ["in bulk", "times fastText", "one text a call", "times fastText"]
    return table(["texts a second, one core", *header], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that 'illocute data all' fills")
    parser.add_argument("-m", "--model", default="multi")
    parser.add_argument("--speed", action="store_true", help="time it instead of scoring it")
    given = parser.parse_args()
    model = illocute.load(given.model)
    if given.speed:
        print(speed(model, given.data))
        return
    rows = [(name, len(x), *broad_scores(model, x, y)) for name, x, y in test_sets(given.data)]
    print(table(["balanced accuracy", "texts", "as written", "bare"], rows))
    failures = [
        f"{name}: {score:.3f} is below {floor}"
        for name, _, *scores in rows
        for score, floor in zip(scores, FLOORS.get(name, (0, 0)), strict=True)
        if score < floor
    ]
    sys.exit("\n".join(failures) or None)


if __name__ == "__main__":
    main()
