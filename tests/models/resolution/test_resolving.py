import random

import pytest

import illocute
from illocute.models.resolution.fragments import READINGS, Turn, resolve
from tests.support.fragments import dialogue

pytest.importorskip("en_core_web_sm")
TALK = ["Who rang?", "Your sister.", "She left.", "Why?", "Are you coming?", "No."]
RESOLVED = [None, "Your sister rang.", None, "Why did she leave?", None, "I am not coming."]


def test_predictions_have_the_sentence(nsu):
    found = illocute.tag(dialogue(TALK), "en-nsu", resolve=True)
    assert [one.resolved for one in found] == found.resolved == RESOLVED
    assert found[3:4][0].resolved == RESOLVED[3]
    assert nsu.tag(dialogue(TALK))[1].resolved is None
    assert nsu.tag([], resolve=True).resolved == []


def test_a_live_conversation_is_resolved(nsu):
    talk = nsu.live()
    assert [talk.tag(turn, resolve=True).resolved for turn in dialogue(TALK)] == RESOLVED


def test_a_turn_without_a_label_has_no_sentence(nsu):
    assert not any(nsu.tag(dialogue(TALK), resolve=True, min_score=1).resolved)


def test_no_words_come_from_another_dialogue(nsu):
    turns = dialogue(["Did he go?", "Yes.", "Where?"])
    assert nsu.tag(turns, resolve=True).resolved[-1] == "Where did he go?"
    turns[0]["dialogue"] = "another"
    assert not any(nsu.tag(turns, resolve=True).resolved)


def test_another_model_is_refused(sv):
    with pytest.raises(illocute.IllocuteError, match="use the model en-nsu"):
        sv.tag(["Vem?"], resolve=True)


def test_jumbled_talk_gives_a_sentence_or_nothing():
    words = "who what why how many not did is you I it the a dog ran or and to in no yes , ? 's 🙂"
    chance, given = random.Random(0), 0

    def turn(most):
        return Turn(" ".join(chance.choices(words.split(), k=chance.randint(0, most))))

    starts = [Turn(text) for text in (*TALK, "Is it red or blue?", "What did you do?")]
    for _ in range(300):
        earlier, fragment = [chance.choice(starts), turn(6)][: chance.randint(1, 2)], turn(2)
        for sentence in filter(None, (resolve(label, fragment, earlier) for label in READINGS)):
            given += 1
            assert sentence[-1] in ".?"
    assert given
