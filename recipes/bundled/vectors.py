"""Rebuild the bundled vectors, so that their sum over a sentence imitates a sentence encoder.

An English encoder defines the space. A multilingual one is mapped into it, and a translation has
the vector of its English original. Each piece starts from the vector that it gets by itself.
"""

import argparse
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors.numpy
from scipy import sparse

from illocute._util.sampling import numbered
from illocute._util.storage import Memo, database
from illocute.data.utterances import Utterances
from illocute.features.characters import LETTER, character_table, folded_words, role, words_of
from illocute.features.languages import script_of
from illocute.features.units import MAX_WIDE_PIECE, RESERVED, WORD_START, Vocabulary, is_wide
from illocute.features.vectors import FILE, PieceVectors, in_eight_bits, unit_length
from illocute.training.learners.vocabulary import MAX_PIECE, single_characters
from recipes.data.multi import sources
from recipes.data.multi.sources import Text

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
POOLS = (sources.tatoeba, sources.ntrex, sources.common_voice, sources.subtitles)
"""None of them has an assistant's intents."""
PIECES, SIZE = 104_000, 160
ENGLISH_SENTENCES, OTHER_SENTENCES, COUNTED, WHOLE_WORDS = 35_000, 700, 6000, 1000
RIDGE = 0.3


class Teacher(NamedTuple):
    tokens: list[str]
    encode: Callable[[list[str]], np.ndarray]


def teacher(name: str, memo: Memo) -> Teacher:
    import torch

    from illocute.models.encoders.encoder_network import EncoderNetwork
    from illocute.models.encoders.quantised import QuantisedNetwork

    network = EncoderNetwork(name, 384, punctuation=True)
    torch.nn.init.eye_(network.head.weight)  # so that its logits are its sentence vectors
    torch.nn.init.zeros_(network.head.bias)
    encode = partial(memo.rows, compute=QuantisedNetwork(network).logits)
    return Teacher(list(network.tokenizer.get_vocab()), encode)


def english_sentences(texts: Sequence[Text], words: list[str]) -> list[str]:
    """Real ones, and short ones with two words replaced, so that every word has some context."""
    real = list(dict.fromkeys(text.text for text in texts if text.language == "en"))
    (rng := random.Random(0)).shuffle(real)
    originals = dict.fromkeys(text.original for text in texts if text.original)
    real = [text for text in real if text not in originals]
    short, made = [parts for text in real if 3 <= len(parts := text.split()) <= 7], []
    for _ in range(2):
        shuffled = rng.sample(words, len(words))
        for first in range(0, len(shuffled), 2):
            parts = list(rng.choice(short))
            places = rng.sample(range(len(parts)), 2)
            for word, place in zip(shuffled[first : first + 2], places, strict=False):
                parts[place] = word
            made.append(" ".join(parts))
    return [*originals, *real[:ENGLISH_SENTENCES], *made]


def samples(texts: Iterable[Text], count: int) -> dict[str, list[str]]:
    """Up to `count` texts in each language."""
    found = defaultdict(list)
    for text in texts:
        found[text.language].append(text.text)
    rng = random.Random(0)
    return {language: rng.sample(own, min(count, len(own))) for language, own in found.items()}


def counts_of(vocabulary: Vocabulary, texts: list[str]) -> sparse.csr_array:
    units, offsets = vocabulary.cut(Utterances(texts).packed)
    values = (units >= RESERVED).astype(np.float32)
    return sparse.csr_array((values, units.astype(int), offsets), (len(texts), vocabulary.size))


def choose_pieces(
    texts: Sequence[Text], words: list[str], tokens: list[str]
) -> tuple[Vocabulary, list[str]]:
    """All the English words and single characters, and the other pieces that the texts use most."""
    table, sample = character_table(True), samples(texts, COUNTED)
    counted = [words_of(own, table) for own in sample.values()]
    kept = single_characters(sum(counted, Counter())) | {WORD_START + word for word in words}
    offered = {WORD_START + word for own in counted for word, _ in own.most_common(WHOLE_WORDS)}
    for token, parts in zip(tokens, folded_words(tokens, table), strict=True):
        if len(parts := parts[(starts := token.startswith(WORD_START)) :]) == 1:
            offered.add(WORD_START * starts + parts[0])
    vocabulary, pieces = Vocabulary.of_pieces(table, kept | set(filter(_fits, offered)))
    uses = (counts_of(vocabulary, own).sum(0)[RESERVED:] for own in sample.values())
    shares = sum(own / own.sum() for own in uses)
    used = [pieces[i] for i in np.argsort(-shares, kind="stable") if shares[i]]
    return Vocabulary.of_pieces(table, list(dict.fromkeys([*sorted(kept), *used]))[:PIECES])


def _fits(piece: str) -> bool:
    word = piece.removeprefix(WORD_START)
    return 0 < len(word) <= (MAX_WIDE_PIECE if is_wide.py_func(ord(word[0])) else MAX_PIECE)


def regression(inputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    gram = inputs.T @ inputs
    ridge = 0.01 * gram.diagonal().mean() * np.eye(len(gram), dtype=np.float32)
    return np.linalg.solve(gram + ridge, inputs.T @ targets)


def fit_vectors(counts: sparse.csr_array, targets: np.ndarray, alone: np.ndarray) -> np.ndarray:
    """Raise the cosines of sums and targets: by a weight for each piece, and then by any change."""
    uses = counts.sum(0)
    vectors = alone * (300 / (300 + uses))[:, None].clip(0.2).astype(np.float32)

    def scaled() -> tuple[sparse.csr_array, np.ndarray]:
        """The counts that give sums of length 1, and the gradient of the cosines."""
        sums = counts @ vectors
        inverse = 1 / np.linalg.norm(sums, axis=1, keepdims=True).clip(0.1)
        sums *= inverse
        rows = sparse.csr_array(counts * inverse)
        return rows, rows.T @ (targets - sums * (sums * targets).sum(1, keepdims=True))

    for _ in range(5):
        rows, gradient = scaled()
        curvature = (rows**2).sum(0) * (vectors**2).sum(1)
        vectors *= np.exp(((gradient * vectors).sum(1) / (curvature + 0.3)).clip(-0.5, 0.5))[
            :, None
        ]
    prior, velocity = vectors.copy(), np.zeros_like(vectors)
    for _ in range(10):
        rows, gradient = scaled()
        gradient -= RIDGE * (vectors - prior)
        velocity = 0.5 * velocity + 0.5 * gradient / ((rows**2).sum(0) + RIDGE)[:, None]
        vectors += velocity
    return vectors


def build(texts: Sequence[Text], english: Teacher, multilingual: Teacher) -> dict[str, np.ndarray]:
    words = sorted(token for token in english.tokens if token.isascii() and token.isalpha())
    vocabulary, pieces = choose_pieces(texts, words, multilingual.tokens)
    own = english_sentences(texts, words)
    translated = [text for text in texts if text.original and text.language != "en"]
    plain = (text for text in texts if not text.original and text.language != "en")
    others = [text for sample in samples(plain, OTHER_SENTENCES).values() for text in sample]
    spelt = [piece.removeprefix(WORD_START) for piece in pieces]
    bridge = own[:4000]

    def centred(teacher: Teacher, some: list[str], like: list[str]) -> np.ndarray:
        return unit_length(teacher.encode(some)) - unit_length(teacher.encode(like)).mean(0)

    known = np.vstack([centred(english, words, words), centred(english, bridge, own)])
    into_english = regression(
        np.vstack([centred(multilingual, words, words), centred(multilingual, bridge, bridge)]),
        known,
    )
    alone = centred(multilingual, spelt, spelt) @ into_english
    row_of = {piece: row for row, piece in enumerate(pieces)}
    alone[[row_of[WORD_START + word] for word in words]] = known[: len(words)]
    targets = np.vstack(
        [
            centred(english, own + [text.original for text in translated], own),
            centred(multilingual, others, bridge) @ into_english,
        ]
    )
    axes = np.linalg.eigh(targets[: len(own)].T @ targets[: len(own)])[1][:, ::-1][:, :SIZE]
    counts = counts_of(vocabulary, own + [text.text for text in translated] + others)
    alone = np.pad(unit_length(alone @ axes), ((RESERVED, 0), (0, 0)))
    vectors = fit_vectors(counts, unit_length(targets @ axes), alone)
    return stored(vocabulary, pieces, vectors, counts[: len(own)].sum(0) > 0)


def stored(
    vocabulary: Vocabulary, pieces: list[str], vectors: np.ndarray, english: np.ndarray
) -> dict[str, np.ndarray]:
    """Group 0 has the marks and the pieces of English. Japanese scripts go with Chinese."""
    scripts = ["", "", "", *(script_of(x[-1]) if role(x[-1]) == LETTER else "" for x in pieces)]
    together = dict.fromkeys(("HIRAGANA", "KATAKANA", "KATAKANA-HIRAGANA"), "CJK")
    groups = numbered(together.get(script, script) for script in scripts) * ~english
    found = PieceVectors(vocabulary, *in_eight_bits(vectors), (vectors**2).sum(1))
    return found.arrays() | {"groups": groups.astype(np.uint8)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that 'illocute data all' fills")
    parser.add_argument("-o", "--output", type=Path, default=Path(FILE.name))
    parser.add_argument("--work", type=Path, default=Path("build/teachers"))
    options = parser.parse_args()
    texts = [text for pool in POOLS for text in pool(options.data)]
    with (
        database(options.work / "english-vectors.sqlite") as first,
        database(options.work / "multilingual-vectors.sqlite") as second,
    ):
        teachers = teacher(ENGLISH, Memo(first, 384)), teacher(MULTILINGUAL, Memo(second, 384))
        safetensors.numpy.save_file(build(texts, *teachers), options.output)


if __name__ == "__main__":
    main()
