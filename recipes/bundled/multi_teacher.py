"""The teacher of `multi`: an encoder that is fine-tuned in two rounds."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np

import illocute
from illocute._util.storage import Memo, database
from illocute.data.predictions import softmax
from illocute.features.characters import wording
from illocute.models.encoders.encoder import ENCODER
from illocute.models.encoders.quantised import QuantisedNetwork
from illocute.training.learners.encoder import fine_tune
from illocute.training.settings import TeacherSettings
from illocute.training.shards import Shard
from recipes.data.multi.corpus import FINE, Item, allowed

Labeller = Callable[[list[str]], np.ndarray]
"""From texts to their probabilities."""

ROUNDS = (
    (
        6e-5,
        {
            "tatoeba": (4500, 7000),
            "subtitles": (3500, 8000),
            "ntrex": (900, 700),
            "xsid": (100, 2000),
            "ami_meetings": (500, 700),
            "assistant_dialogues": (300, 700),
        },
    ),
    (
        4e-5,
        {
            "written": (20_000, 20_000),
            "tatoeba": (2500, 3500),
            "subtitles": (700, 1500),
            "ntrex": (500, 150),
            "xsid": (0, 300),
            "ami_meetings": (400, 500),
            "assistant_dialogues": (100, 200),
            "swedish_forums": (1200, 1200),
            "korean_intentions": (500, 700),
            "korean_styles": (0, 400),
            "home_assistant": (0, 500),
        },
    ),
)
"""Each round's rate, and how many texts it takes of each source: that may inform, and others."""
LONGEST, BARE_SHARE, BATCH = 220, 0.1, 48
SOFTENING = 0.9
"""Fine-tuning makes an encoder a little too sure of itself."""


def within(probabilities: np.ndarray, items: list[Item]) -> np.ndarray:
    """The probabilities of the acts that each item may have, scaled to sum to one."""
    kept = (probabilities + np.float32(1e-9)) * allowed(items)
    return kept / kept.sum(1, keepdims=True)


@contextmanager
def labeller(teacher: Path) -> Iterator[Labeller]:
    """It keeps its answers beside the teacher, and is loaded only for a text that is new."""
    network = cache(lambda: QuantisedNetwork(illocute.load(teacher).network))
    with database(teacher.with_suffix(".sqlite")) as connection:
        memo = Memo(connection, len(FINE.names))
        yield lambda texts: softmax(SOFTENING * memo.rows(texts, lambda x: network().logits(x)))


def train_teacher(items: list[Item], encoder: str, work: Path) -> Path:
    """The first round learns from our labels for public texts.

    The second adds the written texts, and corpora with labels of their own. Those allow several
    of our acts, among which the first teacher chooses.
    """
    earlier = None
    for number, (rate, quotas) in enumerate(ROUNDS, 1):
        if not (path := work / f"multi-teacher-{number}").exists():
            rng = random.Random(number)
            chosen = _drawn([x for x in items if earlier or len(x.acts) == 1], quotas, rng)
            targets = np.ones((len(chosen), len(FINE.names)), np.float32)
            if unsure := [at for at, item in enumerate(chosen) if len(item.acts) > 1]:
                with labeller(earlier) as label:
                    targets[unsure] = label([chosen[at].text for at in unsure])
            texts = [wording(x.text) if rng.random() < BARE_SHARE else x.text for x in chosen]
            settings = TeacherSettings(
                str(earlier / ENCODER) if earlier else encoder, 1, rate, BATCH
            )
            work.mkdir(parents=True, exist_ok=True)
            fine_tune([Shard(texts, within(targets, chosen))], FINE, True, settings, 0).save(path)
        earlier = path
    return path


def _drawn(items: list[Item], quotas: dict[str, tuple[int, int]], rng: random.Random) -> list[Item]:
    inform, groups = FINE.names.index("inform"), defaultdict(list)
    for item in items:
        if item.acts and not item.held_out and len(item.text) < LONGEST:
            groups[item.source, inform not in item.acts].append(item)
    return [
        item
        for source, counts in quotas.items()
        for other, count in enumerate(counts)
        for item in rng.sample(groups[source, other], min(count, len(groups[source, other])))
    ]
