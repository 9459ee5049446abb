"""English turns as other transcribers write them: MRDA has one spelling, and no commas."""

import random
import re

import numpy as np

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
    "huh?": ("huh?", "eh?", "mm?", "pardon?"),
}
_RESPELT = re.compile(
    rf"\b(?:{'|'.join(SPELLINGS).replace('.', '[.]').replace('?', '[?]')})(?![\w-])"
)
_ASIDE = re.compile(r"\b(uh|um|er|erm|well|oh|yeah|yes|no|okay|right|so|you know|i mean) (?=\w)")


def respelt(texts: list[str], seeds: np.random.Generator) -> list[str]:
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
