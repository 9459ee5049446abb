import json
from dataclasses import replace

import numpy as np
import pytest
import torch

import illocute
from illocute.data.utterances import Utterances
from illocute.features.context import echoes_of, neighbours_of
from illocute.features.ngrams import hash_ngrams
from illocute.models.folder import Normalisation
from illocute.models.students.dialogue_kernel import compare
from illocute.training.learners import student
from illocute.training.learners.dialogue_network import TurnComparison
from illocute.training.settings import DialogueSettings
from tests.support.paths import STORED
from tests.support.talks import records, unlabelled, write


def test_learns_labels_and_antecedents_from_context(run):
    rows = records(40)
    for row in rows[::7]:
        del row["speech_act"]  # still context for the others
    result = run("train", write("talk.jsonl", rows), "--kind", "dialogue", "-o", "model")
    assert result.status == 0 and "held-out" in result.err
    assert illocute.load("model").scheme.dependent == (True, False, True)
    test = write("test.jsonl", records(20, seed=1))
    scores = json.loads(run("evaluate", test, "-m", "model", "--json").out)
    assert scores["accuracy"] > 0.95 and scores["antecedent_accuracy"] > 0.9


def test_cross_validation_holds_out_passages(run, monkeypatch):
    monkeypatch.setattr(student, "FEWEST_STEPS", 60)
    rows = [row | {"dialogue": 0} for row in records(12)]
    arguments = ("--folds", 2, "--kind", "dialogue", "--json")
    scores = json.loads(run("evaluate", write("talk.jsonl", rows), *arguments).out)
    assert scores["count"] == len(rows)
    assert scores["accuracy"] > scores["majority_baseline"]["accuracy"]


@pytest.mark.usefixtures("short_training")
def test_a_dialogue_model_teaches_in_context(run):
    pool = write("pool.jsonl", unlabelled(20))
    assert run("bootstrap", pool, "-m", "en-nsu", "-o", "model").status == 0
    assert illocute.load("model").tag(["yeah."]).labels[0] in ("Ack", "AffAns")


def test_a_dialogue_student_learns_context_and_antecedents_from_its_teacher(run, monkeypatch):
    teacher = illocute.load(STORED / "dialogue-v1")
    command = ("bootstrap", write("pool.jsonl", unlabelled(40)), "-m", STORED / "dialogue-v1")
    result = run(*command, "--kind", "dialogue", "--work", "w", "-o", "model")
    assert result.status == 0 and "held-out pool turns" in result.err
    turns = [{k: row[k] for k in ("text", "speaker", "dialogue")} for row in records(20, seed=1)]
    wanted, found = teacher.tag(turns), illocute.load("model").tag(turns)
    assert np.mean(wanted.indices == found.indices) > 0.9
    assert np.mean((wanted.antecedents == found.antecedents)[wanted.antecedents > 0]) > 0.8

    monkeypatch.setattr(student, "FEWEST_STEPS", 10)
    monkeypatch.setattr(type(teacher), "predict", None)  # its labels have been kept
    gold = write("gold.jsonl", records(5, seed=2))
    assert run(*command, "--kind", "dialogue", "--work", "w", "--gold", gold, "-o", "2").status == 0


@pytest.mark.parametrize("ahead", [0, 2])
def test_compiled_comparison_computes_what_the_network_does(ahead):
    torch.manual_seed(0)
    settings = DialogueSettings(summary=19, pair=7, hidden=21, back=3, ahead=ahead)
    batch = Utterances.of(unlabelled(5))
    small = replace(settings.student, channels=8)
    vocabulary, reader = student.new_student(batch.texts, Normalisation(), 19, small, None)
    network = TurnComparison(18, 0, settings).eval()
    units, offsets = vocabulary.cut(batch.packed)
    salience = np.ones(vocabulary.size, np.float32)
    around = neighbours_of(batch.turns, batch.packed.endings, 3, ahead)
    echoes = echoes_of(units, offsets, salience, around.rows, 3)
    read = (units, hash_ngrams(units, offsets, len(reader.phrases)), np.diff(offsets))
    inputs = [torch.tensor(array.astype(np.int64)) for array in (*read, *around)]
    with torch.no_grad():
        summaries = reader.eval()(*inputs[:3])
        logits, pointers, _ = network(summaries, *inputs[3:], torch.tensor(echoes))
    weights = network.context_weights().widened()
    compiled, shares = compare(summaries.numpy(), *around, echoes, weights)
    assert np.allclose(compiled[:, :18], logits, atol=1e-5)
    assert np.allclose(shares, pointers.softmax(1) * (inputs[3][:, :3] >= 0), atol=1e-5)


def test_stored_dialogue_model_gives_its_answers():
    stored = json.loads((STORED / "dialogue-v1.json").read_text())
    predictions = illocute.load(STORED / "dialogue-v1").tag(stored["turns"])
    assert np.allclose(predictions.probabilities, stored["probabilities"], atol=1e-3)
    assert predictions.antecedents.tolist() == stored["antecedents"]
