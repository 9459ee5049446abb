from dataclasses import replace

import numpy as np
import pytest

import illocute
from illocute.training.learners.student import fit_student
from illocute.training.settings import StudentSettings
from illocute.training.shards import Shard

STILL = StudentSettings(rate=0, vector_rate=0, phrase_rate=0, batch=2)
TEXTS = ["Stäng dörren.", "Vad är klockan?", "Tåget har redan gått.", "så jävla kul", "hör du"]


def continued(student, vector, targets, settings):
    hidden, channels = student.reader.weights.hidden.shape
    settings = replace(settings, vector=vector, channels=channels, hidden=hidden)
    shards, earlier = [Shard(TEXTS, targets)], student.reader
    return fit_student(shards, student.scheme, student.normalisation, settings, 0, earlier=earlier)


@pytest.fixture(scope="module")
def steady():
    """A student from format version 1, and the same after training that changes nothing."""
    student = illocute.load("sv")
    return student, continued(student, 128, student.tag(TEXTS).probabilities, STILL)


def test_training_goes_on_from_the_same_answers(steady):
    before, after = (student.tag(TEXTS).probabilities for student in steady)
    assert np.allclose(before, after, atol=0.03)


def test_a_student_with_factored_windows_learns_other_answers(steady):
    wanted = (steady[1].tag(TEXTS).indices + 1) % 4
    targets = np.eye(4, dtype=np.float32)[wanted]
    student = continued(steady[1], 128, targets, StudentSettings(batch=2))
    assert student.tag(TEXTS).indices.tolist() == wanted.tolist()
