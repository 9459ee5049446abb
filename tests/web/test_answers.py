import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from illocute.web.answers import encoded_answers
from illocute.web.messages import Answer, Answers

TEXTS = st.sampled_from(["", "Who came?", "Kim.", "Vad kostar bilen?", "Yeah", "When?"])
IDS = st.one_of(st.none(), st.integers(0, 9), st.text('a"\n,å'))


@pytest.mark.parametrize("with_ids", [False, True])
@given(sent=st.lists(st.tuples(TEXTS, IDS), max_size=8), least=st.sampled_from([0, 0.9]))
def test_answers_are_encoded_as_their_objects_would_be(sv, nsu, with_ids, sent, least):
    ids = [name if with_ids else None for _, name in sent]
    for model in (sv, nsu):
        found = model.tag([text for text, _ in sent], min_score=least)
        slow = msgspec.json.encode(Answers(list(map(Answer.of, found, ids))))
        assert encoded_answers(found, ids * with_ids) == slow
