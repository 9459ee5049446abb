"""The pool of `multi`: which texts the teacher labels, and what the student is shown."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import compress

import numpy as np

from illocute.models.base import Model
from illocute.training.augmentation import spaced_words, splice
from illocute.training.shards import Shard
from recipes.bundled.multi_copies import VERB_LAST, Lengthener, retyped
from recipes.bundled.multi_teacher import Labeller, within
from recipes.data.multi.corpus import COARSE, FINE, Item, allowed

INFORM = FINE.names.index("inform")
GROUPS = np.eye(len(COARSE.names), dtype=np.float32)[COARSE.columns(FINE.names)]
SURE_WEIGHT = 0.004
"""The doubt that even the surest text counts as having, so that some of those are checked."""
SPLICE_CANDIDATES, SPLICE_WORDS, ENDINGS = 3, 9, 4
MADE = ("words", "splices")
REPEATS = {"written": 2, "genres": 4}
PLAIN_PARTS, SHARD_TEXTS = 4, 80_000
LENGTHENED = {"directive": 120_000, "assertion": 100_000, "question": 50_000}
"""Longer copies in each epoch."""
_ASKS = re.compile(r"[?？؟]\W*$|[ά-ώ];$")


class Pool:
    """A text's target is its label, or else the teacher's guess, or else the last student's."""

    def __init__(self, items: list[Item], teacher: Labeller) -> None:
        self.items, self._teacher = [x for x in items if not x.held_out], teacher
        self.settled = np.array([len(item.acts) == 1 for item in self.items])
        """Whether each has a label of its own or from the teacher."""
        self.targets = (allowed(self.items) * self.settled[:, None]).astype(np.float32)

    def add(self, items: list[Item]) -> None:
        """Take in new texts, with the teacher's labels."""
        self.items += items
        self.targets = np.r_[self.targets, self._teacher([item.text for item in items])]
        self.settled = np.r_[self.settled, np.ones(len(items), bool)]

    def review(self, student: Model, count: int, seed: int) -> None:
        """The student labels all that is not settled, and the teacher what it doubts the most."""
        rows = np.flatnonzero(~self.settled)
        items = [self.items[row] for row in rows]
        self.targets[rows] = within(student.tag([x.text for x in items]).probabilities, items)
        rows = rows[_doubtful(items, self.targets[rows], count, seed)]
        items = [self.items[row] for row in rows]
        self.targets[rows] = within(self._teacher([x.text for x in items]), items)
        self.settled[rows] = True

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

    def add_endings(self, student: Model, count: int, seed: int) -> None:
        """Statements without their first words, where the student sees a chance of an order.

        So verbs that the pools have only inside a sentence come to stand first, in a real phrase.
        """
        rng, made = random.Random(seed), {}
        for item, inform in zip(self.items, self.targets[:, INFORM], strict=True):
            if inform > 0.9 and item.language not in VERB_LAST and item.source not in MADE:
                words = spaced_words(item.text.rstrip(".。"))
                for at in rng.sample(range(1, len(words)), min(max(len(words) - 3, 0), ENDINGS)):
                    text = "".join(words[at : at + rng.randint(3, SPLICE_WORDS)]).strip(" ,")
                    made[text[:1].upper() + text[1:] + "."] = item.language
        items = [Item(language, text, "splices") for text, language in made.items()]
        orders = (student.tag(list(made)).probabilities @ GROUPS)[:, COARSE.find("directive")]
        sizes = Counter(made.values())
        chances = (orders * (1.1 - orders)) ** 0.8 / np.sqrt([sizes[x] for x in made.values()])
        self.add([items[at] for at in _drawn(chances + 1e-12, count, seed)])

    def shards(self, epochs: int, seed: int) -> "Shards":
        """News, lone words and what a student labelled are shared out; the rest recurs."""
        rng, sources = np.random.default_rng(seed), np.array([x.source for x in self.items])
        words, copies = sources == "words", np.array([REPEATS.get(x.source, 1) for x in self.items])
        plain = words | ~self.settled | (self.targets[:, INFORM] > 0.9) & (sources == "ntrex")
        plain &= self.targets.any(1)
        often = np.repeat(np.arange(len(plain)), ~plain * self.targets.any(1) * copies)
        parts = np.array_split(rng.permutation(np.flatnonzero(plain)), PLAIN_PARTS)
        weights = self._chances() * copies * (self.settled & ~plain & (sources != "splices"))
        order = []
        for epoch in range(epochs):
            longer = [
                rng.choice(len(weights), min(count, len(often)), p=chances / chances.sum())
                for act, count in LENGTHENED.items()
                if (chances := weights * (self.targets @ GROUPS[:, COARSE.find(act)] > 0.8)).any()
            ]
            rows = np.r_[often, parts[epoch % PLAIN_PARTS], ~np.concatenate(longer)]
            order.append(rng.permutation(rows))
        rows = np.concatenate(order)
        statements = rng.permutation(
            np.flatnonzero(~np.isin(sources, MADE) & (self.targets[:, INFORM] > 0.97))
        )
        lengthener = Lengthener(self.items[row] for row in statements)
        return Shards(self, np.array_split(rows, -(-len(rows) // SHARD_TEXTS)), lengthener)

    def _chances(self) -> np.ndarray:
        """Each text's weight in a draw that favours small languages."""
        languages = [item.language for item in self.items]
        sizes = Counter(compress(languages, self.settled))
        return np.array([max(sizes[language], 1) ** -0.5 for language in languages])


def _doubtful(items: list[Item], probabilities: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Rows drawn by doubt, favouring small languages, and short texts, which cost the least."""
    sizes = Counter(item.language for item in items)
    costs = np.sqrt([sizes[item.language] * (len(item.text.encode()) + 20) for item in items])
    doubt = 1 - (probabilities @ GROUPS).max(1) + (1 - probabilities.max(1)) / 4
    return _drawn((doubt.clip(0) + SURE_WEIGHT) / costs, count, seed)


def _drawn(chances: np.ndarray, count: int, seed: int) -> np.ndarray:
    return np.argsort(np.random.default_rng(seed).exponential(size=len(chances)) / chances)[:count]


class Shards(Sequence[Shard]):
    """The pool's texts at these rows. `~row` stands for a longer copy of that row's."""

    def __init__(self, pool: Pool, rows: list[np.ndarray], lengthener: Lengthener) -> None:
        self._pool, self._rows, self._lengthener = pool, rows, lengthener

    def __len__(self) -> int:
        return len(self._rows)

    def counts(self) -> np.ndarray:
        return sum(self._pool.targets[np.maximum(rows, ~rows)].sum(0) for rows in self._rows)

    def __getitem__(self, index: int) -> Shard:
        rng, rows = random.Random(index), self._rows[index]
        targets, texts = self._pool.targets[np.maximum(rows, ~rows)], []
        asks = targets @ GROUPS[:, COARSE.find("question")] > 0.5
        for row, question in zip(rows.tolist(), asks.tolist(), strict=True):
            item = self._pool.items[max(row, ~row)]
            text = item.text if row >= 0 else self._lengthener.lengthened(item, question, rng)
            texts.append(retyped(text, texts[-1] if texts else "", rng))
        return Shard(texts, targets)
