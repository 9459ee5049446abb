"""Short dialogues that end in a fragment, with the sentence that it stands for."""

import re
from typing import NamedTuple


class Case(NamedTuple):
    label: str
    turns: list[dict[str, str]]
    sentences: list[str]
    """The right answers. There are none if it must get nothing."""

    def bare(self):
        return self._replace(turns=[turn | {"text": bare(turn["text"])} for turn in self.turns])


def bare(text):
    return " ".join(re.findall(r"[\w']+", text.lower()))


def dialogue(texts):
    turns, speaker = [], 1
    for text in texts:
        speaker ^= not text.startswith("+ ")
        turns.append({"text": text.removeprefix("+ "), "speaker": "AB"[speaker]})
    return turns


def read_cases(path):
    rows = [x.split(" | ") for x in path.read_text("utf-8").splitlines() if not x.startswith("#")]
    return [
        Case(label, dialogue(talk.split(" / ")), [x for x in sentences if x != "-"])
        for label, talk, *sentences in rows
    ]
