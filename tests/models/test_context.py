"""How speakers, dialogues and neighbours reach a model, in Python."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from illocute.data.utterances import Utterances
from illocute.features.context import (
    ABSENT,
    FARTHEST,
    OTHER,
    SAME,
    UNTOLD,
    echoes_of,
    neighbours_of,
)
from illocute.models import base
from illocute.models.cascade import Cascade, Gate
from tests.support.talks import unlabelled

TURNS = st.lists(
    st.fixed_dictionaries(
        {"text": st.sampled_from(["Is it far?", "Yeah.", "It is far.", "Far?", "", "erm"])},
        optional={"speaker": st.sampled_from(["A", "B", None]), "dialogue": st.just(1)},
    ),
    max_size=50,
)


def said(*turns):
    return [dict(zip(("speaker", "text"), turn.split(": "), strict=True)) for turn in turns]


@pytest.fixture(params=["en", "nsu"], scope="module")
def model(request):
    return request.getfixturevalue(request.param)


@given(turns=TURNS, size=st.integers(1, 9))
def test_result_does_not_depend_on_batches_or_threads(model, turns, size):
    whole = model.tag(turns)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(base, "SLICE", size)
        assert list(model.tag(turns, threads=2)) == list(whole)


@given(first=TURNS, second=TURNS)
def test_context_stops_at_the_end_of_a_dialogue(model, first, second):
    second = [turn | {"dialogue": "other"} for turn in second]
    assert list(model.tag(first + second)) == [*model.tag(first), *model.tag(second)]


@given(turns=TURNS)
def test_live_sees_only_what_has_been_said(model, turns):
    conversation = model.live()
    one_by_one = [conversation.tag(turn) for turn in turns]
    assert one_by_one == list(model.tag(turns, live=True))
    assert one_by_one[-1:] == list(model.tag(turns)[-1:])


@given(turns=TURNS)
def test_every_fragment_points_at_a_turn_of_its_dialogue(nsu, turns):
    for row, prediction in enumerate(nsu.tag(turns)):
        assert (prediction.antecedent is None) == (prediction.label in (None, "none"))
        if back := prediction.antecedent:
            between = turns[row - back : row + 1]
            assert back <= row and between[0]["text"]
            assert len({turn.get("dialogue") for turn in between}) == 1


def test_a_conversation_keeps_its_history_until_reset(nsu):
    conversation = nsu.live()
    conversation.tag("Did you lock the door?", "Ann")
    answer = conversation.tag("Yes.", speaker="Bo")
    assert (answer.label, answer.antecedent) == ("AffAns", 1)
    conversation.reset()
    assert conversation.tag("Yes.", speaker="Bo").label == "none"


def test_a_model_without_context_works_live_too(sv):
    assert sv.live().tag("Vad kostar bilen?") == sv.tag(["Vad kostar bilen?"])[0]


def test_empty_records_are_passed_over_but_counted(nsu):
    turns = said("A: Who rang?", "B: Your sister.")
    close, apart = nsu.tag(turns)[1], nsu.tag([turns[0], "", {"text": None}, turns[1]])[3]
    assert apart.scores == close.scores and (close.antecedent, apart.antecedent) == (1, 3)


@pytest.mark.parametrize(
    ("one", "other", "relation"),
    [
        ("Ann", " ann ", SAME),
        (1, "1", SAME),
        (1.0, 1, SAME),
        (["a"], ["a"], SAME),
        (0, 1, OTHER),
        ("A", "", UNTOLD),
        (float("nan"), "A", UNTOLD),
    ],
)
def test_speakers_match_however_they_are_written(one, other, relation):
    batch = Utterances.of([{"text": "a", "speaker": one}, {"text": "b", "speaker": other}])
    assert neighbours_of(batch.turns, batch.packed.endings, 1, 0).relations[1] == relation


def test_echoes_measure_shared_words_and_reach_is_bounded():
    rows = [[1, 2], *[[]] * (FARTHEST - 1), [2, 2, 3], [1]]
    batch = Utterances(["x" * len(row) for row in rows])
    units, offsets = np.concatenate(rows).astype(np.uint32), np.cumsum([0, *map(len, rows)])
    around = neighbours_of(batch.turns, batch.packed.endings, 2, 0).rows
    echoes = echoes_of(units, offsets, np.ones(4, np.float32), around, 2)
    assert around[-2:].tolist() == [[0, ABSENT], [FARTHEST, ABSENT]]
    assert echoes[-2:, 0].tolist() == [[1, 1, 1, 1], [0, 0, 1, 0]]


def test_either_stage_of_a_cascade_gets_its_context(sv, nsu, monkeypatch):
    monkeypatch.setattr(base, "SLICE", 5)
    turns = unlabelled(3)
    alone = nsu.tag(turns)
    for cascade in (Cascade(sv, nsu, Gate(confidence=2)), Cascade(nsu, sv, Gate(confidence=1e-9))):
        both = cascade.tag(turns)
        assert both.labels == alone.labels
        assert both.antecedents.tolist() == alone.antecedents.tolist()


def test_words_are_weighed_in_their_context(nsu):
    turns = said("A: Is it on Monday?", "B: No, Tuesday.")
    explained = nsu.tag(turns, explain=True)
    assert explained[1].label == "HelpReject" and "No (+" in explained[1].explanation
    batch = Utterances.of(turns)
    swapped = nsu.predict_substituted(["Yes."], batch, np.array([1]))
    assert swapped[0] == nsu.tag(said("A: Is it on Monday?", "B: Yes."))[1]
