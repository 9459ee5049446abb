import numpy as np
import pytest

import illocute
from illocute.data.predictions import softmax
from illocute.data.utterances import Utterances
from tests.support.paths import STORED

TEXTS = ["can you swim", "", "zzz", "we can sing"]


@pytest.fixture
def model():
    return illocute.load(STORED / "student-v1")


def test_scores_are_the_softmax_down_to_the_smallest(model):
    logits = np.c_[np.linspace(-100, 100, 2001), np.zeros(2001)].astype(np.float32)
    logits[0, 0] = -np.inf
    found = model.decide(Utterances(["a"] * 2001), logits)
    assert np.allclose(found.probabilities, softmax(logits.astype(float)), 2e-6, 1e-37)
    assert (found.indices == logits.argmax(1)).all()


def test_a_text_under_the_minimum_gets_no_label(model):
    plain = model.tag(TEXTS)
    limit = sorted(plain.confidences)[2]
    found = model.tag(TEXTS, min_score=limit)
    assert found.labels == [p.label if p.label and p.score >= limit else None for p in plain]
    assert found.labels.count(None) == 2 and (found.confidences > 0).sum() == 2
    assert model.live().tag("zzz", min_score=1).label is None


def test_a_stored_minimum_holds_until_another_is_given(model):
    model.min_score = 1
    model.save("strict")
    strict = illocute.load("strict")
    assert strict.tag(["zzz"]).labels == [None] != strict.tag(["zzz"], min_score=0).labels


@pytest.mark.parametrize("limit", [-0.1, 80, float("nan")])
def test_a_minimum_is_a_probability(model, limit):
    with pytest.raises(illocute.IllocuteError, match="from 0 to 1"):
        model.tag(TEXTS, min_score=limit)
