"""Synt-blocks: the root of a sentence and its dependents, each reduced to one coarse category."""

import enum
import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import msgspec
import numpy as np
from numba import njit

from illocute._util.compiling import cached
from illocute.data.utterances import Utterance
from illocute.features.trees import (
    COLUMNS,
    DEPREL,
    FAULTS,
    FEATS,
    FORM,
    LEMMA,
    SOUND,
    UNPARSED,
    UPOS,
    read_tree,
)
from illocute.features.units import mix, mixed


class BlockLemmas(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The lemmas that blocks depend on in one language."""

    interrogative_pronouns: tuple[str, ...]
    interrogative_adverbs: tuple[str, ...]
    second_person: tuple[str, ...]


Trait = enum.IntFlag(
    "Trait",
    "ROOT LAST ASKS STOPS EXCLAIMS VERB ADV NOUN ADJ NUM PROPN PRON FINITE IMPERATIVE PARTICIPLE "
    "SUPINE SUBJECT WHO WHERE YOU",
)
_ROOT, _LAST = int(Trait.ROOT), int(Trait.LAST)
_RELATION_LETTERS = len("nsubj")
"""Comparing no more than these lets subtypes, such as nsubj:pass, count too."""

_TRAITS = {
    FORM: {"?": Trait.ASKS, ".": Trait.STOPS, "!": Trait.EXCLAIMS},
    UPOS: {"AUX": Trait.VERB, "ADVERB": Trait.ADV}
    | {tag: Trait[tag] for tag in ("VERB", "ADV", "NOUN", "ADJ", "NUM", "PROPN", "PRON")},
    FEATS: {
        "VerbForm=Fin": Trait.FINITE,
        "Mood=Imp": Trait.IMPERATIVE,
        "VerbForm=Part": Trait.PARTICIPLE,
        "VerbForm=Sup": Trait.SUPINE,
    },
    DEPREL: {"nsubj": Trait.SUBJECT, "csubj": Trait.SUBJECT},
}
_NEEDS = {
    "QUESTION_MARK": Trait.LAST | Trait.ASKS,
    "PERIOD": Trait.LAST | Trait.STOPS,
    "EXCLAMATION_MARK": Trait.LAST | Trait.EXCLAIMS,
    "FIN_VERB_IMP": Trait.ROOT | Trait.VERB | Trait.FINITE | Trait.IMPERATIVE,
    "FIN_VERB": Trait.ROOT | Trait.VERB | Trait.FINITE,
    "PART_VERB": Trait.ROOT | Trait.VERB | Trait.PARTICIPLE,
    "SUP_VERB": Trait.ROOT | Trait.VERB | Trait.SUPINE,
    "ADVERB": Trait.ROOT | Trait.ADV,
    "NOUN": Trait.ROOT | Trait.NOUN,
    "ADJECTIVE": Trait.ROOT | Trait.ADJ,
    "NUMBER": Trait.ROOT | Trait.NUM,
    "PROPN": Trait.ROOT | Trait.PROPN,
    "INT_PRON": Trait.PRON | Trait.WHO,
    "INT_ADV": Trait.ADV | Trait.WHERE,
    "SUBJECT_2ND": Trait.SUBJECT | Trait.YOU,
    "SUBJECT": Trait.SUBJECT,
}
"""A word gives the first block whose traits it has. The last four are for dependents only."""
BLOCKS = tuple(_NEEDS)
_MASKS = np.array(list(_NEEDS.values()), np.int64)
_FOR_ROOTS = BLOCKS.index("INT_PRON")


class Sequences(NamedTuple):
    """Sequence `i` is `blocks[offsets[i]:offsets[i + 1]]`, as indices into BLOCKS."""

    blocks: np.ndarray
    offsets: np.ndarray

    @classmethod
    def of(cls, named: Sequence[Sequence[str]]) -> "Sequences":
        blocks = np.array([BLOCKS.index(name) for names in named for name in names], np.uint8)
        return cls(blocks, np.cumsum([0, *map(len, named)]))

    def named(self) -> list[tuple[str, ...]]:
        names, offsets = [BLOCKS[block] for block in self.blocks.tolist()], self.offsets.tolist()
        return [tuple(names[start:end]) for start, end in pairwise(offsets)]


class BlockFinder:
    def __init__(self, words: BlockLemmas) -> None:
        known = [(c, v, trait) for c, values in _TRAITS.items() for v, trait in values.items()]
        lists = zip(
            msgspec.structs.astuple(words), (Trait.WHO, Trait.WHERE, Trait.YOU), strict=True
        )
        known += [
            (LEMMA, unicodedata.normalize(form, cased), trait)
            for lemmas, trait in lists
            for lemma in lemmas
            for cased in (lemma.lower(), lemma.capitalize(), lemma.upper())
            for form in ("NFC", "NFD")
        ]
        traits: dict[int, int] = {}
        for column, value, trait in known:
            key = mixed(np.uint64(0), [column, *value.encode()])
            traits[key] = traits.get(key, 0) | trait
        self._keys = np.array(sorted(traits), np.uint64)
        self._traits = np.array([traits[key] for key in sorted(traits)], np.int64)

    def find(
        self, sentences: Sequence[Utterance], tokens: Sequence[str]
    ) -> tuple[Sequences, list[int]]:
        """The blocks in each sentence's token lines, and the sentences that have no parse."""
        encoded = [lines.encode("utf-8", "replace") for lines in tokens]
        bounds = np.cumsum([0, *(len(lines) + 1 for lines in encoded)])
        data = np.frombuffer(b"\n".join([*encoded, b""]), np.uint8)
        blocks, offsets, faults = _find(data, bounds, self._keys, self._traits, _MASKS)
        for row in (faults[:, 0] > UNPARSED).nonzero()[0]:
            raise sentences[row].error(FAULTS[faults[row, 0]].format(faults[row, 1]))
        return Sequences(blocks, offsets), (faults[:, 0] == UNPARSED).nonzero()[0].tolist()


@njit(inline="always")
def _traits_in(
    data: np.ndarray, start: int, end: int, column: int, keys: np.ndarray, traits: np.ndarray
) -> int:
    """The traits of all the alternatives in a cell, as in `a|b`."""
    found, key = 0, mix(np.uint64(0), column)
    for at in range(start, end + 1):
        if at < end and data[at] != 0x7C:
            key = mix(key, data[at])
            continue
        place = np.searchsorted(keys, key)
        if place < len(keys) and keys[place] == key:
            found |= traits[place]
        key = mix(np.uint64(0), column)
    return found


@cached(nogil=True)
def _find(
    data: np.ndarray, bounds: np.ndarray, keys: np.ndarray, traits: np.ndarray, masks: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    sentences, longest = len(bounds) - 1, 0
    for row in range(sentences):
        longest = max(longest, bounds[row + 1] - bounds[row])
    cells = np.empty((longest // COLUMNS + 3, COLUMNS + 1), np.int64)
    heads = np.empty((len(cells), 2), np.int64)
    blocks, filled = np.empty(len(data) // COLUMNS, np.uint8), 0
    offsets, faults = np.zeros(sentences + 1, np.int64), np.empty((sentences, 2), np.int64)
    for row in range(sentences):
        fault, root, count = read_tree(data, bounds[row], bounds[row + 1], cells, heads)
        faults[row, 0], faults[row, 1] = fault, root
        for word in range(1, count + 1 if fault == SOUND else 0):
            if word != root and heads[word, 0] != root:
                continue
            has = _ROOT * (word == root) | _LAST * (word == count)
            for column in (FORM, LEMMA, UPOS, FEATS, DEPREL):
                unlemmatised = column == LEMMA and data[cells[word, LEMMA]] == 0x5F
                cell = FORM if unlemmatised else column
                start, end = cells[word, cell], cells[word, cell + 1] - 1
                end = min(end, start + _RELATION_LETTERS) if column == DEPREL else end
                has |= _traits_in(data, start, end, column, keys, traits)
            for block in range(_FOR_ROOTS if word == root else len(masks)):
                if has & masks[block] == masks[block]:
                    blocks[filled] = block
                    filled += 1
                    break
        offsets[row + 1] = filled
    return blocks[:filled], offsets, faults


@cached(nogil=True)
def first_match(sentences: Sequences, rules: Sequences, strict: np.ndarray) -> np.ndarray:
    """For each sentence, the first rule whose blocks it has in order; past the last, if none."""
    fired = np.full(len(sentences.offsets) - 1, len(strict), np.int64)
    for row in range(len(fired)):
        start, end = sentences.offsets[row], sentences.offsets[row + 1]
        for rule in range(len(strict)):
            wanted, last = rules.offsets[rule], rules.offsets[rule + 1]
            spare = (end - start) - (last - wanted)
            if spare < 0 or (spare and strict[rule]):
                continue
            for at in range(start, end):
                wanted += wanted < last and sentences.blocks[at] == rules.blocks[wanted]
            if wanted == last:
                fired[row] = rule
                break
    return fired
