import pytest

import illocute
from tests.support.paths import STORED

TEXTS = ["can you swim", "", "zzz", "we can sing"]


@pytest.fixture
def model():
    return illocute.load(STORED / "student-v1")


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
