"""Score resolved fragments against people's rewritings, and against held-back cases of our own.

Each dialogue is tagged by en-nsu, as written and bare. The measure is the F1 of pairs of adjacent
words, against the nearest rewriting.
"""

import argparse
import json
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np

import illocute
from illocute.evaluation.report import table
from illocute.models.resolution.words import AUXILIARIES, parser
from tests.support.fragments import Case, bare, dialogue, read_cases

WH = re.compile(r"(?i)(?:\w+ )?(?:who|what|when|where|why|how|which)\b")
ADVERBIAL = re.compile(rf"(?i)(when|where|why|how) (?:{'|'.join(AUXILIARIES)}) ")


def pair_f1(one: str, other: str) -> float:
    ours, theirs = (Counter(pairwise(bare(text).split())) for text in (one, other))
    return 2 * (ours & theirs).total() / max(ours.total() + theirs.total(), 1)


def glued(case: Case) -> str:
    """A sluice in place of the wh-word of the last question; an answer after that question."""
    *earlier, fragment = (turn["text"] for turn in case.turns)
    questions = [text for text in earlier if text.endswith("?")]
    last = re.split(r"(?<=[.?!])\s+", (questions or earlier)[-1])[-1]
    last = re.sub(r"(?i)^(who|what|when|where|why|how|which)\b", "", last)
    return f"{fragment} {last}" if case.label == "Sluice" else f"{last} {fragment}"


def _lemmas(text: str, *kinds: str) -> set[str]:
    return {word.lemma_.lower() for word in parser().document(text) if word.pos_ in kinds}


def _in_part(name: object, part: str) -> bool:
    return zlib.crc32(str(name).encode()) % 2 == (part == "test")


def canard(data: Path, part: str) -> Iterator[tuple[str, Case]]:
    """Its few sluices; and its questions that add only a wh-word, cut down to that word."""
    for row in json.loads((data / "english/canard/data/release/dev.json").read_bytes()):
        asked, earlier = row["Question"], [text.strip() for text in row["History"][2:][-2:]]
        if not (earlier and _in_part(row["QuAC_dialog_id"], part) and WH.match(asked)):
            continue
        if len(asked.split()) <= 4 and not _lemmas(asked, "VERB", "AUX"):
            yield "CANARD, sluices", Case("Sluice", dialogue([*earlier, asked]), [row["Rewrite"]])
        elif wh := ADVERBIAL.match(asked):
            content = "NOUN", "PROPN", "VERB", "ADJ"
            words = _lemmas(asked, *content)
            if words and words <= _lemmas(" ".join(earlier), *content):
                turns = dialogue([*earlier, f"{wh[1]}?"])
                yield (
                    "CANARD, questions cut to sluices",
                    Case("Sluice", turns, [asked, row["Rewrite"]]),
                )


def gecor(data: Path, part: str) -> Iterator[tuple[str, Case]]:
    """Replies to a question that have no verb, and were rewritten with one."""
    (file,) = (data / "english/gecor").glob("CamRest676*/*.json")
    for number, talk in enumerate(json.loads(file.read_bytes())):
        for before, turn in pairwise(talk["dial"] if _in_part(number, part) else ()):
            asked, said = before["sys"]["sent"].strip(), turn["usr"]["transcript"].strip()
            whole = turn["usr"]["transcript_complete"]
            replies = asked.endswith("?") and len(said.split()) <= 6 and not WH.match(said)
            replies = replies and bare(whole) != bare(said)
            if replies and not _lemmas(said, "VERB", "AUX") and _lemmas(whole, "VERB", "AUX"):
                yield "GECOR, answers", Case("ShortAns", dialogue([asked, said]), [whole])


def own() -> Iterator[tuple[str, Case]]:
    for case in read_cases(Path(__file__).with_name("fragments.txt")):
        if case.sentences:
            yield "ours, sluices" if case.label == "Sluice" else "ours, other classes", case


def nearest(sentence: str | None, case: Case) -> float:
    return max(pair_f1(sentence or "", other) for other in case.sentences)


def resolved(cases: list[Case]) -> list[str | None]:
    model = illocute.load("en-nsu")
    return [model.tag(case.turns, resolve=True)[-1].resolved for case in cases]


def scores(name: str, cases: list[Case]) -> list[object]:
    ours, of_bare = resolved(cases), resolved([case.bare() for case in cases])
    f1, given = np.array(list(map(nearest, ours, cases))), np.array(list(map(bool, ours)))
    glue = np.array([nearest(glued(case), case) for case in cases])
    where_given = [float(x[given].mean()) if given.any() else "" for x in (f1, glue)]
    whole = float(f1.mean()), float(np.mean(list(map(nearest, of_bare, cases)))), float(glue.mean())
    return [name, len(cases), int(given.sum()), *whole, *where_given]


if __name__ == "__main__":
    command = argparse.ArgumentParser(description=__doc__)
    command.add_argument("data", type=Path)
    command.add_argument("--part", choices=("development", "test"), default="test")
    options = command.parse_args()
    sets: dict[str, list[Case]] = {}
    held_back = own() if options.part == "test" else ()
    for name, case in (
        *canard(options.data, options.part),
        *gecor(options.data, options.part),
        *held_back,
    ):
        sets.setdefault(name, []).append(case)
    head = ["set", "fragments", "resolved", "F1", "bare", "glue", "F1 where resolved", "glue there"]
    print(table(head, [scores(*named) for named in sorted(sets.items())]))
