"""The segmenter: a small network cuts texts into sentences, and another English talk into acts."""

from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from illocute._util.lanes import padded
from illocute.data.packed import code_points_of
from illocute.data.scheme import BUNDLED
from illocute.errors import IllocuteError
from illocute.features import characters
from illocute.features.gap_clues import TALK_CLUES, spans_to_read, talk_clues, units_of
from illocute.features.gap_rules import CUT, HESITATION, Listed, rulings_on
from illocute.features.gaps import Words, words_in
from illocute.features.units import END, START, Vocabulary
from illocute.features.words import KIND_BITS, QUESTION
from illocute.models import folder
from illocute.models.students.segmenter_kernel import CLUES, SentenceWeights, sentence_scores
from illocute.models.students.segmenter_talk_kernel import (
    CHANNELS,
    FEATURES,
    HIDDEN,
    TalkWeights,
    talk_scores,
)
from illocute.models.students.student_kernel import WIDTH
from illocute.models.students.windows import Factors, Windows

FORMAT_VERSION = 1
LAYOUT = {
    "format_version": (np.int64, "one"),
    "characters": (np.uint32, "code_points"),
    "keys": (np.uint64, "pieces"),
    "listed_keys": (np.uint64, "listed"),
    "listed_kinds": (np.uint8, "listed"),
    "vectors": (np.int8, "units vector"),
    "vector_steps": (np.float32, "units"),
    "clues": (np.float32, "clues vector"),
    "style": (np.float32, "vector"),
    "inputs": (np.float32, "two vector gates"),
    "recurrent": (np.float32, "two state gates"),
    "gate_bias": (np.float32, "two gates"),
    "hidden": (np.float32, "two state hidden"),
    "hidden_bias": (np.float32, "hidden"),
    "output": (np.float32, "hidden"),
    "output_bias": (np.float32, "one"),
    "talk_keys": (np.uint64, "talk_pieces"),
    "talk_vectors": (np.int8, "units_and_clues talk_vector"),
    "talk_vector_steps": (np.float32, "units_and_clues"),
    "talk_taps": (np.float32, "talk_vector width channels"),
    "talk_channel_steps": (np.float32, "channels"),
    "talk_channel_bias": (np.float32, "channels"),
    "talk_hidden": (np.float32, "features_and_bias talk_hidden"),
    "talk_output": (np.float32, "two talk_hidden"),
    "talk_output_bias": (np.float32, "two"),
}
FIXED_SIZES = {
    "one": 1,
    "two": 2,
    "code_points": characters.SIZE,
    "clues": CLUES,
    "width": WIDTH,
    "channels": CHANNELS,
    "features_and_bias": FEATURES + 1,
    "talk_hidden": HIDDEN,
}
_MISFIT = f"{folder.WEIGHTS}: the arrays do not fit each other"


class Parts(NamedTuple):
    """The parts of some texts, in order. Each text has at least one.

    Part `i` is `texts[i]`: the characters from `starts[i]` up to `ends[i]` of text `rows[i]`. Only
    the spaces around the parts belong to none.
    """

    texts: list[str]
    rows: np.ndarray
    starts: np.ndarray
    ends: np.ndarray


class _Gaps(NamedTuple):
    """Some texts, with the ruling on the gap after each word, and the spans that need reading."""

    codes: np.ndarray
    words: Words
    rulings: np.ndarray
    abbreviations: np.ndarray
    spans: np.ndarray


class _SentenceNetwork:
    def __init__(self, arrays: dict[str, np.ndarray]) -> None:
        self.vocabulary = Vocabulary.of_keys(arrays["characters"], arrays["keys"], 1)
        self.weights = SentenceWeights(*(padded(arrays[x], 1) for x in SentenceWeights._fields))
        (units, width), (_, size, gates) = arrays["vectors"].shape, arrays["recurrent"].shape
        if (units, gates, width % 8, size % 8) != (self.vocabulary.size, 4 * size, 0, 0):
            raise ValueError(_MISFIT)

    def scores(self, gaps: _Gaps) -> np.ndarray:
        return sentence_scores(*gaps, self.vocabulary, self.weights)


class _TalkNetwork:
    def __init__(self, arrays: dict[str, np.ndarray]) -> None:
        self.vocabulary = Vocabulary.of_keys(arrays["characters"], arrays["talk_keys"], 1)
        self.weights = TalkWeights(*(padded(arrays[f"talk_{x}"], 1) for x in TalkWeights._fields))
        self.windows = Windows(Factors(*(arrays[f"talk_{x}"] for x in Factors._fields)))
        size = self.vocabulary.size
        if len(self.windows.slots) != size + TALK_CLUES:
            raise ValueError(_MISFIT)
        self._always = np.r_[START, END, size : size + TALK_CLUES].astype(np.int32)

    def scores(self, gaps: _Gaps) -> np.ndarray:
        codes, words, rulings, abbreviations, spans = gaps
        units, windows = units_of(codes, words, self.vocabulary, True), self.windows
        windows.fill(np.concatenate([self._always, units]))
        read = units, talk_clues(words, abbreviations, units), words.marks, rulings, spans
        table = windows.slots, windows.table.reshape(-1), self.vocabulary.size
        return talk_scores(*read, *table, self.weights)


class Segmenter:
    def __init__(self, arrays: dict[str, np.ndarray]) -> None:
        self.arrays, self.table = arrays, arrays["characters"]
        self.listed = Listed(*(arrays[name] for name in Listed._fields))
        self._networks = _SentenceNetwork(arrays), _TalkNetwork(arrays)
        kinds = self.table & (1 << KIND_BITS) - 1
        if kinds.max() > QUESTION or self.listed.listed_kinds.max() > HESITATION:
            raise ValueError(_MISFIT)

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            arrays = folder.read_arrays(path, LAYOUT, **FIXED_SIZES)
            if (version := arrays["format_version"].item()) > FORMAT_VERSION:
                raise ValueError(f"it has format version {version}; upgrade illocute to use it")
            return cls(arrays)
        except (ValueError, OSError) as error:
            raise IllocuteError(f"{path}: cannot read the segmenter: {error}") from error

    def judge(
        self, codes: np.ndarray, lengths: np.ndarray, talk: bool
    ) -> tuple[Words, np.ndarray, np.ndarray]:
        """The words of some texts, the ruling on the gap after each, and the network's score."""
        words = words_in(codes, lengths, self.table)
        rulings, abbreviations = rulings_on(codes, words, self.table, self.listed, talk)
        gaps = _Gaps(codes, words, rulings, abbreviations, spans_to_read(words.offsets, rulings))
        return words, rulings, self._networks[talk].scores(gaps)

    def split(self, texts: list[str], talk: bool = False) -> Parts:
        """Cut texts into sentences or, if they are English `talk`, into dialogue acts."""
        codes, lengths = code_points_of(texts)
        words, rulings, scores = self.judge(codes, lengths, talk)
        cuts, ends = words.cuts[(rulings == CUT) | (scores > 0)], lengths.cumsum()
        cut_rows, firsts = np.searchsorted(ends, cuts, "right"), ends - lengths
        rows = np.repeat(np.arange(len(texts)), np.bincount(cut_rows, minlength=len(texts)) + 1)
        indents = lengths - np.fromiter(map(len, map(str.lstrip, texts)), np.int64)
        starts, stops, before_cut = indents[rows], lengths[rows], np.arange(len(cuts)) + cut_rows
        starts[before_cut + 1] = stops[before_cut] = cuts - firsts[cut_rows]
        spans = zip(rows.tolist(), starts.tolist(), stops.tolist(), strict=True)
        parts = [texts[row][start:stop].rstrip() for row, start, stop in spans]
        return Parts(parts, rows, starts, starts + np.fromiter(map(len, parts), np.int64))


@cache
def bundled_segmenter() -> Segmenter:
    return Segmenter.read(BUNDLED / "segmenter")
