"""Dialogues in files: every format gives the same context, wherever its blocks are cut."""

import csv
import subprocess
import sys
from pathlib import Path

import pytest

from illocute.formats import streams, table
from tests.support.talks import read, records, unlabelled, write


def answers(rows):
    return [(row["speech_act"], int(row.get("antecedent") or 0) or None) for row in rows]


def wanted(model, turns, **options):
    return [(p.label, p.antecedent) for p in model.tag(turns, **options)]


@pytest.fixture(params=[40, 300, 1 << 18])
def _any_blocks(request, monkeypatch):
    monkeypatch.setattr(streams, "CHUNK_BYTES", request.param)
    monkeypatch.setattr(table, "BLOCK_CHARACTERS", request.param)


@pytest.mark.usefixtures("_any_blocks")
@pytest.mark.parametrize("suffix", ["jsonl", "csv", "conllu"])
def test_each_format_carries_the_context(run, en, nsu, suffix):
    turns = unlabelled(6)
    run("corpus", "merge", write("talk.jsonl", turns), "-o", f"in.{suffix}")
    for name, model in (("en", en), ("en-nsu", nsu)):
        rows = read(run("tag", f"in.{suffix}", "-m", name, "--to", "jsonl").out)
        assert answers(rows) == wanted(model, turns)
        scores = [round(p.score, 4) for p in model.tag(turns)]
        assert [row["speech_act_score"] for row in rows] == pytest.approx(scores, abs=1.1e-4)
    run("tag", f"in.{suffix}", "-m", "en-nsu", "-o", f"out.{suffix}")
    back = read(run("corpus", "merge", f"out.{suffix}", "--to", "jsonl").out)
    assert answers(back) == wanted(nsu, turns)


@pytest.mark.usefixtures("_any_blocks")
def test_newdoc_starts_a_dialogue(run, nsu):
    turns, lines = unlabelled(5), []
    for before, turn in zip([{}, *turns], turns, strict=False):
        lines += ["# newdoc\n"] * (before.get("dialogue") != turn["dialogue"])
        lines += f"# speaker = {turn['speaker']}\n# text = {turn['text']}\n\n"
    Path("talk.conllu").write_text("".join(lines))
    rows = read(run("tag", "talk.conllu", "-m", "en-nsu", "--to", "jsonl").out)
    assert [row["speech_act_score"] for row in rows] == pytest.approx(
        nsu.tag(turns).confidences, abs=1e-4
    )


def test_a_file_never_continues_another(run):
    one, two = write("1.jsonl", [{"text": "Is it far?"}]), write("2.jsonl", [{"text": "Yes."}])
    assert answers(read(run("tag", one, two, "-m", "en-nsu").out)) == [("none", None)] * 2


@pytest.mark.usefixtures("_any_blocks")
def test_typed_transcript(run):
    Path("talk.txt").write_bytes(
        b"On the bus\r\n\r\nDr Lee: When do we leave?\r\n  B : At 10:30.\r\n\r\n"
        b"At 11:00, see https://a.example\r\n[00:12] dr lee:Fine: good.\r\nB:\r\n"
    )
    rows = read(run("tag", "talk.txt", "--format", "transcript", "-m", "en-nsu").out)
    assert [(row["speaker"], row["text"]) for row in rows] == [
        ("", "On the bus"),
        ("Dr Lee", "When do we leave?"),
        ("B", "At 10:30."),
        ("B", "At 11:00, see https://a.example"),
        ("dr lee", "Fine: good."),
        ("B", ""),
    ]
    assert answers(rows)[2] == ("ShortAns", 1) and "antecedent" not in rows[1]
    run("tag", "talk.txt", "--format", "transcript", "-m", "en-nsu", "-o", "out.txt")
    assert Path("out.txt").read_text().splitlines()[2] == (
        f"ShortAns\tB: At 10:30.\tspeech_act_score={rows[2]['speech_act_score']}"
    )


def test_columns_under_other_names(run, refused, nsu):
    turns = unlabelled(3)
    with Path("talk.csv").open("w", newline="") as file:
        csv.writer(file, delimiter=";").writerows(
            [["Call", "Who", "Text"], *map(dict.values, turns)]
        )
    names = ("--speaker-column", "who", "--dialogue-column", "call")
    rows = read(run("tag", "talk.csv", "-m", "en-nsu", "--to", "jsonl", *names).out)
    assert answers(rows) == wanted(nsu, turns)
    assert "no speaker column" in refused("tag", "talk.csv", "-m", "en", "--speaker-column", "x")


def test_json_fields_in_any_letter_case(run, nsu):
    turns = unlabelled(3)
    mixed = [
        {k.title() if i % 2 and k != "text" else k: v for k, v in t.items()}
        for i, t in enumerate(turns)
    ]
    rows = read(run("tag", write("talk.jsonl", mixed), "-m", "en-nsu").out)
    assert answers(rows) == wanted(nsu, turns)


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "conllu"])
def test_an_earlier_antecedent_is_kept(run, suffix):
    rows = [
        {"speaker": "A", "text": "We can walk.", "speech_act": "none"},
        {"speaker": "A", "text": "Is it far?", "speech_act": "none"},
        {"speaker": "B", "text": "Yes.", "speech_act": "Ack", "antecedent": 2},
    ]
    run("corpus", "merge", write("talk.jsonl", rows), "-o", f"0.{suffix}")
    for step in (1, 2):
        run("tag", f"{step - 1}.{suffix}", "-m", "en-nsu", "-o", f"{step}.{suffix}")
    last = read(run("corpus", "merge", f"2.{suffix}", "--to", "jsonl").out)[-1]
    assert answers([last]) == [("AffAns", 1)] and int(last["antecedent_gold"]) == 2
    assert "0.0% of the antecedents found" in run("evaluate", f"2.{suffix}", "-m", "en-nsu").out


def test_mrda_files_give_each_model_its_column(run, refused):
    Path("m.txt").write_text("a|is it far?|Q|qy|qy\nb|yes.|S|s|aa\n")
    for model, label in (("en", "question"), ("en-fine", "accept")):
        (result,) = read(
            run("evaluate", "m.txt", "--format", "mrda", "-m", model, "--json").out.replace(
                "\n", ""
            )
        )
        assert result["per_class"][label]["support"] == 1
    assert "m.txt, line 1: expected speaker|text|tag" in refused(
        "tag", "m.txt", "--format", "swda", "-m", "en"
    )


@pytest.mark.parametrize(("back", "cause"), [("x", "a number of records"), (2, "outside this")])
def test_a_bad_antecedent_is_named(refused, back, cause):
    rows = [*records(1)[:1], {"dialogue": 1, "text": "Is it far?", "speech_act": "full"}]
    rows = [row | {"speech_act": "none"} for row in rows]
    rows.append({"dialogue": 1, "text": "Yes.", "speech_act": "AffAns", "antecedent": back})
    message = refused("evaluate", write("talk.jsonl", rows), "-m", "en-nsu")
    assert "talk.jsonl, line 3" in message and cause in message


def test_live_answers_each_line_of_an_open_pipe(en):
    turns = unlabelled(1)
    command = [sys.executable, "-m", "illocute", "tag", "-m", "en", "--format", "transcript"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    rows = []
    with subprocess.Popen([*command, "--live"], **pipes) as process:
        for turn in turns:
            print(f"{turn['speaker']}: {turn['text']}", file=process.stdin)
            rows += read(process.stdout.readline())
    assert answers(rows) == wanted(en, turns, live=True)
