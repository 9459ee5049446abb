import json
import random
from pathlib import Path

import pytest

from illocute.errors import InputError
from illocute.formats import registry
from illocute.formats.base import ReadOptions
from illocute.formats.catalogue import FORMATS, WRITABLE
from illocute.formats.examples import read_examples
from illocute.formats.labels import read_labels
from illocute.formats.true_labels import fields_after, relabel
from illocute.pipeline.converting import convert_files
from illocute.pipeline.tagging import tag_files

pytestmark = pytest.mark.filterwarnings("ignore::illocute.errors.IllocuteWarning")

LABELLED = """text,label
Vad kostar bilen?,directive
Stäng dörren.,question
Tåget går klockan fem.,assertion
"Åh, vad härligt!",assertion
"""
TURNS = ["Who rang?", "Your sister.", "Where is she?", "At home.", "Kim?", "Yes."]
CHAINED = [name for name in WRITABLE if name not in ("mrda", "swda")]
"""Those two are written as transcripts."""


def write_jsonl(name, records):
    Path(name).write_text("".join(json.dumps(record) + "\n" for record in records))


def entries(file, name=None):
    return [e for parse in registry.read(file, ReadOptions(name)) for e in parse().entries()]


def examples(file, **options):
    found = read_examples(file, options=ReadOptions(**options))
    return [found.scheme.names[label] for label in found.labels]


@pytest.mark.parametrize("field", ["speech_act", "label", None])
@pytest.mark.parametrize("first", CHAINED)
def test_true_labels_are_the_same_after_any_chain_of_taggings(first, field, en, nsu):
    rng = random.Random(f"{first} {field}")
    true = ["mine", "yours", "", "yours", "mine", "mine"] if field else [""] * 6
    backs = ["", "1", "", "3", "", ""] if field else [""] * 6
    records = [{"speaker": "AB"[at % 2], "text": text} for at, text in enumerate(TURNS)]
    for record, label, back in zip(records, true, backs, strict=True):
        record |= ({field: label} if label else {}) | ({"antecedent": int(back)} if back else {})
    write_jsonl("0.jsonl", records)
    file, name, chain = "0.jsonl", "jsonl", [first, first, *rng.choices(CHAINED, k=3)]
    for step, target in enumerate(chain, 1):
        output, options = f"{step}{FORMATS[target].suffixes[0]}", ReadOptions(name)
        read_as = "3i4k" if target == "text" else target
        if step > 2 and target != name and rng.random() < 0.3:
            convert_files(file, output, options, output_format=target)
        else:
            tag_files(rng.choice([en, nsu]), [file], output, options, output_format=target)
        file, name = output, read_as
        backs = backs if FORMATS[name].holds_antecedents else [""] * 6
        found = read_labels(entries(file, name), ReadOptions())
        assert (found.true, found.antecedents) == (true, backs), chain[:step]
        assert all(found.guesses), chain[:step]


@pytest.mark.parametrize("name", CHAINED[1:])
def test_a_label_typed_over_a_models_is_never_lost(name, en, nsu):
    record = {"speaker": "A", "text": TURNS[0], "speech_act": "mine", "speech_act_score": 0.9}
    write_jsonl("in.jsonl", [record])
    files = [f"{step}{FORMATS[name].suffixes[0]}" for step in range(4)]
    convert_files("in.jsonl", files[0], output_format=name)
    for step, model in enumerate([en, nsu, en]):
        tag_files(model, [files[step]], files[step + 1], ReadOptions(name), output_format=name)
    (last,) = entries(files[-1], name)
    assert last.record["speech_act_replaced"].startswith("mine | ")
    assert read_labels([last], ReadOptions()).true == [""]


def test_a_file_tagged_twice_is_judged_by_its_own_labels(run):
    Path("0.csv").write_text(LABELLED, "utf-8")
    for step in range(2):
        run("tag", f"{step}.csv", "-m", "sv", "-o", f"{step + 1}.csv")
    assert json.loads(run("evaluate", "2.csv", "-m", "sv", "--json").out)["accuracy"] == 0.25


@pytest.mark.parametrize("name", ["out.jsonl", "out.txt", "out.conllu"])
def test_a_models_labels_are_refused_unless_their_column_is_named(run, refused, name):
    run("tag", "-m", "sv", "-o", name, stdin="Vad kostar bilen?\nStäng dörren.\n".encode())
    assert "no true labels, only a model's" in refused("evaluate", name, "-m", "sv")
    assert "no true labels" in refused("train", name, "-o", "model")
    assert examples(name, label_column="speech_act") == ["question", "directive"]


def test_a_label_whose_score_is_cleared_is_a_persons(run):
    header = "text,label,speech_act,speech_act_score\n"
    Path("a.csv").write_text(f"{header}Hej.,x,y,\nJa.,x,y,0.5\nNej.,,x,0.5\nTack.,y,x,0.5\n")
    run("tag", "a.csv", "-m", "sv", "-o", "b.csv")
    assert examples("a.csv") == examples("b.csv") == ["y", "x", "y"]


def test_the_missing_values_of_r_are_no_labels():
    header = "text,label,speech_act,speech_act_score,speech_act_gold,antecedent_gold\n"
    Path("a.csv").write_text(f"{header}a,x,y,0.5,NA,NA\nb,NA,y,0.5,NA,NA\nc,na,y,0.5,NA,NA\n")
    assert examples("a.csv") == ["x", "na"]


def test_filter_finds_a_label_however_it_is_written(run):
    write_jsonl("a.jsonl", [{"text": "a", "label": x} for x in (["x"], "X.", "y", [])])
    assert run("corpus", "filter", "a.jsonl", "--where", "label=x").out.count("\n") == 2


def test_another_column_does_not_fill_in_for_missing_labels():
    Path("a.csv").write_text("text,speech_act,category\na,x,sport\nb,,news\nc,y,news\n")
    assert examples("a.csv") == ["x", "y"]


def test_a_models_antecedent_goes_and_a_persons_stays():
    answers = {"speech_act": "question", "speech_act_score": 0.5}
    own = {"speech_act": "CE", "antecedent": 2}
    assert relabel(own, answers) == {"speech_act_gold": "CE", "antecedent_gold": 2} | answers
    noted = {"speech_act_replaced": "CE (2 back)"}
    assert relabel(own | {"speech_act_score": 0.7}, answers) == answers | noted
    assert fields_after(own, answers) == ["speech_act_gold", "antecedent_gold", *answers]


def test_what_prodigy_rejected_or_ignored_is_no_label(run):
    verdicts = {"x": "accept", "y": "reject", "z": "accept", "w": "ignore"}
    write_jsonl("a.jsonl", [{"text": x, "label": x, "answer": v} for x, v in verdicts.items()])
    run("tag", "a.jsonl", "-m", "sv", "-o", "b.txt")
    write_jsonl("c.jsonl", [{"text": x, "accept": [x], "answer": v} for x, v in verdicts.items()])
    assert examples("a.jsonl") == examples("b.txt") == examples("c.jsonl") == ["x", "z"]


def test_a_list_of_one_is_that_label():
    labels = [["x"], [], ["y"], {"choices": ["x"]}, {"x": 0.0, "y": 1.0}, "['x']", "y.", "[z]"]
    write_jsonl("a.jsonl", [{"text": "a", "label": label} for label in labels])
    assert examples("a.jsonl") == ["x", "y", "x", "y", "x", "y", "[z]"]
    write_jsonl("b.jsonl", [{"text": "a", "label": label} for label in (["x"], ["x", "y"])])
    with pytest.raises(InputError, match=r"line 2: 2 labels \('x', 'y'\)"):
        examples("b.jsonl")


def test_label_studio_gives_peoples_choices_and_not_its_predictions():
    def chosen(label):
        return [{"result": [{"value": {"choices": [label]}}]}] if label else []

    tasks = [
        {"data": {"text": "a"}, "annotations": chosen(label), "predictions": chosen("z")}
        for label in ("x", None, "y")
    ]
    Path("a.json").write_text(json.dumps(tasks))
    assert examples("a.json") == ["x", "y"]


def test_agree_ignores_a_full_stop_and_names_a_models_labels(run):
    Path("a.csv").write_text("text,label\nVad kostar bilen?,question.\nStäng dörren.,directive\n")
    run("tag", "a.csv", "-m", "sv", "-o", "b.csv")
    result = run("agree", "a.csv", "b.csv", "--json")
    assert json.loads(result.out)["kappa"] == 1
    assert "b.csv: its speech_act labels are a model's" in result.err


def test_merging_makes_no_true_label_of_models_votes(run):
    Path("a.csv").write_text("text,label\nVad kostar bilen?,x\nStäng dörren.,\n", "utf-8")
    for name in ("b.csv", "c.csv"):
        run("tag", "a.csv", "-m", "sv", "-o", name)
    run("agree", "a.csv", "b.csv", "c.csv", "--merge", "all.csv")
    found = read_labels(entries("all.csv"), ReadOptions())
    assert (found.true, found.guesses) == (["x", ""], ["", "directive"])


def test_lines_that_start_with_labels_are_read_so_or_named(run):
    Path("known.txt").write_text("question\tVad kostar bilen?\ndirective\tHej.\n")
    first = json.loads(run("tag", "known.txt", "-m", "sv").out.splitlines()[0])
    assert (first["text"], first["speech_act_gold"]) == ("Vad kostar bilen?", "question")
    Path("numbered.txt").write_text("1\tVad kostar bilen?\n2\tHej.\n")
    result = run("tag", "numbered.txt", "-m", "ko")
    assert "--format 3i4k" in result.err and "speech_act_gold" not in result.out
    assert "--format 3i4k" in run("tag", "-m", "sv", stdin=Path("known.txt").read_bytes()).err
    Path("titled.txt").write_text("My labels\n" + Path("known.txt").read_text())
    assert "--format 3i4k" in run("tag", "titled.txt", "-m", "sv").err
    assert not run("tag", "numbered.txt", "-m", "sv", "--format", "text").err


@pytest.mark.parametrize("output", ["b.csv", "b.jsonl", "b.conllu"])
def test_a_correction_typed_over_a_scored_label_can_be_used(run, output):
    Path("a.csv").write_text(
        "text,speech_act_gold,speech_act,speech_act_score\n"
        "Kan du stänga dörren?,question,directive,0.9\nVad kostar bilen?,question,question,0.99\n",
        "utf-8",
    )
    assert "--label-column speech_act_replaced" in run("tag", "a.csv", "-m", "sv", "-o", output).err
    assert examples(output, label_column="speech_act_replaced") == ["directive", "question"]


def test_the_latest_note_is_used_with_its_antecedent():
    notes = ["none", "Ack | CE (1 back)"]
    write_jsonl("a.jsonl", [{"text": "a", "speech_act_replaced": note} for note in notes])
    found = read_labels(entries("a.jsonl"), ReadOptions(label_column="speech_act_replaced"))
    assert (found.true, found.antecedents) == (["none", "CE"], ["", "1"])


def test_labels_that_doccano_joined_are_named():
    Path("a.csv").write_text("text,label\na,ask\nb,C#\nc,tell\n")
    assert examples("a.csv") == ["ask", "C#", "tell"]
    Path("a.csv").write_text("text,label\na,ask\nb,ask#tell\nc,tell\n")
    with pytest.raises(InputError, match=r"line 3: 2 labels \('ask', 'tell'\)"):
        examples("a.csv")


def test_a_filter_does_not_match_a_rejected_label(run):
    write_jsonl("a.jsonl", [{"text": x, "label": "q", "answer": x} for x in ("reject", "accept")])
    kept = run("corpus", "filter", "a.jsonl", "--where", "label=q").out
    assert json.loads(kept)["text"] == "accept"
