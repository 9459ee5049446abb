import json
import re
from pathlib import Path

import conllu
import pytest
import udtools

from illocute.formats import streams
from tests.support.specimens import column, put, records, tagged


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


@pytest.mark.parametrize("chunk", [50, 1 << 16])
def test_a_document_is_a_dialogue(run, monkeypatch, chunk):
    monkeypatch.setattr(streams, "CHUNK_BYTES", chunk)
    put("a.conllu", f"{SECOND}\n# newdoc id = d1\n{SECOND}\n{SECOND}\n{CORPUS}")
    expected = [None, "d1", "d1", "a-2", "a-2"]
    assert column(records(run, "a.conllu"), "dialogue") == expected


PLUS = "# global.columns = ID FORM MISC PARSEME:MWE\n" + "\n".join(
    ["1\tKom\t_\t1:VPC\n2\thit\tSpaceAfter=No\t_\n3\t!\t_\t_\n", "1\tVa?\t_\t_\n", ""]
)


@pytest.mark.parametrize("more", [(), ("--set-aside", "bad.jsonl")])
def test_plus_is_read_by_its_columns(run, tag, monkeypatch, more):
    monkeypatch.setattr(streams, "CHUNK_BYTES", 50)
    first, second = records(run, put("a.conllu", PLUS), *more)
    assert (first["text"], second["text"], list(first)) == ("Kom hit!", "Va?", ["text", "conllu"])
    assert first["conllu"].startswith(token("1", "Kom", "PARSEME:MWE=1:VPC"))
    assert re.sub(r"# speech_act.*\n", "", tag(PLUS, *more)) == PLUS
    assert run("convert", "a.conllu", "--to", "conllu", *more).out == PLUS


def test_plus_needs_no_numbers(run):
    put("a.conllu", "# global.columns = FORM UPOS\nKom\tVERB\nhit\tADV\n")
    assert column(records(run, "a.conllu"), "text") == ["Kom hit"]


def test_a_new_file_passes_the_validator_of_universal_dependencies(run):
    put("a.csv", 'text,speaker\nVad kostar bilen?,A\n,B\n" ",\n"Stäng\n dörren. ",A\n')
    path = str(tagged(run, "a.csv", "a.conllu"))
    assert udtools.Validator(lang="ud", level=1).validate_files([path]).passed()
    assert column(records(run, path), "text")[:2] == ["Vad kostar bilen?", ""]


def test_a_field_named_text_survives_another_text_column(run):
    Path("a.csv").write_text("text,said\nold,Vad?\n")
    written = run("convert", "a.csv", "--text-column", "said", "--to", "conllu").out
    assert "# text = Vad?\n" in written and "# sentence_text = old\n" in written
