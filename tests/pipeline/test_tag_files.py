import json
from pathlib import Path

import pytest

from illocute.errors import IllocuteError, IllocuteWarning
from illocute.pipeline.blocks import BlockTagger
from illocute.pipeline.tagging import tag_files


def labels(name):
    return [json.loads(line)["speech_act"] for line in Path(name).read_text().splitlines()]


@pytest.fixture(autouse=True)
def _inputs():
    Path("in").mkdir()
    Path("in/a.txt").write_text("Vad kostar bilen?\n")
    Path("in/b.txt").write_text("Det regnar.\n")


@pytest.mark.parametrize("inputs", ["in/a.txt", Path("in/a.txt"), [Path("in/a.txt")]])
def test_one_path_or_several_and_a_model_or_its_name(sv, inputs):
    for model in (sv, "sv"):
        assert tag_files(model, inputs, Path("out.jsonl")).texts == 1
        assert labels("out.jsonl") == ["question"]


def test_a_folder_goes_to_a_folder_with_bad_records_set_aside():
    Path("in/c.jsonl").write_text('{"text": "Vem?"}\noops\n')
    with pytest.warns(IllocuteWarning, match="Set 1 aside"):
        assert tag_files("sv", "in", "out", set_aside=Path("bad.jsonl")).texts == 3
    assert sorted(path.name for path in Path("out").iterdir()) == ["a.jsonl", "b.jsonl", "c.jsonl"]
    assert labels("out/c.jsonl") == ["question"] and "oops" in Path("bad.jsonl").read_text()


def test_the_command_s_options_are_keywords(sv):
    Path("a.csv").write_text("first,second\nDet regnar.,Vem?\n")
    tag_files(sv, "a.csv", "out.jsonl", text_column="second")
    assert labels("out.jsonl") == ["question"]
    tag_files(sv, "in/b.txt", "out.jsonl", without="Assertion")
    assert labels("out.jsonl") != ["assertion"]
    with pytest.raises(IllocuteError, match="give its name"):
        tag_files(sv, "a.csv", scheduler="unused")


def test_blocks_come_in_the_order_of_the_files(sv):
    found = [(block.texts, answers.labels) for block, answers in BlockTagger(sv).tagged("in")]
    assert found == [(["Vad kostar bilen?"], ["question"]), (["Det regnar."], ["assertion"])]


def test_an_antecedent_goes_with_its_label(nsu):
    found = nsu.tag([{"text": "Somebody rang.", "speaker": "A"}, {"text": "Who?", "speaker": "B"}])
    assert (found[1].label, found[1].antecedent) == ("Sluice", 1)
    assert found.without("CE")[1].antecedent == 1
    assert found.without("Sluice", "none")[1].antecedent == 1
    other = found.without(*set(nsu.labels) - {"none"})[1]
    assert (other.label, other.antecedent) == ("none", None)


def test_a_text_under_the_minimum_score_gets_no_label(run, sv):
    texts = ["Vad kostar bilen?", "Det regnar."]
    scores = sv.tag(texts).confidences
    run("tag", "in", "-m", "sv", "--min-score", scores.mean(), "-o", "out.jsonl")
    assert [label is None for label in labels("out.jsonl")] == (scores < scores.mean()).tolist()
    assert None in labels("out.jsonl")
