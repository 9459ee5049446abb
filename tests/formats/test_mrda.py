from pathlib import Path

import pytest

from illocute.data.scheme import Scheme
from illocute.formats.base import ReadOptions
from illocute.formats.examples import read_examples


@pytest.mark.parametrize(
    ("tags", "label"),
    [
        ("Q|qy|rt", "yes_no_question"),
        ("Q|qw|rt", "wh_question"),
        ("Q|qy|cs", "yes_no_question"),
        ("Q|qr|e", "or_question"),
        ("Q|qy|d", "declarative_question"),
        ("Q|qw|br", "repetition_request"),
        ("S|s|rt", "statement"),
        ("B|b|rt", "backchannel"),
        ("S|s|cs", "suggestion"),
    ],
)
def test_the_type_of_a_question_wins_and_pitch_is_no_act(tags, label):
    Path("m.txt").write_text(f"a|some words|{tags}\n")
    examples = read_examples("m.txt", Scheme.load("en-fine"), ReadOptions(format="mrda"))
    assert [examples.scheme.names[index] for index in examples.labels] == [label]


def test_the_full_column_can_still_be_asked_for():
    Path("m.txt").write_text("a|is it far?|Q|qy|rt\nb|can we walk?|Q|qy|cs\n")
    options = ReadOptions(format="mrda", label_column="full")
    examples = read_examples("m.txt", Scheme.load("en-fine"), options)
    assert (examples.scheme.names[examples.labels[0]], examples.skipped) == ("suggestion", 1)
