"""The English models on talk that is not written as MRDA is."""

import pytest

import illocute
from illocute.features.characters import without_marks

STATEMENTS = [
    "My train was late again this morning",
    "The soup needs a bit more salt",
    "I have never been to Portugal",
    "We painted the fence last weekend",
    "this phone has a terrible battery",
]
QUESTIONS = {
    "What time is it?": "wh_question",
    "Where did you park the van?": "wh_question",
    "How much does a ticket cost?": "wh_question",
    "Is the museum open on Mondays?": "yes_no_question",
    "Did you feed the dog?": "yes_no_question",
    "Are they coming to the wedding?": "yes_no_question",
}
STYLES = [str, lambda text: text.replace("?", "."), lambda text: without_marks(text).lower()]


def exchange(*texts):
    return [{"speaker": "AB"[row % 2], "text": text} for row, text in enumerate(texts)]


@pytest.mark.parametrize("text", STATEMENTS)
def test_a_complete_sentence_needs_no_mark(text):
    model = illocute.load("en")
    assert model.tag([text])[0].label == "statement"
    assert model.tag(exchange("Hello there.", text, "I see."))[1].label == "statement"


@pytest.mark.parametrize("text", ["I was going to put it in the", "and then we um"])
def test_an_unfinished_sentence_is_a_disruption(text):
    turns = exchange("It is on the table.", text, "Hang on a minute.")
    assert illocute.load("en").tag(turns)[1].label == "disruption"


@pytest.mark.parametrize("style", STYLES)
def test_questions_are_known_by_their_words(style):
    turns = [{"text": style(text), "dialogue": text} for text in QUESTIONS]
    assert set(illocute.load("en").tag(turns).labels) == {"question"}
    assert list(illocute.load("en-fine").tag(turns).labels) == list(QUESTIONS.values())


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("text", ["Pardon?", "Eh?", "You what?"])
def test_british_requests_to_repeat(text, style):
    found = illocute.load("en-nsu").tag(exchange(style("The bins go out tonight."), style(text)))[1]
    assert (found.label, found.antecedent) == ("CE", 1)
