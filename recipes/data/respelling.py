"""English turns as other transcribers write them: MRDA has one spelling, and no commas."""

import random
import re
from collections.abc import Callable

import numpy as np

from illocute.features.characters import without_marks

Style = Callable[[list[str]], list[str]]

SPELLINGS = {
    "uhhuh": ("uh-huh", "uh huh", "mm", "mm", "mhm", "mm-hmm", "mm-hm", "mm hm", "mmm", "aha"),
    "huhuh": ("uh-uh", "mm-mm", "nah"),
    "uhuh": ("uh-uh", "mm-mm", "nah"),
    "um": ("erm", "erm", "umm", "em"),
    "uh": ("er", "er", "ah"),
    "yeah": ("yeah", "yeah", "yes", "aye", "yeh", "yea", "yup"),
    "okay": ("okay", "ok", "OK", "alright"),
    "oh": ("oh", "oh", "ooh", "ah", "och"),
    "because": ("because", "cos", "'cause"),
    "huh.": ("hmm.", "hm.", "mm."),
    "huh?": ("huh?", "eh?", "eh?", "mm?", "pardon?", "you what?"),
}
_RESPELT = re.compile(
    rf"\b(?:{'|'.join(SPELLINGS).replace('.', '[.]').replace('?', '[?]')})(?![\w-])"
)
_ASIDE = re.compile(r"\b(uh|um|er|erm|well|oh|yeah|yes|no|okay|right|so|you know|i mean) (?=\w)")
_FINAL_MARKS = re.compile(r"(?<=\w)[.?!]+$")


def respelt(texts: list[str], seeds: np.random.Generator) -> list[str]:
    """With other spellings and commas, and other marks for the same endings."""
    rng = random.Random(seeds.random())
    commas = rng.random()
    if commas < 0.25:
        texts = [_ASIDE.sub(lambda m: m[1] + rng.choice((", ", ", ", " ")), text) for text in texts]
    elif commas < 0.5:
        texts = [text.replace(",", "") for text in texts]
    if rng.random() < 0.35:
        texts = [_RESPELT.sub(lambda m: rng.choice(SPELLINGS[m[0]]), text) for text in texts]
    endings = rng.random()
    if endings < 0.06:  # as in a chat: question marks, but no full stops
        texts = [text.removesuffix(".") or text for text in texts]
    elif endings < 0.2:  # a turn that is broken off gets a mark of its own
        mark = rng.choice(("...", "…", " -", " --", "—", ","))
        texts = [text + mark * text[-1:].isalnum() for text in texts]
    elif endings < 0.25:
        texts = [re.sub(r"\.$", rng.choice("..!"), text) for text in texts]
    return texts


def restyled(texts: list[str], seeds: np.random.Generator) -> list[str]:
    """Respelt, and at times in a style of transcription that tells less than full marks do."""
    texts, style = respelt(texts, seeds), seeds.random()
    if style < 0.1:
        return full_stops_only(texts, broken_too=style < 0.04)
    return without_final_marks(texts) if style < 0.16 else texts


def full_stops_only(texts: list[str], broken_too: bool = False) -> list[str]:
    """Some transcribers also close a turn that is broken off."""
    stopped = [re.sub(r"[?!]+", ".", text) for text in texts]
    return [text + "." * (broken_too and text[-1:].isalnum()) for text in stopped]


def without_final_marks(texts: list[str]) -> list[str]:
    return [_FINAL_MARKS.sub("", text) for text in texts]


def bare(texts: list[str]) -> list[str]:
    """Without apostrophes too."""
    return [without_marks(text) or text for text in texts]


STYLES: dict[str, Style] = {
    "full stops only": full_stops_only,
    "no final mark": without_final_marks,
    "bare": bare,
}
