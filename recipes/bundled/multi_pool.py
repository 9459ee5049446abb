"""The pool of `multi`: which texts the teacher labels, and what the student is shown."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from illocute.models.base import Model
from illocute.training.augmentation import splice
from illocute.training.shards import Shard
from recipes.bundled.multi_teacher import Labeller, within
from recipes.data.multi.corpus import COARSE, FINE, Item, allowed

INFORM = FINE.names.index("inform")
GROUPS = np.eye(len(COARSE.names), dtype=np.float32)[COARSE.columns(FINE.names)]
SURE_WEIGHT = 0.004
"""The doubt that even the surest text counts as having, so that some of those are checked."""
SPLICE_CANDIDATES, SPLICE_WORDS = 3, 9
WRITTEN_REPEATS, SHARD_TEXTS = 3, 80_000
_ASKS = re.compile(r"[?？؟]\W*$|[ά-ώ];$")
_FINAL_MARKS = re.compile(r"\s*[.!?。！？؟।;]+$")
_DRESS = (
    *("- {}", "• {}", "1. {}", "(2) {}", '"{}"', "«{}»", "({})", "... {}", "{}..", "{} :)"),
    *("{} 😂", "{} 🙏", "{} ❤", "👉 {}", "@{w} {}", "@{w}_1 {}", "{} #{w}", "{} [1]"),
    *("{} https://{w}.org/a1",),
)
"""What surrounds a sentence in posts, lists and quotations, and does not change its act."""
UNMARKED_SHARE, DRESSED_SHARE = 0.08, 0.08


class Pool:
    """A text's target is its label, or else the teacher's guess, or else the last student's."""

    def __init__(self, items: list[Item], teacher: Labeller) -> None:
        self.items, self._teacher = [x for x in items if not x.held_out], teacher
        self.settled = np.array([len(item.acts) == 1 for item in self.items])
        """Whether each has a label of its own or from the teacher."""
        self.targets = (allowed(self.items) * self.settled[:, None]).astype(np.float32)
        self.asked = 0

    def add(self, items: list[Item]) -> None:
        """Take in new texts, with the teacher's labels."""
        self.items += items
        self.targets = np.r_[self.targets, self._teacher([item.text for item in items])]
        self.settled = np.r_[self.settled, np.ones(len(items), bool)]
        self.asked += len(items)

    def review(self, student: Model, count: int, seed: int) -> None:
        """The student labels all that is not settled, and the teacher what it doubts the most."""
        rows = np.flatnonzero(~self.settled)
        items = [self.items[row] for row in rows]
        self.targets[rows] = within(student.tag([x.text for x in items]).probabilities, items)
        rows = rows[_doubtful(items, self.targets[rows], count, seed)]
        items = [self.items[row] for row in rows]
        self.targets[rows] = within(self._teacher([x.text for x in items]), items)
        self.settled[rows] = True
        self.asked += len(rows)

    def add_splices(self, student: Model, count: int, seed: int) -> None:
        """Real orders and questions are mostly short. These give them the ends of other texts."""
        rng, groups = random.Random(seed), defaultdict(lambda: ([], []))
        for item, inform in zip(self.items, self.targets[:, INFORM], strict=True):
            if item.source != "words":
                groups[item.language, bool(_ASKS.search(item.text))][int(inform > 0.5)].append(
                    item.text
                )
        made = []
        for (language, asks), (others, statements) in groups.items():
            wanted = SPLICE_CANDIDATES * count * (1 if asks else 3) // (2 * len(groups))
            others = rng.sample(others, min(len(others), 2 * wanted))
            texts = others + rng.sample(statements, min(len(statements), len(others) // 2))
            made += [
                Item(language, x, "splices") for x in splice(texts, wanted, seed, SPLICE_WORDS)
            ]
        guesses = student.tag([item.text for item in made]).probabilities
        self.add([made[at] for at in _doubtful(made, guesses, count, seed)])

    def shards(self, epochs: int, seed: int) -> "Shards":
        """Plain statements and lone words come once, and all else in every epoch."""
        rng, sources = np.random.default_rng(seed), np.array([x.source for x in self.items])
        plain = (self.targets[:, INFORM] > 0.9) & (~self.settled | (sources == "ntrex"))
        plain |= sources == "words"
        repeats = ~plain * self.targets.any(1) * np.where(sources == "written", WRITTEN_REPEATS, 1)
        often = np.repeat(np.arange(len(repeats)), repeats)
        parts = np.array_split(rng.permutation(np.flatnonzero(plain)), epochs)
        order = np.concatenate([rng.permutation(np.r_[often, part]) for part in parts])
        return Shards(self, np.array_split(order, -(-len(order) // SHARD_TEXTS)))


def _doubtful(items: list[Item], probabilities: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Rows drawn by doubt, favouring small languages, and short texts, which cost the least."""
    sizes = Counter(item.language for item in items)
    costs = np.sqrt([sizes[item.language] * (len(item.text.encode()) + 20) for item in items])
    doubt = 1 - (probabilities @ GROUPS).max(1) + (1 - probabilities.max(1)) / 4
    chances = (doubt.clip(0) + SURE_WEIGHT) / costs
    return np.argsort(np.random.default_rng(seed).exponential(size=len(items)) / chances)[:count]


class Shards(Sequence[Shard]):
    """Some texts lose their final mark, and some are dressed as in a post."""

    def __init__(self, pool: Pool, rows: list[np.ndarray]) -> None:
        self._pool, self._rows = pool, rows

    def __len__(self) -> int:
        return len(self._rows)

    def counts(self) -> np.ndarray:
        return sum(self._pool.targets[rows].sum(0) for rows in self._rows)

    def __getitem__(self, index: int) -> Shard:
        rng, rows = random.Random(index), self._rows[index]
        texts = [self._pool.items[row].text for row in rows]

        def varied(text: str) -> str:
            if rng.random() < UNMARKED_SHARE:
                text = _FINAL_MARKS.sub("", text)
            if rng.random() < DRESSED_SHARE:
                word = rng.choice(re.findall(r"\w{1,12}", rng.choice(texts)) or ["x"])
                return rng.choice(_DRESS).format(text, w=word)
            return text

        return Shard(list(map(varied, texts)), self._pool.targets[rows])
