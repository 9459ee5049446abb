"""What goes from bytes to bytes must equal what goes by way of strings."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from illocute.errors import InputError
from illocute.formats import registry, streams, table
from illocute.formats.base import ReadOptions
from illocute.formats.conllu import ConlluBlock, ConlluWriter
from illocute.formats.corpus_xml import xml
from illocute.formats.corpus_xml.plain_sentences import plain_sentences
from illocute.formats.encoded import Encoded
from illocute.formats.jsonl import JsonBlock
from illocute.formats.spans import Spans
from illocute.formats.streams import Chunk
from illocute.formats.table_cells import CellSpans, regular_cells
from illocute.models import base
from illocute.pipeline.tagging import tag_files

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


def outcome(model, name, content, chunk_bytes):
    """The tagged file, the records, and what a model of dialogues is given; or the refusal."""
    Path(name).write_bytes(content.encode(errors="surrogateescape"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streams, "CHUNK_BYTES", chunk_bytes)
        try:
            tag_files(model, name, f"tagged-{name}", threads=1, encoding="utf-8")
        except InputError as error:
            return str(error)
        blocks = [parse() for parse in registry.read(name, ReadOptions())]
    said = [x for block in blocks for x in block.utterances(ReadOptions())]
    return Path(f"tagged-{name}").read_bytes(), [x for b in blocks for x in b.entries()], said


CELLS = ["Vad?", "가 b", "", '"a, b"', '"sa ""hej"""', '5" bred', '"två\nrader"', '""', "'=1", "'a"]
ODD_CELLS = [" ", "\xa0", "\u3000", ' "a"', " b", '"a"b', '"open', "a\rb", '"\r"', '"a, ""b"""']
CELL = st.sampled_from(CELLS * 6 + ODD_CELLS)
ROWS = st.lists(st.tuples(st.lists(CELL, min_size=3, max_size=3), st.integers(0, 30)), max_size=12)


@settings(max_examples=150, suppress_health_check=list(HealthCheck))
@given(ROWS, st.sampled_from(",;\t"), st.sampled_from(["\n", "\r\n"]), st.sampled_from([1, 2]))
def test_regular_rows_are_read_and_written_as_any_other(sv, rows, separator, end, width):
    lines = [["text", "speaker"][:width], *[["Hej", "A"][:width]] * 2]
    lines += [cells[: width + {29: 1, 30: -1}.get(luck, 0)] for cells, luck in rows]
    content = "".join(separator.join(cells) + end for cells in lines)
    name = "a.tsv" if separator == "\t" else "a.csv"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(table, "HEADER_WITHIN", 3)
        fast = [outcome(sv, name, content, size) for size in (40, 1000)]
        patch.setattr(table, "regular_cells", lambda *_: CellSpans(None, None, 0))
        assert fast == [outcome(sv, name, content, 1000)] * 2


def test_the_usual_rows_are_regular():
    cells = regular_cells('1,"a, ""b""\nc"\r\n2,Åh\n,\n'.encode(), ",", 2)
    assert (Encoded(cells.column(1)).texts, cells.size) == (['a, "b"\nc', "Åh"], 22)


WORDS = ["Vad", "är", "?", "(", "n't", "&amp;", "&lt;3", "”", "가"]
ODD_WORDS = ["", " a", "a b", "\xa0a", "&#32;", "&x;", "a&b", "]]>", "\x01", "\uffff", "<b/>"]
ATTRIBUTES = ["", ' pos="NN"', ' a="&quot;>" b=""', ' _tail="\\s"', ' _tail=""']
ODD_ATTRIBUTES = [' a="1" a="2"', ' a="<"', ' a="&"', ' 1="1"', ' x:a=""', " a='1'", ' a="\udcff"']
ODD_ATTRIBUTES += [' a=""b=""', ' a="\ufffe"', " a", ' attribute_1="" attribute_1=""', "/"]
XML_TOKEN = st.builds(
    lambda names, *parts: "<{0}{2}>{3}</{1}>{4}".format(*names, *parts),
    st.sampled_from([("w", "w"), ("token", "token")] * 30 + [("w", "token"), ("ne", "ne")]),
    st.sampled_from(ATTRIBUTES * 30 + ODD_ATTRIBUTES),
    st.sampled_from(WORDS * 15 + ODD_WORDS),
    st.sampled_from(["", "\n", "\r\n "] * 20 + ["x", "<!-- <s> -->"]),
)


@settings(max_examples=200, suppress_health_check=list(HealthCheck))
@given(st.lists(st.lists(XML_TOKEN, max_size=4), min_size=1, max_size=4))
def test_plain_sentences_are_read_as_lxml_reads_them(sv, sentences):
    content = "".join(f'<s who="A">\n{"".join(tokens)}</s>\n' for tokens in sentences)
    content = f'<text id="1">\n{content}</text>\n'
    fast = [outcome(sv, "a.xml", content, size) for size in (50, 5000)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(xml, "plain_sentences", lambda x, at, _, n: ([""] * len(at), x[n:]))
        assert fast == [outcome(sv, "a.xml", content, size) for size in (50, 5000)]


def test_the_parser_is_spared_plain_tokens():
    data = b'<s><w a="1">Ja</w>\n<w>!</w></s><s><w _tail="x">a</w><w>b</w><w>c</w></s><s>d</s>'
    starts = [found.end() for found in re.finditer(b"<s>", data)]
    texts, rest = plain_sentences(data, starts, "s", 0)
    assert (texts, rest) == (["Ja!", "a bc", ""], b"<s>\n</s><s></s><s>d</s>")


FIELDS = st.dictionaries(
    st.sampled_from(["speaker", "Speaker", "dialogue", "id", 'a"b', "other"]),
    st.sampled_from(['"A"', "7", "1.50", "null", "true", '["a",1]', "123456789012345678901234"]),
)


@given(st.lists(FIELDS, min_size=1, max_size=3))
def test_the_columns_of_json_lines_are_those_of_its_records(records):
    fields = ("".join(f",{json.dumps(name)}:{x}" for name, x in r.items()) for r in records)
    chunk = Chunk("".join(f'{{"text":"a"{x}}}\n' for x in fields).encode(), "a.jsonl", 1)
    fast, slow = (JsonBlock(chunk, ReadOptions()) for _ in range(2))
    list(slow.records())
    assert fast.utterances(ReadOptions()) == slow.utterances(ReadOptions())


@pytest.mark.filterwarnings("ignore::illocute.errors.IllocuteWarning")
def test_an_elan_file_is_the_same_in_whatever_pieces_it_is_read(sv):
    turns = ({"speaker": "AB"[n % 2], "text": f"Vem är nummer {n} & co?"} for n in range(12))
    Path("a.jsonl").write_text("".join(json.dumps(turn) + "\n" for turn in turns))
    tag_files(sv, "a.jsonl", "first.eaf")
    content = Path("first.eaf").read_text("utf-8").replace("question", "assertion")
    whole, *cut = (outcome(sv, "a.eaf", content, size) for size in (1 << 18, 40, 700))
    assert cut == [whole] * 2 and len(whole[1]) == 12
