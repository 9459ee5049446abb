import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import illocute
from illocute.models import loader
from illocute.models.confusions import Confusions
from illocute.training.learners import dialogue_encoder
from recipes.bundled import (
    confusions,
    contour,
    en,
    en_acts,
    en_fine,
    en_nsu,
    en_teacher,
    ko,
    ko_intonation,
    sv,
    sv_sentiment,
    swda,
    talk_recipes,
)
from recipes.data import ami
from recipes.data.multi import corpus
from tests.support.tunes import heard


def small(plan, encoder):
    teachers = tuple(replace(teacher, encoder=str(encoder)) for teacher in plan.teachers)
    counts = {name: min(getattr(plan, name), 20) for name in ("splices", "short_splices")}
    return replace(plan, teachers=teachers, **counts)


def assert_like_bundled(name):
    rebuilt, bundled = illocute.load("out"), illocute.load(name)
    bundled = getattr(bundled, "first", bundled)
    assert (rebuilt.kind, rebuilt.scheme) == (bundled.kind, bundled.scheme)
    assert rebuilt.tag(["ja"]).probabilities.sum() == pytest.approx(1)
    assert rebuilt.card.partition("\n")[0] == bundled.card.partition("\n")[0]


@pytest.mark.parametrize(
    ("recipe", "name"), [(sv, "sv"), (sv_sentiment, "sv-sentiment"), (ko, "ko")]
)
def test_students(cook, data, encoder, recipe, name):
    cook(recipe, data, "-o", "out", PLAN=small(recipe.PLAN, encoder))
    assert_like_bundled(name)


@pytest.fixture
def vectors(encoder, monkeypatch):
    monkeypatch.setattr(talk_recipes, "ENCODER", str(encoder))


@pytest.fixture
def toy_teacher(encoder, monkeypatch):
    acts = [ami.Act("M", n, "AB"[n % 2], "so it is blue,", "inf") for n in range(9)]
    sentences = [corpus.Item("en", f"Is {n} odd?", "tatoeba", (1,)) for n in range(9)]
    monkeypatch.setattr(ami, "acts", lambda _: acts)
    monkeypatch.setattr(en_teacher, "items", lambda _: sentences)
    monkeypatch.setattr(en_teacher, "TEACHER", replace(en_teacher.TEACHER, encoder=str(encoder)))
    monkeypatch.setattr(dialogue_encoder, "ROW_TOKENS", 20)  # it has only 40 positions


@pytest.mark.parametrize(("recipe", "name"), [(en, "en"), (en_fine, "en-fine")])
def test_dialogue_acts(cook, data, toy_teacher, recipe, name):
    assert "without speakers: accuracy" in cook(recipe, data, "-o", "out")
    assert_like_bundled(name)


def test_fragments(cook, data, toy_teacher):
    classes = {"bell": "NN", "neighbour": "NN"}
    cook(en_nsu, data, "-o", "out", word_classes=lambda *_: classes)
    assert_like_bundled("en-nsu")


def test_switchboard(cook, data, vectors):
    cook(swda, data, "-o", "out", "--trial")
    assert illocute.load("out").scheme.name == "swda"


def test_english_acts(cook, data, encoder, sv):
    cook(en_acts, data, "-o", "out", PLAN=small(en_acts.PLAN, encoder), NSU=data / "nsu")
    scheme = illocute.load("out").scheme
    assert (scheme.name, scheme.language, scheme.names) == ("en-acts", "en", sv.labels)


def test_korean_intonation(cook, data):
    assert "accuracy is 1.000" in cook(ko_intonation, data, "-o", "out")
    found = illocute.load("out").second.tag([heard("question", "내일 밥 줘")])[0]
    assert (found.contour, found.label) == ("high_rise", "statement")  # as the toy data has it


@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs espeak-ng")
def test_contour(cook, monkeypatch):
    monkeypatch.setattr("recipes.data.contour_voices.ENGLISH", "home coffee tomorrow again")
    cook(contour, "-o", "out", VOICES=[("en-us+m1", "en")], UTTERANCES=40)
    model = illocute.load("out")
    assert model.tag([heard("question")])[0].label in illocute.load("contour").labels


def test_confusions(cook, data, monkeypatch):
    copy = Path(shutil.copytree(loader.locate("sv"), "copy"))
    monkeypatch.setattr(loader, "locate", lambda _: copy)
    cook(confusions, data, "-m", "sv")
    assert Confusions.read(copy / "confusions.json").total == 48
