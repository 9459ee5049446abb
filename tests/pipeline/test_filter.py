import json
from pathlib import Path

import pytest

TALK = """text,Speaker,speech_act,antecedent
Kim rang.,A,none,
Who?,B,Sluice,1
Erm,B,none,
Kim.,A,ShortAns,2
It rains.,A,none,
Rains?,b,CE,1
"""


@pytest.fixture
def kept(run):
    Path("a.csv").write_text(TALK)

    def kept(*arguments):
        result = run("corpus", "filter", "a.csv", *arguments, "--to", "jsonl")
        assert result.status == 0, result.err
        return [json.loads(line)["text"] for line in result.out.splitlines()]

    return kept


def test_values_of_one_field_are_alternatives_and_fields_must_all_match(kept):
    acts = "--where", "speech_act=ce", "--where", "Speech act=none", "--alone"
    assert kept(*acts) == ["Kim rang.", "Erm", "It rains.", "Rains?"]
    assert kept(*acts, "--where", "speaker=B") == ["Erm", "Rains?"]
    assert kept("--where", "speaker=C") == []


def test_a_fragment_brings_its_antecedent_and_that_one_its_own(kept):
    assert kept("--where", "speech_act=ShortAns") == ["Kim rang.", "Who?", "Erm", "Kim."]


def test_texts_of_another_file_are_left_out(kept, refused):
    Path("b.txt").write_text("kim  RANG\nerm...\n")
    assert kept("--not-in", "b.txt", "--alone") == ["Who?", "Kim.", "It rains.", "Rains?"]
    assert "--alone" in refused("corpus", "filter", "a.csv", "--not-in", "b.txt")
    refused("corpus", "filter", "a.csv", "--not-in", "b.txt", "--alone", "-o", "b.txt")
    assert Path("b.txt").read_text().startswith("kim")


def test_refusals(kept, refused):
    assert "--where" in refused("corpus", "filter", "a.csv")
    assert "a.csv: no field 'act'" in refused("corpus", "filter", "a.csv", "--where", "act=CE")
