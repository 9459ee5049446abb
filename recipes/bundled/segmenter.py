"""Train the segmenter that `tag --split` uses. It takes about ten minutes on one core."""

import random
from pathlib import Path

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
from illocute.features.gaps import CUTTABLE, NO_MARK, words_in
from illocute.features.units import UNKNOWN, Vocabulary
from illocute.features.words import POINT, keys_of, kind_table
from illocute.models import folder
from illocute.models.students.segmenter import FORMAT_VERSION, Segmenter
from illocute.models.students.segmenter_kernel import CLUES, inputs_of
from recipes.bundled.bundling import base_parser, parsed
from recipes.bundled.segmenter_network import Network, WordRows, commonest_keys, train
from recipes.bundled.segmenter_talk import for_talk
from recipes.data.respelling import respelt
from recipes.data.running_text import (
    LISTS,
    Corpora,
    bare,
    boundaries,
    corpora,
    from_pools,
    spaced,
    transcribed,
)

SENTENCES, ACTS, AMI_ACTS = range(3)
SIZES = 64_000, 1_500, 4_500, 6_000
"""How many units there are for whole words, and for endings of each length."""
JOINED_AN_EPOCH, EPOCHS = 110_000, 11
BARE_ACT_WEIGHT = 1.8
"""In bare talk few boundaries are sure, so each counts for more."""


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
    """The best F1 on the boundaries inside these texts, and the threshold that gives it.

    In talk that has marks, it is the threshold of the gaps that have none.
    """
    codes, lengths = code_points_of(list(map("".join, texts)))
    words, rulings, scores = segmenter.judge(codes, lengths, talk)
    true, moved = boundaries(texts, words), np.ones(len(scores), bool)
    true[words.offsets[1:] - 1] = False
    if talk and (words.marks >= POINT).any():
        lowered = segmenter.arrays["talk_output_bias"] - np.float32([0, 1])
        other = Segmenter(segmenter.arrays | {"talk_output_bias": lowered})
        moved = other.judge(codes, lengths, talk)[2] != scores

    def f1(threshold: float) -> float:
        found = (rulings == CUT) | (rulings == JUDGE) & (scores > threshold * moved)
        return float(2 * (found & true).sum() / (found.sum() + true.sum()))

    return max((f1(threshold), threshold) for threshold in np.arange(-1, 1.1, 0.125).tolist())


def for_sentences(
    given: Corpora,
    table: np.ndarray,
    listed: Listed,
    epochs: int = EPOCHS,
    count: int = JOINED_AN_EPOCH,
) -> dict[str, np.ndarray]:
    rng, dropping = random.Random(0), np.random.default_rng(0)
    torch.manual_seed(0)
    sample = ["".join(text) for _, text in _epoch(given, 2 * count, rng)]
    codes, lengths = code_points_of(sample)
    keys = commonest_keys(codes, words_in(codes, lengths, table), table, SIZES)
    vocabulary = Vocabulary.of_keys(table, keys, 1)

    def draw() -> WordRows:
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
        return WordRows(words.offsets, np.column_stack([inputs, of_words]), targets, weights)

    network = Network(vocabulary.size)
    train(network, draw, epochs)
    return {"keys": keys} | network.weights()._asdict()


def with_thresholds(arrays: dict[str, np.ndarray], given: Corpora) -> Segmenter:
    """Each is chosen on validation data, and taken off its bias."""
    pooled = from_pools(given.pools["val"], 10_000, random.Random(1))
    bare_turns = [spaced(list(map(bare, turn))) for turn in given.mrda_val]
    for name, texts, talk, at in (
        ("pools", pooled, False, 0),
        ("MRDA, bare", bare_turns, True, 0),
        ("MRDA, as written", list(map(spaced, given.mrda_val)), True, 1),
    ):
        f1, threshold = best_threshold(Segmenter(arrays), texts, talk)
        arrays["talk_output_bias" if talk else "output_bias"][at] -= threshold
        print(f"F1 on validation, {name}: {f1:.3f} at {threshold}")
    return Segmenter(arrays)


def build(given: Corpora) -> Segmenter:
    table = kind_table()
    listed = _listed(table)
    fixed = {"format_version": np.array([FORMAT_VERSION]), "characters": table} | listed._asdict()
    networks = for_sentences(given, table, listed) | for_talk(given, table, listed)
    return with_thresholds(fixed | networks, given)


def save(segmenter: Segmenter, path: Path) -> None:
    path.mkdir(exist_ok=True)
    folder.write_arrays(path, segmenter.arrays)
    (path / folder.CARD).write_bytes(Path(__file__).with_name("segmenter_card.md").read_bytes())


if __name__ == "__main__":
    options = parsed(base_parser("segmenter", __doc__))
    save(build(corpora(options.data)), options.output)
