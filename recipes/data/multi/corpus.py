"""Every text that `multi` learns from, with what is known of its act."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from illocute.data.normalisation import tidy
from illocute.data.scheme import Scheme
from illocute.features.characters import wording
from recipes.data.multi import sources

HERE = Path(__file__).parent
FINE, COARSE = Scheme.load("multi-fine"), Scheme.load("multi")
HELD_OUT_ONE_IN = 16

_ASKS, _DIRECTS = "question", "directive"
_TELLS = "inform commissive expressive response fragment"
PARALLEL = (sources.tatoeba, sources.ntrex, sources.xsid)
MAPPED: dict[Callable[[Path], Iterator[sources.Text]], dict[str, str]] = {
    sources.swedish_forums: {
        "assertion": "inform promise response fragment",
        "question": _ASKS,
        "directive": f"{_DIRECTS} offer",
        "expressive": "inform expressive",
    },
    sources.korean_intentions: {
        "fragment": "fragment feedback",
        "statement": "inform commissive expressive response",
        "question": f"{_ASKS} command request",
        "command": _DIRECTS,
        "rhetorical_question": _ASKS,
    },
    sources.korean_styles: {
        "0": "choice_question command request",
        "1": "wh_question command request",
        "2": _DIRECTS,
        "3": _DIRECTS,
    },
    sources.ami_meetings: {
        "bck": "feedback agreement",
        "fra": "fragment feedback",
        "inf": _TELLS,
        "off": "commissive inform",
        "sug": f"{_DIRECTS} inform",
        "el.und": _ASKS,
    },
    sources.icsi_meetings: {
        "statement": _TELLS,
        "wh_question": "wh_question suggestion",
        "or_question": "choice_question",
        "backchannel": "feedback agreement",
        "acknowledgement": "feedback agreement",
        "accept": "agreement inform",
        "reject": "disagreement inform",
        "command": _DIRECTS,
    },
    sources.assistant_dialogues: {
        "REQUEST": f"{_ASKS} command request",
        "THANK_YOU": "thanks",
        "AFFIRM": "agreement inform",
        "NEGATE": "disagreement inform",
        "NOTIFY_SUCCESS": "inform",
    },
    sources.home_assistant: dict.fromkeys(
        ("HassTurnOn", "HassTurnOff", "HassLightSet", "HassStartTimer", "HassListAddItem"),
        "command request",
    ),
}
"""For the labels of each corpus that fit ours, the acts that a text with that label may have."""
PLAIN = (sources.subtitles, sources.common_voice, sources.film_comments)


class Item(NamedTuple):
    language: str
    text: str
    source: str
    acts: tuple[int, ...] = ()
    """The fine acts that it may have: one if it is labelled, and none if nothing is known."""
    held_out: bool = False


def _hash(text: str) -> str:
    return hashlib.sha256(text.strip().encode()).hexdigest()[:16]


def _is_held_out(original: str) -> bool:
    return int(_hash(wording(original)), 16) % HELD_OUT_ONE_IN == 0


def _fine_acts(names: str) -> tuple[int, ...]:
    """A coarse name stands for each of its fine acts."""
    wanted = set(names.split())
    groups = (COARSE.names[column] for column in COARSE.columns(FINE.names))
    return tuple(
        at for at, pair in enumerate(zip(FINE.names, groups, strict=True)) if wanted & {*pair}
    )


def written(folder: str) -> list[Item]:
    """The model-written sentences: a file for each language, and a heading for each act."""
    items = []
    for path in sorted((HERE / folder).glob("*.txt")):
        for section in f"\n{path.read_text('utf-8')}".split("\n## ")[1:]:
            name, *texts = filter(None, map(tidy, section.splitlines()))
            act = tuple(FINE.columns([name]))
            items += [Item(path.stem, text, folder, act, _is_held_out(text)) for text in texts]
    return items


def _public(data: Path) -> Iterator[Item]:
    lines = (HERE / "labels.tsv").read_text("utf-8").splitlines()
    labels = {key: (FINE.names.index(name),) for key, name in map(str.split, lines)}
    for source in (*PARALLEL, *MAPPED, *PLAIN):
        mapping = {tag: _fine_acts(names) for tag, names in MAPPED.get(source, {}).items()}
        for language, text, original in source(data):
            read = original if source in PARALLEL and original else text
            own = labels.get(_hash(read))
            acts = own or mapping.get(original, ())
            yield Item(
                language, tidy(text), source.__name__, acts, bool(own) and _is_held_out(read)
            )


def items(data: Path, folders: Sequence[str] = ("written",)) -> list[Item]:
    """Each public text, and each of these folders, once.

    None that is not held out has the wording of a test or a held-out text.
    """
    found: dict[str, Item] = {}
    for item in chain(*map(written, folders), _public(data)):
        if item.text not in found or (item.acts and not found[item.text].acts):
            found[item.text] = item
    barred = {wording(item.text) for item in found.values() if item.held_out and _is_long(item)}
    barred |= {wording(item.text) for item in written("test") if _is_long(item)} | {""}
    return [x for x in found.values() if x.held_out or wording(x.text) not in barred]


def _is_long(item: Item) -> bool:
    """Stock phrases are in every corpus, and a model has to learn them."""
    return len(item.text.encode()) > 20


def allowed(some: list[Item]) -> np.ndarray:
    """For each item, which fine acts it may have."""
    masks = {acts: np.isin(range(len(FINE.names)), acts) for acts in {item.acts for item in some}}
    masks[()] = np.ones(len(FINE.names), bool)
    return np.array([masks[item.acts] for item in some])
