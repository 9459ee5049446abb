"""The one encoder that teaches `en`, `en-fine` and `en-nsu`, and the data that they share."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from illocute.data.scheme import Scheme
from illocute.formats.examples import Examples
from illocute.training.learners.dialogue_teacher import DialogueTeacher, teachers
from illocute.training.settings import TeacherSettings
from illocute.training.shards import DialogueShard
from recipes.data import english, english_pool
from recipes.data.english_pool import Known
from recipes.data.multi.corpus import items
from recipes.data.respelling import respelt

TEACHER = TeacherSettings("sentence-transformers/all-MiniLM-L6-v2", epochs=2, batch=80)
SCHEMES = BASIC, FINE, NSU = tuple(map(Scheme.load, ("en", "en-fine", "en-nsu")))
AMI_TURNS, SENTENCES = 4000, 6000
"""So many of each are enough to show the teacher how they differ from MRDA."""
SAMPLE_WEIGHT = 4
"""Of `nsu/train`, whose turns were read one by one, beside `nsu/more`."""
LONG, LONG_WEIGHT = 9, 0.5
"""`nsu/more` lists a turn of more words than this only if it is a fragment."""


class Corpora:
    """Each is read when it is first needed."""

    def __init__(self, data: Path) -> None:
        self.data = data
        files = sorted((english.NSU / "written").glob("*.txt"))
        self.held_out_files = files[2::12]
        self.training_files = [file for file in files if file not in self.held_out_files]
        self.spoken_files = sorted((english.NSU / "spoken").glob("*.txt"))

    def mrda(self, splits: Sequence[str], scheme: Scheme) -> Examples:
        return english.dialogues(self.data, "mrda", splits, scheme)

    @cached_property
    def ami(self) -> list[Known]:
        return english_pool.meetings(self.data)

    @cached_property
    def sentences(self) -> list[Known]:
        return english_pool.sentences(items(self.data))


def fragment_shard(meetings: Examples) -> DialogueShard:
    """MRDA's turns with their classes of fragment, and with their own tags as hints."""
    sample, more = (DialogueShard.of(english.fragments(meetings, x)) for x in ("train", "more"))
    targets = SAMPLE_WEIGHT * sample.targets + more.targets
    long = np.array([len(text.split()) > LONG for text in more.texts])
    targets[long & ~targets.any(1), NSU.find("none")] = LONG_WEIGHT
    antecedents = np.where(sample.targets.any(1), sample.antecedents, more.antecedents)
    return more._replace(targets=targets, antecedents=antecedents, hints=meetings.labels)


def one_hot(names: Sequence[str], scheme: Scheme) -> np.ndarray:
    """An empty name gives a row of zeros."""
    return (np.array(names, str)[:, None] == np.array(scheme.names)).astype(np.float32)


def _known_shard(known: list[Known]) -> DialogueShard:
    turns, basic, fine = zip(*known, strict=True)
    targets = np.c_[one_hot(basic, BASIC), one_hot(fine, FINE), one_hot([""] * len(turns), NSU)]
    return DialogueShard.of_turns(list(turns), targets, np.zeros(len(turns), int))


def teacher(corpora: Corpora, scheme: Scheme, work: Path) -> DialogueTeacher:
    """It never sees MRDA's val split or the held-out files, so trials can be scored on those."""
    basic, fine = (corpora.mrda(["train"], tags) for tags in (BASIC, FINE))
    icsi = fragment_shard(fine)
    targets = [DialogueShard.of(basic).targets, DialogueShard.of(fine).targets, icsi.targets]
    everyday = DialogueShard.of(english.written(corpora.training_files))
    untagged = ((0, 0), (len(BASIC.labels) + len(FINE.labels), 0))
    labelled = [known for known in corpora.sentences if known.fine]
    shard = DialogueShard.joined(
        [
            icsi._replace(targets=np.hstack(targets)),
            everyday._replace(targets=np.pad(everyday.targets, untagged)),
            _known_shard(corpora.ami[:AMI_TURNS]),
            _known_shard(labelled[:SENTENCES]),
        ]
    )
    return teachers(shard, SCHEMES, TEACHER, work, respelt)[SCHEMES.index(scheme)]
