"""Any text goes through each format that can be written, and comes back as it was."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from illocute.formats import registry
from illocute.formats.base import ReadOptions
from illocute.formats.catalogue import WRITABLE
from illocute.pipeline.converting import convert_files

pytestmark = pytest.mark.filterwarnings("ignore::illocute.errors.IllocuteWarning")

WORDS = [
    *["Vad", "åäö", "Proszę", "Привет", "γειά", "שָׁלוֹם", "مَرْحَبًا", "می\u200cخواهم", "नमस्ते"],
    *["สวัสดีค่ะ", "你好", "こんにちは", "한국어", "தமிழ்", "Vie\u0323\u0302t", "don't"],
]
MARKS = [
    *["3.5", "10:30", "=1+1", "-", "+4", "@ann", "'", "'=x", '"', '""', "#", "|", ",", ";", "?"],
    *["<b>", "a<b", "&amp;", "&", "]]>", "C:\\new", "\\", "{x}", "[x]", "(x)", "%", "_", "*", "NA"],
    *["null", "007", "1e5", "_x000D_", "👩\u200d👩\u200d👧", "❤️", "“x”", "…", "Note:"],
]
SPACES = [" ", "  ", "\t", "\n", "\r\n", "\u00a0", "\u3000", "\u2028", "\x85", "\x0b", "\x01"]
PRINTED = st.text(st.characters(categories=("L", "M", "N", "P", "S")), min_size=1, max_size=6)
TEXTS = st.lists(
    st.tuples(
        st.sampled_from(WORDS) | st.sampled_from(MARKS) | PRINTED,
        st.just(" ") | st.sampled_from(SPACES),
    ),
    min_size=1,
    max_size=5,
).map(lambda parts: "".join(word + space for word, space in parts)[: -len(parts[-1][1])])


def as_one_line(text):
    return " ".join(text.splitlines())


def as_tokens(text):
    return " ".join(re.sub(r"[\x00-\x1f]", " ", text).split())


LIMITS = {
    **dict.fromkeys(["text", "3i4k", "conllu", "transcript"], as_one_line),
    **dict.fromkeys(["xml", "elan", "textgrid", "chat"], as_tokens),
    "vrt": lambda text: as_tokens(text).replace(" ", ""),
}
"""What the docs say is left of a text in these formats. The others keep all of it."""


def through(name, texts):
    records = ({"speaker": "AB"[at % 2], "text": text} for at, text in enumerate(texts))
    Path("in.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    convert_files("in.jsonl", "out", output_format=name)
    return [e.text for parse in registry.read("out", ReadOptions(name)) for e in parse().entries()]


@pytest.mark.parametrize("name", [name for name in WRITABLE if name not in ("mrda", "swda")])
@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(texts=st.lists(TEXTS, min_size=1, max_size=12))
@example(texts=[*MARKS, *(f"a {mark} b" for mark in MARKS), *(f"a{x}b" for x in SPACES)])
def test_any_text_comes_back_within_the_formats_limit(name, texts):
    left = LIMITS.get(name, str)
    assert list(map(left, through(name, texts))) == list(map(left, texts))


@pytest.mark.parametrize("name", [name for name in WRITABLE if name not in ("mrda", "swda")])
def test_words_of_any_script_come_back_unchanged(name):
    texts = [f"{word} {word}?" for word in [*WORDS, "3.5"]]
    assert through(name, texts) == texts
