"""The segmenter: a small network that cuts texts into sentences, or English talk into acts."""

from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from illocute.data.packed import code_points_of
from illocute.data.scheme import BUNDLED
from illocute.errors import IllocuteError
from illocute.features import characters
from illocute.features.gap_rules import CUT, HESITATION, Listed, rulings_on
from illocute.features.gaps import Words, words_in
from illocute.features.units import Vocabulary
from illocute.features.words import KIND_BITS, QUESTION
from illocute.models import folder
from illocute.models.students.segmenter_kernel import CLUES, SegmenterWeights, scores_of
from illocute.models.students.windows import padded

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
    "styles": (np.float32, "two vector"),
    "inputs": (np.float32, "two vector gates"),
    "recurrent": (np.float32, "two state gates"),
    "gate_bias": (np.float32, "two gates"),
    "hidden": (np.float32, "two state hidden"),
    "hidden_bias": (np.float32, "hidden"),
    "output": (np.float32, "hidden"),
    "output_bias": (np.float32, "two"),
}
FIXED_SIZES = {"one": 1, "two": 2, "code_points": characters.SIZE, "clues": CLUES}


class Parts(NamedTuple):
    """The parts of some texts, in order. Each text has at least one.

    Part `i` is `texts[i]`: the characters from `starts[i]` up to `ends[i]` of text `rows[i]`. Only
    the spaces around the parts belong to none.
    """

    texts: list[str]
    rows: np.ndarray
    starts: np.ndarray
    ends: np.ndarray


class Segmenter:
    def __init__(self, arrays: dict[str, np.ndarray]) -> None:
        self.arrays, self.table = arrays, arrays["characters"]
        self.vocabulary = Vocabulary.of_keys(self.table, arrays["keys"], 1)
        self.listed = Listed(*(arrays[name] for name in Listed._fields))
        self.weights = SegmenterWeights(
            *(padded(arrays[name], 1) for name in SegmenterWeights._fields)
        )
        (units, width), (_, size, gates) = arrays["vectors"].shape, arrays["recurrent"].shape
        if (
            (units, gates, width % 8, size % 8) != (self.vocabulary.size, 4 * size, 0, 0)
            or (self.table & (1 << KIND_BITS) - 1).max() > QUESTION
            or self.listed.listed_kinds.max() > HESITATION
        ):
            raise ValueError(f"{folder.WEIGHTS}: the arrays do not fit each other")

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
        given = (self.vocabulary, self.weights, int(talk))
        return words, rulings, scores_of(codes, words, rulings, abbreviations, *given)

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
