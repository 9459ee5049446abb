"""Train the segmenter that `tag --split` uses. It takes about five minutes on one core."""

import random
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from illocute.data.packed import code_points_of
from illocute.features.gap_rules import (
    CLOSING,
    CUT,
    HESITATION,
    JUDGE,
    LEADING,
    NUMBERING,
    Listed,
    rulings_on,
)
from illocute.features.gaps import CUTTABLE, NO_MARK, Words, words_in
from illocute.features.units import UNKNOWN, Vocabulary
from illocute.features.words import ENDINGS, keys_of, kind_table
from illocute.models import folder
from illocute.models.students.segmenter import FORMAT_VERSION, Segmenter
from illocute.models.students.segmenter_kernel import CLUES, inputs_of
from recipes.bundled.bundling import base_parser, parsed
from recipes.bundled.segmenter_network import Lesson, Network, train
from recipes.data import running_text
from recipes.data.respelling import respelt
from recipes.data.running_text import LISTS, Pool, Turn, bare, joined, spaced, transcribed

SENTENCES, ACTS, AMI_ACTS = range(3)
WORDS, ENDING_UNITS = 64_000, (1_500, 4_500, 6_000)
"""How many units there are for whole words, and for endings of each length."""
JOINED_AN_EPOCH, EPOCHS = 110_000, 11
BARE_ACT_WEIGHT = 1.8
"""In bare talk few boundaries are sure, and F1 is best if a cut needs less than even odds."""


class Corpora(NamedTuple):
    mrda: list[Turn]
    mrda_val: list[Turn]
    ami: list[Turn]
    everyday: list[Turn]
    pools: dict[str, list[Pool]]
    mrda_floors: list[Turn]


def corpora(data: Path) -> Corpora:
    mrda = (running_text.corpus_turns(data, "mrda", split) for split in ("train", "val"))
    others = running_text.ami_turns(data), running_text.everyday_turns()
    return Corpora(*mrda, *others, running_text.pools(data), running_text.mrda_floors(data))


def from_pools(pools: list[Pool], count: int, rng: random.Random) -> list[list[str]]:
    of_language = defaultdict(list)
    for pool in pools:
        of_language[pool.language].append(pool)
    chosen = rng.choices(pools, [pool.weight for pool in pools], k=count)
    return [joined(pool, rng.choice(of_language[pool.language]), rng) for pool in chosen]


def _epoch(given: Corpora, count: int, rng: random.Random) -> list[tuple[int, list[str]]]:
    """Texts, each with its style."""
    seeds = np.random.default_rng(rng.getrandbits(32))
    mrda = [respelt(turn, seeds) if rng.random() < 0.15 else turn for turn in given.mrda]
    english = [pool for pool in given.pools["train"] if pool.language == "en"]
    texts = [(SENTENCES, text) for text in from_pools(given.pools["train"], count, rng)]
    texts += [(ACTS, text) for text in from_pools(english, count // 12, rng)]
    for turns, styles in (
        (mrda, (ACTS,)),
        (given.mrda_floors, (ACTS, ACTS, SENTENCES)),
        (rng.sample(given.ami, len(given.ami) * 2 // 3), (AMI_ACTS,) * 5 + (ACTS,)),
        (given.everyday, (ACTS, SENTENCES)),
    ):
        texts += [(rng.choice(styles), transcribed(turn, rng)) for turn in turns]
    return texts


def boundaries(texts: list[list[str]], words: Words) -> np.ndarray:
    """For each word, whether a part ends after it."""
    ends = np.cumsum([len(part) for text in texts for part in text])
    found = np.zeros(len(words.starts), bool)
    found[np.searchsorted(words.starts, ends) - 1] = True
    return found


def _keys(codes: np.ndarray, words: Words, table: np.ndarray) -> np.ndarray:
    """The commonest words, and the commonest endings of the rarer ones."""
    chosen, starts, ends = [], words.starts, words.ends
    for last, size in ((0, WORDS), *zip(range(1, ENDINGS + 1), ENDING_UNITS, strict=True)):
        keys = keys_of(codes, starts, ends, table, last)
        distinct, places, counts = np.unique(keys, return_inverse=True, return_counts=True)
        commonest = np.argsort(-counts, kind="stable")[:size]
        chosen.append(distinct[commonest[counts[commonest] > 2]])
        if not last:
            rare = counts[places] < 20
            starts, ends = starts[rare], ends[rare]
    return np.unique(np.concatenate(chosen))


def _listed(table: np.ndarray) -> Listed:
    names = {"hesitations": HESITATION, "leading": LEADING, "closing": CLOSING}
    kinds = {}
    for name, kind in (names | {"numbering": NUMBERING}).items():
        codes, lengths = code_points_of(LISTS[name])
        keys = keys_of(codes, lengths.cumsum() - lengths, lengths.cumsum(), table, 0)
        kinds |= dict.fromkeys(keys.tolist(), kind)
    keys = sorted(kinds)
    return Listed(np.array(keys, np.uint64), np.array([kinds[key] for key in keys], np.uint8))


def best_threshold(segmenter: Segmenter, texts: list[list[str]], talk: bool) -> tuple[float, float]:
    """The best F1 on the boundaries inside these texts, and the threshold that gives it."""
    words, rulings, scores = segmenter.judge(*code_points_of(list(map("".join, texts))), talk)
    true = boundaries(texts, words)
    true[words.offsets[1:] - 1] = False

    def f1(threshold: float) -> float:
        found = (rulings == CUT) | (rulings == JUDGE) & (scores > threshold)
        return float(2 * (found & true).sum() / (found.sum() + true.sum()))

    return max((f1(threshold), threshold) for threshold in np.arange(-1, 1.1, 0.125).tolist())


def build(given: Corpora, epochs: int = EPOCHS, count: int = JOINED_AN_EPOCH) -> Segmenter:
    rng, dropping, table = random.Random(0), np.random.default_rng(0), kind_table()
    torch.manual_seed(0)
    sample = ["".join(text) for _, text in _epoch(given, 2 * count, rng)]
    codes, lengths = code_points_of(sample)
    keys, listed = _keys(codes, words_in(codes, lengths, table), table), _listed(table)
    vocabulary = Vocabulary.of_keys(table, keys, 1)

    def lesson() -> Lesson:
        styles, texts = zip(*_epoch(given, count, rng), strict=True)
        codes, lengths = code_points_of(list(map("".join, texts)))
        words = words_in(codes, lengths, table)
        _, abbreviations = rulings_on(codes, words, table, listed, False)
        lots = dropping.random(len(abbreviations))
        inputs = inputs_of(codes, words, abbreviations, vocabulary, lots > 0.05)
        inputs[lots < 0.015, 0] = UNKNOWN
        of_words = np.repeat(np.array(styles, np.int32), np.diff(words.offsets)) + CLUES
        targets, counts = boundaries(texts, words), np.diff(words.offsets)
        rows = np.repeat(np.arange(len(counts)), counts)
        is_bare = (np.bincount(rows, words.marks != NO_MARK) == 0)[rows]
        stressed = targets & is_bare & (of_words != CLUES + SENTENCES)
        weights = np.where(stressed, BARE_ACT_WEIGHT, 1) * (words.traits & CUTTABLE > 0)
        return Lesson(words.offsets, np.column_stack([inputs, of_words]), targets, weights)

    network = Network(vocabulary.size)
    fixed = {"format_version": np.array([FORMAT_VERSION]), "characters": table, "keys": keys}
    bare_turns = [spaced(list(map(bare, turn))) for turn in given.mrda_val]
    pooled = from_pools(given.pools["val"], 10_000, random.Random(1))
    for _ in train(network, lesson, epochs):
        segmenter = Segmenter(fixed | listed._asdict() | network.weights()._asdict())
        found = (
            best_threshold(segmenter, pooled, False),
            best_threshold(segmenter, bare_turns, True),
        )
        f1, thresholds = zip(*found, strict=True)
        print("F1 on validation: pools {:.3f}; MRDA, bare {:.3f}".format(*f1))
    segmenter.arrays["output_bias"] -= thresholds
    return Segmenter(segmenter.arrays)


def save(segmenter: Segmenter, path: Path) -> None:
    path.mkdir(exist_ok=True)
    folder.write_arrays(path, segmenter.arrays)
    (path / folder.CARD).write_bytes(Path(__file__).with_name("segmenter_card.md").read_bytes())


if __name__ == "__main__":
    options = parsed(base_parser("segmenter", __doc__))
    save(build(corpora(options.data)), options.output)
