"""Labelled Korean sentences, composed from the model-written phrases in ko_phrases*.toml."""

import random
import re
import tomllib
import unicodedata
from collections import Counter
from pathlib import Path

import numpy as np

from illocute.data.scheme import Scheme
from illocute.formats.examples import Examples

CLOSING = {"+ㄹ": "\u11af", "+ㅂ": "\u11b8", "+ㅆ": "\u11bb"}


def _chosen(pattern: str, rng: random.Random) -> str:
    return re.sub(r"\[(.*?)\]", lambda choice: rng.choice(choice[1].split("/")), pattern)


def turns(scheme: Scheme, per_pattern: int, seed: int = 0) -> Examples:
    """Everyday turns. A pattern with few forms repeats them, up to three times."""
    written = tomllib.loads(Path(__file__).with_name("ko_phrases_turns.toml").read_text("utf-8"))
    rng, labelled = random.Random(seed), Counter()
    for label, patterns in written.items():
        for pattern in re.split(r"[|\n]", patterns.strip()):
            labelled.update((_chosen(pattern, rng), scheme.find(label)) for _ in range(per_pattern))
    texts, labels = zip(
        *(pair for pair, n in labelled.items() for _ in range(min(n, 3))), strict=True
    )
    return Examples(scheme, list(texts), np.array(labels))


def compose(scheme: Scheme, per_pattern: int, seed: int = 0) -> Examples:
    phrases = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    actions = [action.split("|") for action in phrases["actions"]]
    actions += [["", f"{doing}하", f"{doing}해", f"{doing}하"] for doing in phrases["doings"]]
    rng = random.Random(seed)

    def sentence(pattern: str) -> str:
        thing, stem, eo, eu = rng.choice(actions)
        text = _chosen(pattern, rng).format(
            stem=f"{thing} {stem}",
            eo=f"{thing} {eo}",
            eu=f"{thing} {eu}",
            wh=rng.choice(phrases["question_words"]),
            issue=rng.choice(phrases["issues"]),
            fact=rng.choice(phrases["facts"]),
        )
        if pattern.startswith(("{stem", "{e", "꼭")) and rng.random() < 0.6:
            text = f"{rng.choice(phrases['settings'])} {text}"
        if rng.random() < 0.5:  # people often join an auxiliary verb to the word before it
            text = re.sub(r" (?=[주줘줄줬봐돼됩]\S*(?: |$))(?!주[방소차인말의])", "", text)
        for written, jamo in CLOSING.items():
            text = text.replace(written, jamo)
        return " ".join(unicodedata.normalize("NFC", text).split())

    labelled = {
        sentence(pattern): scheme.find(label)
        for label, patterns in phrases["patterns"].items()
        for pattern in patterns
        for _ in range(per_pattern)
    }
    return Examples(scheme, list(labelled), np.array(list(labelled.values())))
