"""English from outside ICSI, as turns for a teacher to label, with the labels that are known."""

import random
import re
from collections.abc import Iterable
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

from illocute.data.utterances import Utterance
from recipes.data import ami
from recipes.data.multi import corpus

HELD_OUT_MEETINGS = ("ES2004", "IS1009", "TS3003")
SOURCES = {"written": 3000, "tatoeba": 36_000, "common_voice": 6000, "home_assistant": 1000}
"""The most sentences from each. The sources that are share-alike would bind the weights."""
RUNS = (1, 1, 1, 1, 1, 1, 2, 3, 5, 12)
"""How many unrelated sentences stand together, as they do when users tag a list."""
FINE = {
    "yes_no_question": "yes_no_question",
    "wh_question": "wh_question",
    "choice_question": "or_question",
    "command": "command",
    "inform": "statement",
    "thanks": "thanks",
    "apology": "apology",
}
"""The acts of `multi-fine` that `en-fine` has too."""
_DANGLING = re.compile(
    r"(?i)\b(u[hm]|mm|an?|the|and|but|or|so|if|because|of|to|is|like|that|i|we|\w)\W*$"
)


class Known(NamedTuple):
    turn: Utterance
    basic: str = ""
    """Its label in `en`, if that is known."""
    fine: str = ""


def meetings(data: Path, held_out: bool = False) -> list[Known]:
    """AMI, with final marks where MRDA would have them: AMI's own sentences span several acts."""
    found = []
    for act in ami.acts(data):
        if act.meeting.startswith(HELD_OUT_MEETINGS) == held_out:
            text, basic = _closed(act)
            found.append(Known(Utterance(text, speaker=act.speaker, dialogue=act.meeting), basic))
    return found


def _closed(act: ami.Act) -> tuple[str, str]:
    """The act's text with a final mark if it is complete, and its label if the tag tells it."""
    text = act.text.rstrip(",")
    words, unmarked = len(text.split()), text[-1:].isalnum()
    if act.tag == "fra":
        return text, "disruption" * (unmarked and words > 1)
    if act.tag == "stl" or (unmarked and _DANGLING.search(text) and act.tag != "bck"):
        return text, ""
    asks = text.endswith("?") or (unmarked and act.tag == "el.inf")
    if asks or act.tag.startswith("el."):
        return text + "?" * (unmarked and asks), "question" * asks
    return text + "." * unmarked, "statement" * (words > 3)


def sentences(items: Iterable[corpus.Item], held_out: bool = False) -> list[Known]:
    """Sentences of many genres, in short runs without speakers. Labelled ones are taken first."""
    rng, chosen = random.Random(0), []
    english = [item for item in items if item.language == "en" and item.held_out == held_out]
    rng.shuffle(english)
    english.sort(key=lambda item: (len(item.acts) != 1, not item.text.endswith("?")))
    for source, most in SOURCES.items():
        chosen += islice((item for item in english if item.source == source), most)
    rng.shuffle(chosen)
    runs = (str(number) for number in count() for _ in range(rng.choice(RUNS)))
    return [_sentence(item, run) for item, run in zip(chosen, runs, strict=False)]


def _sentence(item: corpus.Item, run: str) -> Known:
    """A typed sentence is complete, so it gets the final mark that its writer left out."""
    act = corpus.FINE.names[item.acts[0]] if len(item.acts) == 1 else ""
    text = item.text
    if text[-1:].isalnum() and act != "fragment":
        text += "?" if act.endswith("question") or _opens_a_question(text) else "."
    asks = act.endswith("question") or "?" in text[-2:]
    basic = "question" if asks else "statement" * (act not in ("fragment", "feedback", "agreement"))
    return Known(Utterance(text, dialogue=f"sentences {run}"), basic, FINE.get(act, ""))


def _opens_a_question(text: str) -> bool:
    opening = (
        r"(?i)(what|which|who|how|(where|when) (is|are)|is|are|does|(do|can|could|will) you)\b"
    )
    return bool(re.match(opening, text))
