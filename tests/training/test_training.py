import json
import unicodedata
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file

import illocute
from illocute.data.predictions import softmax
from illocute.data.scheme import Scheme
from illocute.data.utterances import Utterances
from illocute.features.characters import wording
from illocute.features.ngrams import hash_ngrams
from illocute.formats.examples import Examples
from illocute.models.folder import Normalisation
from illocute.models.students.student import Reader, Student
from illocute.training.augmentation import splice, with_bare_copies
from illocute.training.calibration import calibrate
from illocute.training.fitting import train_student
from illocute.training.learners import encoder as encoder_learner
from illocute.training.learners.student_network import StudentNetwork
from illocute.training.learners.vocabulary import learn_vocabulary, shared_parts
from illocute.training.settings import Plan, StudentSettings
from illocute.training.splits import hold_out, wordings
from tests.support.parses import ASKS, ORDERS, TELLS, record, sentence

SCHEME = Scheme.infer("order", ["ask", "tell"])
TEACH = ("--epochs", 12, "--rate", 0.003)


pytestmark = pytest.mark.usefixtures("short_training")


def examples_of(rows):
    return Examples(
        SCHEME, [text for text, _ in rows], np.array([SCHEME.find(label) for _, label in rows])
    )


@pytest.mark.parametrize("options", [(), ("--kind", "student")])
def test_trains_on_own_labels_and_learns_word_order(run, labelled, options):
    result = run("train", "labelled.csv", "-o", "my-model", *options)
    assert result.status == 0 and "held-out" in result.err
    model = illocute.load("my-model")
    assert model.tag(labelled.keys()).labels == list(labelled.values())
    assert "240 labelled texts" in model.card


def test_two_examples_are_enough_to_finish(run):
    Path("a.jsonl").write_text(
        '{"text": "Hi!", "speech_act": 1}\n{"text": "Who?", "speech_act": 2}'
    )
    assert run("train", "a.jsonl", "-o", "m").status == 0
    assert illocute.load("m").tag(["Hi!", "Who?"]).labels == ["1", "2"]


def test_same_seed_same_model_and_peers_label_the_pool(word_order):
    plan = Plan(peers=(StudentSettings(),), splices=50)
    pool, examples = [text for text, _ in word_order[200:]], examples_of(word_order[:200])
    first, second = (train_student(examples, plan, pool=pool).model for _ in range(2))
    assert list(first.tag(pool)) == list(second.tag(pool))
    assert "model-labelled" in first.card


def test_compiled_student_computes_what_the_network_does(word_order):
    texts = [text for text, _ in word_order[:20]] + ["", "can " * 200, "xyz, åäö?"]
    vocabulary, pieces = learn_vocabulary(texts, True, 100)
    torch.manual_seed(0)
    pretrained = torch.randn(vocabulary.size, 5).numpy()
    network = StudentNetwork(
        shared_parts(pieces), pretrained, 64, 2, StudentSettings(channels=50, hidden=7)
    ).eval()
    network.phrases.data.normal_()
    compiled = Student(SCHEME, Normalisation(), Reader(vocabulary, network.fold())).logits(
        Utterances(texts)
    )
    for text, logits in zip(texts, compiled, strict=True):
        units, offsets = vocabulary.cut(Utterances([text]).packed)
        inputs = (units, hash_ngrams(units, offsets, 64), offsets[1:])
        expected = network(*(torch.tensor(array.astype(np.int64)) for array in inputs))
        assert np.allclose(logits, expected.detach()[0], atol=0.02, rtol=0.02)


def test_fine_tuned_encoder_is_a_model_like_any_other(run, labelled, encoder):
    result = run(
        "train", "labelled.csv", "-o", "m", "--kind", "encoder", "--encoder", encoder, *TEACH
    )
    assert result.status == 0, result.err
    model = illocute.load("m")
    assert model.tag(labelled.keys()).labels == list(labelled.values())
    typed = model.tag(
        ["can you swim å", unicodedata.normalize("NFD", " can  you swim å ?"), "", "we " * 999, "!"]
    )
    assert typed[0].score == pytest.approx(typed[1].score, abs=1e-3)
    assert [label is None for label in typed.labels] == [False, False, True, False, False]
    assert model.tag(["!"])[0].label in model.labels
    assert json.loads(run("tag", "-m", "m", stdin=b"can you swim").out)["speech_act"] == "ask"


def test_frozen_encoder_stays_as_it_was_and_weighs_classes_equally(run, labelled, encoder):
    rows = [f"you can {verb},tell" for verb in ("swim", "read", "cook", "leave")] * 30
    rows += [f"kids must {verb},ask" for verb in ("swim", "read", "cook", "leave")]
    Path("a.csv").write_text("\n".join(["text,label", *rows]))
    result = run("train", "a.csv", "-o", "m", "--kind", "frozen", "--encoder", encoder)
    assert result.status == 0, result.err
    model = illocute.load("m")
    assert model.tag(["you can sing", "kids must sing"]).labels == ["tell", "ask"]
    before, after = (load_file(f / "model.safetensors") for f in (encoder, Path("m/encoder")))
    assert all(np.array_equal(before[name], after[name]) for name in before)
    assert "| ask   | 0.500 |" in model.card and "the frozen" in model.card


def test_student_learns_from_the_teachers_labels_which_are_kept(
    run, labelled, encoder, monkeypatch
):
    Path("pool.txt").write_text("\n".join(labelled))
    command = (
        "train",
        "labelled.csv",
        "--encoder",
        encoder,
        "--pool",
        "pool.txt",
        "--work",
        "w",
        *TEACH,
    )
    assert run(*command, "-o", "first").status == 0
    first = illocute.load("first")
    assert first.tag(labelled.keys()).labels == list(labelled.values())
    assert "120 model-labelled" in first.card
    monkeypatch.setattr(encoder_learner, "fine_tune", None)
    assert run(*command, "-o", "second").status == 0
    assert list(illocute.load("second").tag(labelled.keys())) == list(first.tag(labelled.keys()))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-o", "labelled.csv"], "already exists"),
        (["-o", "no/m"], "no folder"),
        (["-o", "m", "--pool", "labelled.csv"], "needs an --encoder"),
        (["-o", "m", "--encoder", "./mistyped"], "no such encoder folder"),
        (["-o", "m", "--encoder", "."], "cannot load the encoder"),
        (["-o", "m", "--kind", "frozen"], "needs an --encoder"),
        (["-o", "m", "--kind", "rules"], "one of en, sv with --language"),
        (["-o", "m", "--scheme", "sv"], "unknown label 'tell'"),
        (["-o", "m", "--scheme", "xx"], "ko, multi"),
    ],
)
def test_refusals(refused, labelled, options, message):
    assert message in refused("train", "labelled.csv", *options)
    assert list(Path().iterdir()) == [Path("labelled.csv")]


def test_too_few_or_too_many_labels(refused):
    Path("a.csv").write_text("text,label\n" + "".join(f"a,{n}\n" for n in range(501)))
    assert "501 different labels" in refused("train", "a.csv", "-o", "m")
    Path("a.csv").write_text("text,label\na,Yes\nb,yes \n")
    assert "at least two" in refused("train", "a.csv", "-o", "m")


def test_calibration_undoes_overconfidence_and_moves_the_prior():
    rng = np.random.default_rng(0)
    true_logits = rng.normal(size=(5000, 2)) + np.array([1, 0])
    labels = (rng.random(5000) < softmax(true_logits)[:, 1]).astype(int)
    counts = np.bincount(labels)
    natural, equal = (calibrate(3 * true_logits, labels, counts, balance) for balance in (0, 1))
    assert natural.factor == pytest.approx(1 / 3, rel=0.1)
    assert np.allclose(natural.shares, counts / 5000, atol=1e-3) and np.allclose(equal.shares, 0.5)
    mean = np.average(equal.probabilities(3 * true_logits), 0, weights=1 / counts[labels])
    assert np.allclose(mean, 0.5, atol=0.02)


def test_held_out_texts_have_no_twin_in_training(word_order):
    examples = examples_of(word_order + [(text.upper() + "!", label) for text, label in word_order])
    splits = hold_out(examples, wordings(examples), 3, seed=0)
    assert len({text for _, held_out in splits for text in held_out.texts}) == 3 * 72
    for known, held_out in splits:
        assert set(map(wording, known.texts)).isdisjoint(map(wording, held_out.texts))
        assert held_out.counts.tolist() == [36, 36] and len(known) == len(examples) - 72


@pytest.mark.parametrize(
    "kind", ["linear", "student", "dialogue", "kernel", "frozen", "encoder", "char-cnn"]
)
def test_a_label_with_no_examples_is_never_given(kind, word_order, encoder):
    options = {"encoder": encoder} if kind in ("kernel", "frozen", "encoder") else {}
    options |= {} if kind in ("linear", "student", "dialogue", "kernel") else {"epochs": 1}
    scheme = Scheme.infer("wider", ["ask", "order", "tell"])
    model = illocute.train(
        examples_of(word_order[:60]), kind=kind, scheme=scheme, balance="equal", **options
    )
    found = model.tag([text for text, _ in word_order] + ["shut it", "?!", "가"])
    assert not found.probabilities[:, 1].any() and "has not learnt them: order" in model.card
    assert "| ask   | 0.500 |" in model.card


def test_rules_give_no_label_without_examples_even_by_sentiment():
    rows = [sentence(TELLS, speech_act="assertion"), sentence(ASKS, speech_act="question")]
    Path("a.conllu").write_text("".join(rows), "utf-8")
    model = illocute.train("a.conllu", kind="rules", scheme="sv")
    found = model.tag([record(TELLS, sentiment_label="positive"), record(ORDERS), record(ASKS)])
    assert set(found.labels) == {"assertion", "question"}


def test_a_pool_without_a_teacher_is_refused(word_order):
    with pytest.raises(illocute.IllocuteError, match="needs a teacher"):
        train_student(examples_of(word_order), pool=["we can swim"])


def test_augmentation():
    texts, targets = with_bare_copies(["Hej, du!", "ja", "?"], np.eye(3))
    assert texts[3:] == ["Hej du"] and targets[3].argmax() == 0
    assert set(splice(["a b", "c d"], 100, seed=0)) == {"b", "d", "a d", "c b"}
    assert set(splice(["a b c", "d e f"], 100, 0, part=1)) == {"c", "f", "a c", "a f", "d c", "d f"}
