"""The AMI meetings, from their stand-off XML."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

_ID, _NITE = re.compile(r"id\((.*?)\)"), "{http://nite.sourceforge.net/}"
_ATTACHED = re.compile(r" (?=[.,?!])")


class Act(NamedTuple):
    meeting: str
    start: float
    speaker: str
    text: str
    tag: str
    """AMI's own name, such as `inf`, `sug` or `el.inf`."""


def acts(data: Path) -> list[Act]:
    """Every act that has words, meeting by meeting, in the order in which they began."""
    corpus = data / "english/ami/data/AMI/corpus"
    types = ElementTree.parse(corpus / "ontologies/da-types.xml").iter()
    tags = {kind.get(f"{_NITE}id"): kind.get("name") for kind in types}
    files = corpus.glob("dialogueActs/*.dialog-act.xml")
    return sorted(act for file in files for act in _of_speaker(file, tags))


def _of_speaker(file: Path, tags: dict) -> Iterator[Act]:
    meeting, speaker, *_ = file.name.split(".")
    words = ElementTree.parse(file.parents[1] / f"words/{meeting}.{speaker}.words.xml").getroot()
    places = {word.get(f"{_NITE}id"): at for at, word in enumerate(words)}
    for act in ElementTree.parse(file).getroot():
        kind, span = act.find(f"{_NITE}pointer"), act.find(f"{_NITE}child")
        if kind is None or span is None:
            continue
        ends = [places[name] for name in _ID.findall(span.get("href"))]
        said = [word for word in words[ends[0] : ends[-1] + 1] if word.tag == "w"]
        text = _ATTACHED.sub("", " ".join(word.text for word in said)).replace("_", "")
        if any(map(str.isalnum, text)) and said[0].get("starttime"):
            tag = tags[_ID.search(kind.get("href"))[1]]
            yield Act(meeting, float(said[0].get("starttime")), speaker, text, tag)
