import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import illocute
from tests.support.paths import STORED

TEXTS = st.sampled_from(
    [
        "",
        " ",
        "Who rang?",
        "Your sister.",
        "yeah",
        "가고 있어.",
        "가고 있어?",
        "Va\u0308nta!",
        "a " * 3000,
    ]
) | st.text(max_size=20)


@pytest.fixture(scope="module")
def grouped():
    return illocute.load(STORED / "hierarchical-v2")


@given(TEXTS)
def test_a_text_alone_gets_the_answer_that_it_gets_in_a_batch(sv, ko, grouped, text):
    for model in (sv, ko, grouped):
        alone, batch = model.tag([text]), model.tag([text, "x"])
        assert alone.labels == batch.labels[:1]
        assert np.array_equal(alone.probabilities, batch.probabilities[:1])


@given(
    st.lists(
        st.tuples(TEXTS, st.sampled_from(["A", "a:", 2, None]), st.integers(0, 9)), max_size=24
    )
)
def test_live_turns_get_the_answers_of_a_live_batch(nsu, turns):
    records = [{"text": text, "speaker": who, "dialogue": n // 9} for text, who, n in turns]
    talk = nsu.live()
    found = [
        talk.tag(x, explain=n == 4 and len(x["text"]) < 30)
        for x, (*_, n) in zip(records, turns, strict=True)
    ]
    assert found == list(nsu.tag(records, live=True))


def test_long_conversations_side_by_side_get_the_answers_of_a_live_batch(nsu):
    rng = np.random.default_rng(0)
    said = ["Who rang?", "Your sister.", "My sister?", "yes", "", "At ten.", "who " * 200]

    def converse(records):
        return list(map(nsu.live().tag, records))

    talks = [
        [{"text": str(text), "speaker": int(rng.integers(2))} for text in rng.choice(said, 100)]
        for _ in range(3)
    ]
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(converse, talks)) == [list(nsu.tag(x, live=True)) for x in talks]


def test_windows_are_the_same_whichever_call_first_meets_their_unit():
    texts = ["Who rang?", "Please close the door, it is cold.", "가고 있어?", "Vad kostar bilen?"]
    alone, together = (illocute.load(STORED / "hierarchical-v2") for _ in range(2))
    assert [alone.tag([text])[0] for text in texts] == list(together.tag(texts))


def test_one_text_follows_a_model_that_is_rescaled():
    model = illocute.load(STORED / "hierarchical-v2")
    before = model.tag(["Who rang?"])[0]
    model.rescale(0.5, np.zeros(len(model.labels), np.float32))
    assert before != model.tag(["Who rang?"])[0] == model.tag(["Who rang?", "x"])[0]


def test_a_model_and_a_conversation_can_be_copied_after_use(sv, nsu):
    said = sv.tag(["Vad kostar bilen?"])[0]
    assert pickle.loads(pickle.dumps(sv)).tag(["Vad kostar bilen?"])[0] == said
    talk = nsu.live()
    talk.tag("Who rang?", "A")
    assert pickle.loads(pickle.dumps(talk)).tag("Your sister.", "B") == talk.tag(
        "Your sister.", "B"
    )
