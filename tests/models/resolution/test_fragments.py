from pathlib import Path

import pytest

from illocute.data.scheme import Scheme
from illocute.models.resolution.fragments import Turn, resolve
from tests.support.fragments import bare, read_cases

pytest.importorskip("en_core_web_sm")
CASES = read_cases(Path(__file__).with_name("cases.txt"))
each_case = pytest.mark.parametrize(
    "case", CASES, ids=[" ".join(turn["text"] for turn in case.turns) for case in CASES]
)


def resolved(case):
    *earlier, fragment = (Turn(**turn) for turn in case.turns)
    return list(filter(None, [resolve(case.label, fragment, earlier)]))


def test_every_class_has_a_case():
    assert {case.label for case in CASES} == set(Scheme.load("en-nsu").names) - {"none"}


@each_case
def test_as_written(case):
    assert resolved(case) == case.sentences


@each_case
def test_without_capitals_and_punctuation(case):
    assert list(map(bare, resolved(case.bare()))) == list(map(bare, case.sentences))


def test_without_names_a_reply_is_by_another_speaker_and_an_afterthought_may_not_be():
    assert resolve("Reject", Turn("No."), [Turn("Are you coming?")]) == "I am not coming."
    assert resolve("BareModPh", Turn("With glue."), [Turn("I fixed it.")]) is None
    assert resolve("BareModPh", Turn("On Monday."), [Turn("They left.")]) == "They left on Monday."
