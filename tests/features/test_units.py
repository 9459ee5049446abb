import unicodedata

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from illocute._util.code_points import may_compose
from illocute.data.utterances import Utterances
from illocute.features.characters import character_table
from illocute.features.units import END, MAX_UNITS, RESERVED, START, UNKNOWN, Vocabulary, find

PIECES = ["▁b", "▁bil", "▁bilen", "en", "ar", "a", "r", "▁?", "▁0", "0", "▁가", "다"]


def cut(text, punctuation=True):
    vocabulary, pieces = Vocabulary.of_pieces(character_table(punctuation), PIECES)
    units, offsets = vocabulary.cut(Utterances([text]).packed)
    assert (units[0], units[-1], list(offsets)) == (START, END, [0, len(units)])
    return ["<unk>" if unit == UNKNOWN else pieces[unit - RESERVED] for unit in units[1:-1]]


KEYS = st.integers(0, 2**64 - 1) | st.integers(0, 9) | st.integers(2**64 - 9, 2**64 - 1)


@given(known=st.sets(KEYS), others=st.sets(KEYS))
def test_every_key_is_found_and_no_other(known, others):
    units = {key: unit for unit, key in enumerate(sorted(known), RESERVED)}
    _, keys, buckets, _ = Vocabulary.of_keys(np.empty(0), np.array(list(units), np.uint64), 1)
    for key in known | others:
        assert find(np.uint64(key), keys, buckets) == units.get(key, UNKNOWN)


def test_takes_the_longest_piece_first():
    assert cut("Bilen bilar bra") == ["▁bilen", "▁bil", "ar", "▁b", "r", "a"]
    assert cut("가다") == ["▁가", "다"]


def test_unknown_characters_and_digits():
    assert cut("bilxar 42 😀") == ["▁bil", "<unk>", "ar", "▁0", "0", "<unk>"]


def test_marks_are_units_or_spaces():
    assert cut("bil?bil ？") == ["▁bil", "▁?", "▁bil", "▁?"]
    assert cut("bil?bil 😀", punctuation=False) == ["▁bil", "▁bil"]


def test_keeps_both_ends_of_a_long_text():
    half = MAX_UNITS // 2
    assert cut("bil " * 200 + "bilen " * 200) == ["▁bil"] * half + ["▁bilen"] * half


def test_characters_that_are_not_tidied_never_change_in_composing():
    passed = {chr(code) for code in range(0x20000) if not may_compose.py_func(code)}
    assert all(unicodedata.is_normalized("NFC", c) and not unicodedata.combining(c) for c in passed)
    parts = (unicodedata.decomposition(chr(code)).split() for code in range(0x20000))
    seconds = {chr(int(p[1], 16)) for p in parts if len(p) == 2 and not p[0].startswith("<")}
    assert passed.isdisjoint(seconds)
