import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import illocute
from illocute.models.decision import group as grouped
from tests.support.paths import STORED

GROUPS = np.array([0, 1, 1, 1, 2, 2])


@given(st.lists(st.floats(0.01, 1), min_size=6, max_size=6))
def test_the_levels_agree_and_each_gives_its_likeliest_label(weights):
    fine = np.array([weights], np.float32) / np.float32(sum(weights))
    sums, tops = np.zeros((2, 1, 3), np.float32), np.tile(fine.argmax(1).astype(np.int32), (2, 1))
    grouped(fine.copy(), tops[0], GROUPS, sums[0], False)
    grouped(fine, tops[1], GROUPS, sums[1], True)
    (group,), (label,) = tops
    assert GROUPS[label] == group and sums[0, 0, group] == sums[0].max()
    assert fine[0, label] == pytest.approx(fine.max(), abs=1e-6)
    assert np.bincount(GROUPS, fine[0]) == pytest.approx(sums[0, 0], abs=1e-5)


def test_answers_do_not_depend_on_which_units_were_met_first():
    texts = ["can you swim", "we must leave", "kids will cook"]
    one, other = (illocute.load(STORED / "hierarchical-v2") for _ in range(2))
    backwards = [other.tag([text]).probabilities[0] for text in reversed(texts)]
    copied = pickle.loads(pickle.dumps(other))
    assert np.array_equal(one.tag(texts).probabilities, backwards[::-1])
    assert np.array_equal(one.tag(texts).probabilities, copied.tag(texts).probabilities)
