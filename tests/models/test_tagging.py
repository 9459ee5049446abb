import pickle
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import illocute
from illocute.models import base

SWEDISH = {
    "Tåget går klockan åtta från spår två.": "assertion",
    "Vad kostar bilen?": "question",
    "Ring din läkare och boka en tid.": "directive",
    "Åh, vad härligt!": "expressive",
}
KOREAN = {
    "사과": "fragment",
    "어제는 하루 종일 집에서 책을 읽었다": "statement",
    "내일 회의는 몇 시에 시작하니": "question",
    "거실 불 좀 꺼 줘": "command",
    "천천히 가고 있어": "intonation_dependent",
}
ANY_TEXT = st.text(st.one_of(st.characters(), st.sampled_from("åäö ?!.가각\u0308\u1100\u1161\0")))


def test_plain_cases(sv, ko):
    assert sv.tag(SWEDISH.keys()).labels == list(SWEDISH.values())
    assert ko.tag(KOREAN.keys()).labels == list(KOREAN.values())


def test_predictions_are_a_lazy_sequence(sv):
    predictions = sv.tag(list(SWEDISH))
    assert len(predictions) == 4
    assert predictions[-1].label == "expressive"
    assert predictions[-1] == predictions[3] == list(predictions)[3] == predictions[2:][1]
    assert pickle.loads(pickle.dumps(predictions))[1] == predictions[1]
    with pytest.raises(IndexError):
        predictions[4]
    for prediction in predictions:
        assert list(prediction.scores) == list(sv.labels)
        assert prediction.score == max(prediction.scores.values())
        assert prediction.score == prediction.scores[prediction.label]


def test_takes_records_generators_arrays_and_one_text(sv):
    texts, labels = list(SWEDISH), list(SWEDISH.values())
    assert sv.tag({"text": text, "id": 1} for text in texts).labels == labels
    assert sv.tag(np.array(texts)).labels == labels
    assert sv.tag(texts[1]).labels == ["question"]
    assert len(sv.tag([])) == 0


@pytest.mark.parametrize("empty", ["", "  \t", "\u00a0\u200b", None, float("nan"), {"audio": "a"}])
def test_empty_text_keeps_its_place(sv, empty):
    _, nothing, last = sv.tag(["Hej!", empty, "Vad kostar bilen?"])
    assert (nothing.label, nothing.score, nothing.scores) == (None, None, {})
    assert last.label == "question"


@pytest.mark.parametrize("item", [3, b"hej", {"txt": "hej"}, {"text": ["hej"]}])
def test_bad_item_is_named(sv, item):
    with pytest.raises(illocute.IllocuteError, match="item 5000"):
        sv.tag(["hej"] * 5000 + [item])


@pytest.mark.parametrize(
    "retype",
    [
        lambda text: unicodedata.normalize("NFD", text),
        lambda text: f" \t{text.replace(' ', '  ')} \r\n",
        lambda text: text.replace(" ", "\u00a0"),
        lambda text: text.replace("?", " ?").replace("!", " !").replace(".", " ."),
        lambda text: "\ufeff" + text[:2] + "\u00ad" + text[2:],
        str.upper,
    ],
)
def test_typing_does_not_change_the_scores(sv, ko, retype):
    for model, texts in ((sv, list(SWEDISH)), (ko, [*KOREAN, "천천히 가고 있어?"])):
        assert list(model.tag(map(retype, texts))) == list(model.tag(texts))


def test_swedish_from_a_speech_recogniser(sv):
    texts = ["vad kostar bilen", "har du sett min cykel", "ring din läkare och boka en tid"]
    assert sv.tag(texts).labels == ["question", "question", "directive"]


@pytest.mark.parametrize("mark", ["?", " ?", "？", "?!", '?"', "? ㅋㅋ", "?😀"])
def test_question_mark_settles_intonation(ko, mark):
    (prediction,) = ko.tag(["천천히 가고 있어" + mark])
    assert prediction.label == "question"
    assert prediction.scores["intonation_dependent"] == 0


def test_other_korean_marks_change_nothing(ko):
    assert list(ko.tag(text + "," for text in KOREAN)) == list(ko.tag(KOREAN.keys()))
    assert ko.tag(["뭐? 천천히 가고 있어"])[0] == ko.tag(["뭐 천천히 가고 있어"])[0]
    assert ko.tag(["창문 좀 닫아 줄래?"]).labels == ["command"]


def test_long_text_is_judged_by_its_ends(sv):
    start, end = "Har du " + "sett den där bilen " * 20, " och gatan" * 40 + "?"
    texts = [start + middle + end for middle in ("", "usch! " * 100, "tack " * 500_000)]
    first, *others = sv.tag(texts)
    assert others == [first, first]
    assert first != sv.tag([texts[2][:-1] + "."])[0]
    assert first != sv.tag([texts[2].replace("Har du", "Jag har")])[0]


@given(st.lists(ANY_TEXT, max_size=12))
def test_any_text_gets_probabilities_whatever_its_neighbours(sv, ko, texts):
    for model in (sv, ko):
        together = model.tag(texts)
        assert list(together) == [model.tag([text])[0] for text in texts]
        labelled = together.indices >= 0
        assert np.allclose(together.probabilities.sum(1), labelled)
        assert (together.probabilities.argmax(1) == together.indices)[labelled].all()


@given(ANY_TEXT)
def test_equivalent_unicode_is_the_same_text(sv, text):
    assert sv.tag([unicodedata.normalize("NFD", text)])[0] == sv.tag([text])[0]


def test_threads_do_not_change_the_result(sv, monkeypatch):
    monkeypatch.setattr(base, "SLICE", 7)
    texts = [f"{text} {number}" for number in range(50) for text in SWEDISH]
    one, four = sv.tag(texts, threads=1), sv.tag(texts, threads=4)
    assert np.array_equal(one.probabilities, four.probabilities)


@pytest.mark.parametrize("name", ["sv", "ko", "sv-sentiment"])
def test_bundled_model_is_small_and_has_a_card(name):
    folder = Path(illocute.__file__).parent / "bundled" / name
    assert sum(file.stat().st_size for file in folder.rglob("*")) < 12_000_000
    card = illocute.load(name).card
    assert all(word in card for word in ("calibrated", "CC BY", "## Scores", "## Limits"))
