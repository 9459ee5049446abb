"""What the segmenter's network for talk learns from."""

import random
from typing import NamedTuple

import numpy as np
import torch

from illocute.data.packed import code_points_of
from illocute.features.gap_clues import PUNCTUATED, talk_clues, units_of
from illocute.features.gap_rules import Listed, rulings_on
from illocute.features.gaps import CUTTABLE, NO_MARK, Words, words_in
from illocute.features.units import END, START, UNKNOWN, Vocabulary
from illocute.features.vectors import unit_length
from illocute.features.words import COMMA, keys_of
from illocute.models.students.segmenter_talk_kernel import AHEAD
from recipes.bundled.segmenter_network import commonest_keys
from recipes.bundled.segmenter_talk_network import (
    ACTS,
    AMI_ACTS,
    BROKEN_OFF,
    OUTPUTS,
    SENTENCES,
    VECTOR,
    TalkNetwork,
    TalkRows,
    train,
)
from recipes.data.respelling import respelt
from recipes.data.running_text import Corpora, Turn, boundaries, from_pools, transcribed

ENCODER = "distilbert/distilbert-base-uncased"
SIZES = 14_000, 60, 400, 1_200
"""How many units there are for whole words, and for endings of each length."""
JOINED_AN_EPOCH, EPOCHS = 25_000, 14


class Taught(NamedTuple):
    parts: list[str]
    output: int
    """The output that it teaches if it has no marks."""
    written: Turn | None = None
    """MRDA's own spelling, in which an act that is broken off has no final mark."""


def _epoch(given: Corpora, rng: random.Random) -> list[Taught]:
    seeds = np.random.default_rng(rng.getrandbits(32))

    def some(turns: list[Turn], share: float) -> list[Turn]:
        return [turn for turn in turns if rng.random() < share and " " in " ".join(turn)]

    english = [pool for pool in given.pools["train"] if pool.language == "en"]
    prose = from_pools(english, JOINED_AN_EPOCH, rng)
    prose += [transcribed(turn, rng) for turn in some(given.everyday, 0.5)]
    texts = [Taught(text, ACTS if rng.random() < 0.08 else SENTENCES) for text in prose]
    texts += [Taught(transcribed(turn, rng), AMI_ACTS) for turn in some(given.ami, 1)]
    for turn in some(given.mrda, 0.8) + some(given.mrda_floors, 0.4):
        spelt = respelt(turn, seeds) if rng.random() < 0.15 else turn
        texts.append(Taught(transcribed(spelt, rng), ACTS, turn))
    rng.shuffle(texts)
    return texts


def _pretrained(text: str, words: Words, vocabulary: Vocabulary) -> np.ndarray:
    """The main axes of an encoder's vectors for the words of this text. Endings have zeros."""
    from transformers import AutoModel, AutoTokenizer

    keys = keys_of(code_points_of([text])[0], words.starts, words.ends, vocabulary.characters, 0)
    keys, places, counts = np.unique(keys, return_index=True, return_counts=True)
    known = np.isin(keys, vocabulary.keys)
    spelt = [text[words.starts[at] : words.ends[at]] for at in places[known]]
    pieces = AutoTokenizer.from_pretrained(ENCODER)(spelt, add_special_tokens=False).input_ids
    table = AutoModel.from_pretrained(ENCODER).get_input_embeddings().weight.detach().numpy()
    found, weights = unit_length(np.array([table[x].mean(0) for x in pieces])), counts[known] ** 0.5
    found -= np.average(found, 0, weights)
    found = found @ np.linalg.eigh(found.T * weights @ found)[1][:, -VECTOR:]
    vectors = np.zeros((vocabulary.size, VECTOR))
    vectors[-len(vocabulary.keys) :][np.isin(vocabulary.keys, keys)] = 0.2 * found / found.std()
    return vectors


def talk_rows(
    texts: list[Taught],
    vocabulary: Vocabulary,
    listed: Listed,
    lots: np.random.Generator | None,
) -> TalkRows:
    """With `lots`, some words are read as if they were not known."""
    parts, outputs, written = zip(*texts, strict=True)
    codes, lengths = code_points_of(list(map("".join, parts)))
    words = words_in(codes, lengths, vocabulary.characters)
    _, abbreviations = rulings_on(codes, words, vocabulary.characters, listed, True)
    units = units_of(codes, words, vocabulary, True)
    clues = talk_clues(words, abbreviations, units)
    if lots:
        lot = lots.random(len(units))
        units = np.where(lot < 0.04, units_of(codes, words, vocabulary, False), units)
        units[lot < 0.015] = UNKNOWN
    rows = np.repeat(np.arange(len(texts)), np.diff(words.offsets))
    inner = np.append(rows[:-1] == rows[1:], False)
    targets, marked = boundaries(parts, words), np.bincount(rows, words.marks >= COMMA)[rows] > 0
    outputs = np.where(marked, ACTS, np.take(outputs, rows))
    outputs[(clues >> PUNCTUATED > 0) & (words.marks == NO_MARK)] = BROKEN_OFF
    taught = outputs[:, None] == OUTPUTS
    stopped = np.zeros(len(units), bool)
    stopped[targets] = [part[-1] in ".?!" for text in texts for part in text.written or text.parts]
    taught[:, BROKEN_OFF] |= np.take(list(map(bool, written)), rows) & ~marked & ~stopped
    taught &= (inner & (words.traits & CUTTABLE > 0))[:, None]

    edges = np.repeat(words.offsets[1:], AHEAD)
    units = np.insert(units, edges, np.tile([END] * (AHEAD - 1) + [START], len(texts)))
    others = (np.insert(column, edges, 0, 0) for column in (clues, inner, targets, taught))
    return TalkRows(*(np.roll(column, 1, 0) for column in (units, *others)))


def for_talk(
    given: Corpora, table: np.ndarray, listed: Listed, epochs: int = EPOCHS
) -> dict[str, np.ndarray]:
    rng, lots = random.Random(0), np.random.default_rng(0)
    torch.manual_seed(0)
    english = (pool.sentences for pool in given.pools["train"] if pool.language == "en")
    text = " ".join(map(" ".join, (*given.mrda, *given.ami, *given.everyday, *english)))
    codes, lengths = code_points_of([text])
    words = words_in(codes, lengths, table)
    vocabulary = Vocabulary.of_keys(table, commonest_keys(codes, words, table, SIZES), 1)
    network = TalkNetwork(_pretrained(text, words, vocabulary))
    train(network, lambda: talk_rows(_epoch(given, rng), vocabulary, listed, lots), epochs)
    return {"talk_keys": vocabulary.keys} | network.arrays()
