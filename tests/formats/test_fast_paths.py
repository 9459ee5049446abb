"""What goes from bytes to bytes must equal what goes by way of strings."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from illocute.errors import InputError
from illocute.formats.conllu import ConlluBlock, ConlluWriter
from illocute.formats.encoded import Encoded
from illocute.formats.spans import Spans
from illocute.formats.streams import Chunk
from illocute.models import base

CHARACTERS = st.one_of(
    st.characters(codec="utf-8"), st.sampled_from("åä ?가\u0308\u1100\u1161😀\0")
)
TOKEN = "\tHej" + "\t_" * 8
COMMENTS = [
    "# text = Vad kostar bilen?",
    "#text=Åh, vad härligt!",
    "# text =",
    "# text =  ",
    "# text_en = What?",
    "# speech_act = question",
    "#\tspeech_act\t=",
    "# speech_act_gold = directive",
    "# speech_act_score = 0.5",
    "# antecedent = 1",
    "# note = speech_act",
    "# speech_act",
    "#",
]
SENTENCES = st.tuples(
    st.lists(st.sampled_from(COMMENTS), max_size=3),
    st.lists(st.sampled_from(["1" + TOKEN, "1-2" + TOKEN, "12.1" + TOKEN]), max_size=2),
    st.lists(st.sampled_from(["", " \t"]), min_size=1, max_size=2),
    st.sampled_from(["\n", "\r\n"]),
)


def block_of(content):
    return ConlluBlock(Chunk(content.encode(), "a.conllu", 1))


@given(st.lists(st.text(CHARACTERS), max_size=12))
def test_encoded_texts_get_the_scores_of_strings(sv, ko, texts):
    texts = [*texts, "tack " * 2000 + "?"]
    encoded = Encoded(Spans.of([text.encode() for text in texts]))
    assert list(encoded[1:]) == texts[1:]
    for model in (sv, ko):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(base, "SLICE", 5)
            found = model.tag_rows(encoded, range(len(texts)), 1, False, False)
        assert np.array_equal(found.probabilities, model.tag(texts).probabilities)


@settings(max_examples=300)
@given(st.lists(SENTENCES, min_size=1, max_size=3), st.booleans())
def test_spliced_labels_are_those_written_sentence_by_sentence(sv, sentences, unended):
    if unended:
        comments, tokens, _, end = sentences.pop()
        sentences.append((comments, tokens or ["1" + TOKEN], [], end))
    block = block_of("".join(x + end for *parts, end in sentences for p in parts for x in p))
    assert block.texts == [record["text"] for _, record in block.records()]
    predictions, writer = sv.tag(block.texts), ConlluWriter()
    slow = writer.render(block, predictions, {"nothing": [None] * len(predictions)})
    assert writer.render(block, predictions) == slow


def test_a_field_is_its_first_comment_in_any_case():
    comments = [
        "# id = a\n# sent_id = b\n#SPEAKER=Åsa\r\n# speaker = Bo",
        "# ÅR = 1\n# sent_id = c",
    ]
    block = block_of("".join(f"{lines}\n1{TOKEN}\n\n" for lines in comments))
    lines, columns = block.columns(("id", "speaker", "år"))
    assert (lines, *map(list, columns)) == ([1, 7], ["a", "c"], ["Åsa", ""], ["", "1"])


@pytest.mark.parametrize(
    "line",
    ["1" + TOKEN + "\t_", "1" + TOKEN[:-2], "1-" + TOKEN, "1x" + TOKEN, TOKEN, "12", "# late", "å"],
)
def test_a_faulty_line_is_placed(line):
    with pytest.raises(InputError, match="line 6: "):
        block_of(f"\n1{TOKEN}\n\n# text = Hej\n1{TOKEN}\n{line}\n\n")
