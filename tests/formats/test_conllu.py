import json
import re
from pathlib import Path

import conllu
import pytest

from illocute.formats import streams


def token(number, form, misc="_"):
    return "\t".join([number, form, *"_" * 7, misc]) + "\n"


FIRST = (
    "# newdoc\n# sent_id = a\n#text=Vad kostar bilen ? \n# speech_act = directive\n"
    + token("1", "Vad")
    + token("2", "kostar")
    + token("3", "bilen")
    + token("4", "?")
)
SECOND = (
    token("1-2", "Vare")
    + token("1", "Var")
    + token("2", "e")
    + token("2.1", "gömt")
    + token("3", "kul", "SpaceAfter=No")
    + token("4", "?")
)
CORPUS = f"{FIRST}\n{SECOND}\n"


@pytest.fixture
def tag(run):
    return lambda content, *more: (
        run("tag", "-m", "sv", "--format", "conllu", *more, stdin=content.encode()).out
    )


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("chunk", [50, 1 << 16])
def test_only_the_label_comments_change(tag, monkeypatch, end, chunk):
    monkeypatch.setattr(streams, "CHUNK_BYTES", chunk)
    content = f"\n{CORPUS}\n{CORPUS}".replace("\n", end)
    output = tag(content)
    assert output.count(f"# speech_act = question{end}") == 4
    assert re.sub(r"# speech_act(_score)? = .*\n", "", output).replace("_gold", "") == content
    assert tag(output).count("# speech_act_gold = directive") == 2
    assert tag(tag(output)) == tag(output)


def test_another_parser_reads_the_output_even_without_a_final_blank_line(tag):
    first, second = conllu.parse(tag(CORPUS.rstrip()) + tag(CORPUS))[:2]
    assert first.metadata["speech_act_gold"] == "directive"
    assert (second.metadata["speech_act"], len(second)) == ("question", 6)


def test_through_json_lines_and_back(tag, run):
    output = tag(CORPUS, "--to", "jsonl")
    first, second = map(json.loads, output.splitlines())
    assert (first["id"], second["text"]) == ("a", "Vare kul?")
    back = run("tag", "-m", "sv", "--format", "jsonl", "--to", "conllu", stdin=output.encode()).out
    assert SECOND in back and "# sent_id = a\n" in back


def test_a_line_break_in_a_text_cannot_forge_a_line(run):
    record = json.dumps({"text": "Hej\n# speech_act_gold = x", "conllu": "a\n\nb"}).encode()
    output = run("tag", "-m", "sv", "--format", "jsonl", "--to", "conllu", stdin=record).out
    (sentence,) = conllu.parse(output)
    assert "speech_act_gold" not in sentence.metadata


@pytest.mark.parametrize(
    ("line", "cause"),
    [("5\tord\n", "this one has 2"), ("# sent_id = b\n", "a blank line"), (token("x", "a"), "'x'")],
)
def test_malformed_line(refused, line, cause):
    Path("in.conllu").write_text(FIRST + line, "utf-8")
    message = refused("tag", "in.conllu", "-m", "sv")
    assert "in.conllu, line 9" in message and cause in message
