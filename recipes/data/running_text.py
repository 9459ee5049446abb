"""Texts of several sentences or acts, with known boundaries: turns of talk, and the pools joined.

A text is a list of parts, each but the last with the space that follows it.
"""

import random
import re
import tomllib
import zlib
from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from illocute.data.scheme import Scheme
from illocute.data.utterances import Utterance
from illocute.features.characters import without_marks
from illocute.features.gaps import Words
from recipes.data import ami
from recipes.data.english import NSU, dialogues, written
from recipes.data.multi import sources

LISTS = {
    name: words.split()
    for name, words in tomllib.loads(
        Path(__file__).with_name("abbreviations.toml").read_text("utf-8")
    ).items()
}
SOURCES = {
    sources.common_voice: 1.0,
    sources.tatoeba: 2.0,
    sources.ntrex: 1.0,
    sources.subtitles: 1.0,
    sources.xsid: 0.7,
    sources.home_assistant: 0.4,
    sources.assistant_dialogues: 1.0,
    sources.swedish_forums: 0.7,
    sources.korean_styles: 1.0,
    sources.korean_intentions: 1.0,
}
"""Each with its weight, which is multiplied by the root of its size in a language."""
NEWS_PARTS = {"train": slice(1700), "val": slice(1700, 1800), "test": slice(1800, None)}
"""NTREX is parallel and in the order of its articles, so the same lines are held out everywhere."""
UNSPACED = ("zh", "ja")
STOPS = {"zh": "。", "ja": "。", "hi": "।", "th": ""}
QUOTES = ('""', '""', '""', "“”", "''", "‘’", "””", "„“", "«»", "»«", ("« ", " »"), "()")
REPORTS = {
    "en": "{} asked.|{} said.|{} replied.|{} shouted.|{} whispered.|{} cried.|{} asked quietly."
    "|{} asked her.|{} said with a smile.|{} wondered.|{} yelled.|{} called out.|{} demanded."
    "|{} exclaimed.|{} asked, looking up.|{} answered.|{} added.|I asked.|I said.",
    "zh": "他问。|她说。|他喊道。|妈妈问道。|我问。|她问道。",
    "ja": "と彼は聞いた。|と彼女は言った。|と尋ねた。|って言ってた。",
    "ko": "라고 그가 물었다.|하고 그녀가 말했다.|라고 했다.|하고 물었다.",
    "hi": "उसने पूछा।|उसने कहा।|माँ ने पूछा।",
    "ar": "سأل الرجل.|قالت.|سألت أمي.",
    "fa": "او پرسید.|او گفت.",
    "he": "הוא שאל.|היא אמרה.|שאלה אמא.",
}
EMOJI = ("😀", "😂😂", "❤️", "👍", ":)", ":D", "~", "✨")
_FINAL = re.compile(r"[.?!…。？！।؟;۔]\W*$")
_INNER = re.compile(r"(\w*)([.?!…。？！।؟]+)(\W*)(?=(\w))")
_SENTENCES = re.compile(r"(?<=[^A-Z][.?!]) +(?=[A-Z])")
_UNLIKE_WORDS = re.compile(r"(?<!\w)['-]|['-](?!\w)|[^\w\s'-]")
_NAME = re.compile(r"(?<=\w )(?=[A-ZА-Я]\w)")
_ABBREVIATIONS = {word for kind in ("leading", "numbering", "closing") for word in LISTS[kind]}

Turn = list[str]


class Pool(NamedTuple):
    language: str
    source: str
    weight: float
    sentences: list[str]


def turns(said: Iterable[tuple[object, str]]) -> list[Turn]:
    """A turn is all that one speaker says before another does."""
    return [[text for _, text in run] for _, run in groupby(said, lambda pair: pair[0])]


def corpus_turns(data: Path, corpus: str, split: str) -> list[Turn]:
    """Of `mrda` or `swda`."""
    scheme = Scheme.load("en") if corpus == "mrda" else None
    return _worded_turns(dialogues(data, corpus, [split], scheme).in_context.turns)


def mrda_floors(data: Path) -> list[Turn]:
    """The training turns of several acts, with no backchannel to end one: so more boundaries."""
    meetings = dialogues(data, "mrda", ["train"], Scheme.load("en"))
    said = zip(meetings.utterances, meetings.labels, strict=True)
    units = (unit for unit, label in said if meetings.scheme.names[label] != "backchannel")
    return [turn for turn in _worded_turns(units) if len(turn) > 1]


def _worded_turns(units: Iterable[Utterance]) -> list[Turn]:
    worded = (unit for unit in units if any(map(str.isalnum, unit.text)))
    return turns(((unit.file, unit.speaker), unit.text.strip()) for unit in worded)


def _by_sentence(said: Iterable[tuple[object, str]]) -> list[Turn]:
    return turns((who, part) for who, text in said for part in _SENTENCES.split(text))


def ami_turns(data: Path) -> list[Turn]:
    """AMI lets an act run over a full stop, and MRDA does not, so its acts are cut there too."""
    return _by_sentence(((act.meeting, act.speaker), act.text) for act in ami.acts(data))


def everyday_turns() -> list[Turn]:
    units = written(sorted((NSU / "written").glob("*.txt"))).in_context.turns
    return _by_sentence(((unit.dialogue, unit.speaker), unit.text) for unit in units)


def _is_one_sentence(text: str) -> bool:
    for word, mark, after, following in _INNER.findall(text):
        short = len(word) < 2 or word.lower() in _ABBREVIATIONS or word[-2:].isdigit()
        attached = not after and ord(following) < 0x3000
        reported = after.strip() and following.islower()
        if not (reported or (mark == "." and (short or attached))):
            return False
    return any(map(str.isalnum, text))


def pools(data: Path) -> dict[str, list[Pool]]:
    """The single sentences of the pools, in the parts `train`, `val` and `test`."""
    parts = defaultdict(list)
    for source, weight in SOURCES.items():
        found = defaultdict(list)
        for language, text, original in source(data):
            if original != "fragment":
                found[language].append(text.strip())
        for language, texts in found.items():
            divided = defaultdict(list)
            if source is sources.ntrex:
                divided.update({part: texts[:1997][lines] for part, lines in NEWS_PARTS.items()})
            else:
                for text in dict.fromkeys(texts):
                    lot = zlib.crc32(without_marks(text).lower().encode()) % 50
                    divided[{0: "test", 1: "val"}.get(lot, "train")].append(text)
            for part, chosen in divided.items():
                if sentences := list(filter(_is_one_sentence, chosen)):
                    share = weight * len(sentences) ** 0.5
                    parts[part].append(Pool(language, source.__name__, share, sentences))
    return dict(parts)


def bare(text: str) -> str:
    """In small letters, with no marks but the apostrophes and hyphens inside words."""
    return " ".join(_UNLIKE_WORDS.sub(_kept_if_combining, text.lower()).split())


def _kept_if_combining(found: re.Match[str]) -> str:
    return " " if found[0].isascii() else without_marks(found[0]) or " "


def spaced(parts: list[str], space: str = " ") -> list[str]:
    return [part + space for part in parts[:-1]] + parts[-1:]


def finished(sentence: str, language: str) -> str:
    sentence = sentence[0].upper() + sentence[1:]
    return sentence if _FINAL.search(sentence) else sentence + STOPS.get(language, ".")


def _unmarked(sentence: str) -> str:
    return _FINAL.sub("", sentence) or sentence


def _with_difficulty(sentence: str, language: str, rng: random.Random) -> str:
    """Quotes, abbreviations and the like, of which the pools have too few."""
    lot = rng.random()
    if lot < 0.2:
        opening, closing = rng.choice(("「」", "“”", '""') if language in UNSPACED else QUOTES)
        quoted = opening + sentence + closing
        if language in REPORTS and sentence[-1] not in ".।" and rng.random() < 0.5:
            name = rng.choice(("Tom", "Mary", "Anna", "John", "Mum", "Mr. Lee", "Okoro", "Zelda"))
            report = rng.choice(REPORTS[language].split("|")).format(name)
            return quoted + " " * (language not in UNSPACED) + report
        return quoted
    if lot < 0.3:
        return _NAME.sub(rng.choice(LISTS["before_names"]) + " ", sentence, 1)
    if lot < 0.36 and sentence[-1] == ".":
        ending = rng.choice(
            (*LISTS["endings"], *[f"{rng.randrange(10 ** rng.randint(1, 4))}."] * 9)
        )
        return f"{sentence[:-1]} {ending}"
    if lot < 0.38:
        company = f"Acme {rng.choice(LISTS['after_names'])} "
        return _NAME.sub(company if language != "de" else f"{rng.randint(1, 31)}. ", sentence, 1)
    if lot < 0.4:
        return f"{rng.choice((*LISTS['before_names'], *'123456789')).rstrip('.')}. {sentence}"
    if lot < 0.41:
        return f"{sentence}[{rng.randint(1, 30)}]"
    if lot < 0.44 and len(words := sentence.split()) > 3:
        at = rng.randrange(1, len(words) - 1)
        words[at] += rng.choice(("...", "…", " (!)", " (?)", " 😀"))
        return " ".join(words)
    return sentence


def _as_in_chat(sentence: str, rng: random.Random) -> str:
    lot = rng.random()
    if lot < 0.35:
        return (
            rng.choice((sentence, _unmarked(sentence))) + rng.choice(("", " ")) + rng.choice(EMOJI)
        )
    if lot < 0.55:
        return _unmarked(sentence) + rng.choice(("...", "…", "!", "!!", "..", "?!"))
    return sentence


def joined(pool: Pool, other: Pool, rng: random.Random) -> list[str]:
    """Some sentences of two pools of one language, in one of the ways in which people write."""
    language, count = pool.language, rng.choice((1, 1, 1, 1, 2, 2, 2, 3, 3, 4, 6))
    parts = [rng.choice(rng.choice((pool, pool, other)).sentences) for _ in range(count)]
    space, lot = "" if language in UNSPACED and rng.random() < 0.7 else " ", rng.random()
    if lot < 0.55:
        stripped = without_marks if rng.random() < 0.25 else str
        parts = [stripped(bare(part)) for part in parts]
        return spaced(parts if space else [part.replace(" ", "") for part in parts], space)
    parts = [finished(part, language) for part in parts]
    if lot < 0.78:
        parts = [_with_difficulty(part, language, rng) for part in parts]
    elif lot < 0.84:
        parts = list(map(_unmarked, parts))
    else:
        parts = [_as_in_chat(part, rng) for part in parts]
        small = rng.choice((0, 0, 1, count))
        parts = [part.lower() if at >= count - small else part for at, part in enumerate(parts)]
        if language == "ko" and rng.random() < 0.3 and not any(p[-1].isalnum() for p in parts):
            space = ""
    return spaced(parts, space)


def transcribed(turn: Turn, rng: random.Random) -> list[str]:
    """A turn in one of the ways in which talk is written down."""
    lot = rng.random()
    if lot < 0.22:
        return spaced(turn)
    if lot < 0.25:
        return spaced([part[0].upper() + part[1:] for part in turn])
    if lot < 0.28:
        return spaced([part.lower() for part in turn])
    parts = list(map(bare, turn))
    if lot < 0.34:
        parts = [part.replace("'", "").replace("-", "") for part in parts]
    elif lot < 0.38:
        parts = [re.sub(r"\bi\b", "I", part) for part in parts]
    return spaced(parts)


class Corpora(NamedTuple):
    mrda: list[Turn]
    mrda_val: list[Turn]
    ami: list[Turn]
    everyday: list[Turn]
    pools: dict[str, list[Pool]]
    mrda_floors: list[Turn]


def corpora(data: Path) -> Corpora:
    mrda = (corpus_turns(data, "mrda", split) for split in ("train", "val"))
    others = ami_turns(data), everyday_turns()
    return Corpora(*mrda, *others, pools(data), mrda_floors(data))


def from_pools(pools: list[Pool], count: int, rng: random.Random) -> list[list[str]]:
    of_language = defaultdict(list)
    for pool in pools:
        of_language[pool.language].append(pool)
    chosen = rng.choices(pools, [pool.weight for pool in pools], k=count)
    return [joined(pool, rng.choice(of_language[pool.language]), rng) for pool in chosen]


def boundaries(texts: list[list[str]], words: Words) -> np.ndarray:
    """For each word, whether a part ends after it."""
    ends = np.cumsum([len(part) for text in texts for part in text])
    found = np.zeros(len(words.starts), bool)
    found[np.searchsorted(words.starts, ends) - 1] = True
    return found
