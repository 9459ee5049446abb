"""Training with no kind named: the linear model, an encoder, and the minimum score."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import illocute
from illocute._util import progress
from illocute.data.scheme import Label, Scheme
from illocute.evaluation.coverage import auroc
from illocute.features import vectors
from illocute.formats.examples import Examples
from illocute.training import defaults
from illocute.training.learners import kernel, linear
from illocute.training.model_selection import Trial, best_of
from illocute.training.settings import TeacherSettings
from illocute.training.svm import SparseRows, fit_svm
from illocute.training.thresholds import best_threshold
from tests.support.paths import STORED

CASES = Path(__file__).parent / "cases"
DESK, TEST, OUTSIDE = (CASES / x for x in ("desk_10.csv", "desk_test.csv", "out_of_scope.txt"))


@pytest.fixture(scope="module")
def desk():
    return illocute.train(DESK)


def test_ten_examples_a_label_are_enough_and_it_says_what_it_chose(desk):
    assert illocute.evaluate(desk, TEST).accuracy > 0.88
    assert "chose a linear model with meaning first" in desk.card
    assert f"--encoder {defaults.ENGLISH_ENCODER}" in desk.card


def test_it_knows_words_of_other_languages(desk):
    texts = ["Ich habe mein Passwort vergessen", "我要退款"]
    assert desk.tag(texts).labels == ["login", "refund"]


def test_scores_fall_on_text_unlike_any_example(desk):
    assert desk.tag(["tell me a joke", "i love pizza", "asdf qwer"]).confidences.max() < 0.55
    assert illocute.evaluate(desk, TEST, out_of_scope=OUTSIDE).out_of_scope_auroc > 0.8


def test_it_trains_on_the_base_install():
    code = (
        "import sys; sys.modules.update(dict.fromkeys(sys.argv[2:])); import illocute;"
        "from illocute.training import defaults; defaults.FOR_A_STUDENT = 1, 1;"
        "print(illocute.train(sys.argv[1]).kind)"
    )
    absent = ["torch", "transformers", "tokenizers", "scipy", "sklearn"]
    done = subprocess.run([sys.executable, "-c", code, DESK, *absent], capture_output=True)
    assert done.stdout == b"linear\n", done.stderr


def test_with_many_examples_the_student_is_tried(run, labelled, monkeypatch, short_training):
    monkeypatch.setattr(defaults, "FOR_A_STUDENT", (100, 10))
    monkeypatch.setattr(progress, "QUIET_SECONDS", -1)
    said = run("train", "labelled.csv", "-o", "m", "--validation", "labelled.csv").err
    assert "step 3 of 4: trying the student network" in said and "| the student network" in said
    assert "encoder" not in said


def test_a_preferred_learner_must_be_beaten_on_rare_labels_too():
    plain, preferred = linear.LinearLearner(), linear.LinearLearner()
    preferred.preferred = True

    def winner(*scores):
        pairs = zip((plain, preferred), scores, strict=True)
        trials = [Trial(one, None, None, {"macro_f1": f1}, loss) for one, (loss, f1) in pairs]
        return best_of(trials).learner

    assert winner((0.3, 0.7), (0.4, 0.6)) is plain
    assert winner((0.3, 0.6), (0.4, 0.7)) is winner((0.4, 0.7), (0.3, 0.6)) is preferred


def test_a_saved_model_is_small_and_needs_no_bundled_vectors(desk, monkeypatch):
    desk.save("m")
    monkeypatch.setattr(vectors, "bundled_vectors", None)
    texts = illocute.read(TEST).texts
    assert list(illocute.load("m").tag(texts)) == [desk.tag([text])[0] for text in texts]
    assert Path("m/model.safetensors").stat().st_size < 4e6


def test_dropping_other_scripts_keeps_the_answers(monkeypatch):
    examples, learner = illocute.read(DESK), linear.LinearLearner()
    whole = learner.fit(examples, 0)
    monkeypatch.setattr(linear, "MOST_BYTES", 1000)
    small, texts = learner.finish(whole, examples), illocute.read(TEST).texts
    assert len(small.vectors.table) < len(whole.vectors.table) / 3
    assert np.allclose(small.tag(texts).probabilities, whole.tag(texts).probabilities, atol=0.05)


@pytest.mark.parametrize(("name", "rounding"), [("linear-v2", 1e-5), ("kernel-v2", 1e-2)])
def test_a_stored_model_gives_the_answers_it_gave(name, rounding):
    """An encoder runs in bfloat16 on some processors."""
    expected = json.loads((STORED / f"{name}.json").read_text("utf-8"))
    found = illocute.load(STORED / name).tag(expected.keys())
    assert np.allclose(found.probabilities, list(expected.values()), 0, rounding)


def test_a_definition_counts_as_an_example():
    labels = Label("a", "food, cooking and meals"), Label("b", "trains, buses and travel")
    model = illocute.train(Examples(Scheme("x", labels), ["hm", "oh"], np.arange(2)))
    assert model.tag(["dinner recipe", "railway journey"]).labels == ["a", "b"]


def test_the_svm_agrees_with_scikit_learn():
    from sklearn.svm import LinearSVC

    rows = np.random.default_rng(0).normal(0, 0.4, (300, 6)).astype(np.float32)
    labels = rows[:, :3].argmax(1)
    ours = fit_svm(SparseRows.of_dense(rows), labels, np.full(300, 0.1), 3)
    theirs = LinearSVC(C=0.1).fit(rows, labels)
    assert np.allclose(ours.weights, theirs.coef_.T, atol=0.03)
    assert np.allclose(ours.bias, theirs.intercept_, atol=0.03)


def test_a_threshold_from_out_of_scope_texts_is_stored_and_used(run):
    said = run("train", DESK, "-o", "m", "--out-of-scope", OUTSIDE).err
    assert "of 10 out-of-scope texts" in said and 0.3 < illocute.load("m").min_score < 1
    for options, labelled in (((), [False, True]), (("--min-score", 0), [True, True])):
        lines = run("tag", "-m", "m", *options, stdin=b"i love pizza\nrefund me").out.splitlines()
        assert [bool(json.loads(line)["speech_act"]) for line in lines] == labelled
    report = run("evaluate", TEST, "-m", "m", "--out-of-scope", OUTSIDE).out
    assert report.startswith("60 texts") and "(its own)" in report and "AUROC" in report


def test_accuracy_rises_as_coverage_falls(desk):
    every, *_, surest = illocute.evaluate(desk, TEST).coverage
    assert every.coverage == 1 > surest.coverage and every.accuracy < surest.accuracy


def test_thresholds_and_auroc():
    right, outside = np.linspace(0.6, 1, 21), np.array([0.1, 0.4, 0.99])
    assert best_threshold(right, outside) == pytest.approx(0.5)
    assert best_threshold(right, np.empty(0)) == pytest.approx(0.62)
    assert auroc(np.array([1, 2, 3]), np.array([0, 2])) == 4.5 / 6


def test_with_few_examples_an_encoder_stays_frozen(labelled, encoder):
    illocute.train("labelled.csv", encoder=encoder).save("m")
    model = illocute.load("m")
    assert model.kind == "kernel" and illocute.evaluate(model, "labelled.csv").accuracy > 0.95


def test_with_more_it_is_also_fine_tuned(labelled, encoder, monkeypatch):
    monkeypatch.setattr(defaults, "FOR_FINE_TUNING", (100, 10))
    monkeypatch.setattr("illocute.training.settings.FINE_TUNING_STEPS", 1)
    card = illocute.train("labelled.csv", encoder=encoder).card
    assert "| the frozen encoder" in card and "| the fine-tuned encoder" in card
    few, many = (TeacherSettings.for_size(count, "x") for count in (60, 50_000))
    assert few.batch < many.batch and TeacherSettings.for_size(60, "x", epochs=2).epochs == 2


def test_with_a_pool_the_frozen_encoder_reads_it_once(encoder, monkeypatch):
    pool, encoded = illocute.read(TEST).texts, []
    Path("pool.txt").write_text("\n".join(pool + illocute.read(DESK).texts))
    options = {"encoder": encoder, "pool": "pool.txt", "work": "w"}
    first, encode = illocute.train(DESK, **options), kernel.EncoderNetwork.sentence_vectors
    assert first.kind == "linear" and "60 texts model-labelled" in first.card
    assert "and 60 labelled texts" in first.card and "On 60 held-out" in first.card

    def spy(network, texts, with_middle):
        encoded.extend(texts)
        return encode(network, texts, with_middle)

    monkeypatch.setattr(kernel.EncoderNetwork, "sentence_vectors", spy)
    assert list(illocute.train(DESK, **options).tag(pool)) == list(first.tag(pool))
    assert encoded and set(pool).isdisjoint(encoded)


def test_a_students_held_out_examples_are_new_to_its_teacher(encoder):
    """The labels are arbitrary, so only a leak through the pool could get them right."""
    texts = illocute.read(DESK).texts
    Path("pool.txt").write_text("\n".join(f"{text} {end}" for text in texts for end in "ab"))
    labels = np.random.default_rng(0).permutation(np.arange(len(texts)) % 4)
    examples = Examples(Scheme.infer("x", "abcd"), texts, labels)
    card = illocute.train(examples, encoder=encoder, pool="pool.txt").card
    assert float(card.partition("| accuracy  ")[2].split("|")[1]) < 0.5


def test_an_out_of_scope_file_with_no_texts_is_refused(refused):
    Path("none.txt").write_text("\n")
    assert "none.txt: there are no" in refused("train", DESK, "-o", "m", "--out-of-scope=none.txt")


def test_bootstrap_stores_a_minimum_score_too(run):
    options = "--teacher", "multi", "--kind", "linear", "--min-score", 0.4
    assert run("bootstrap", DESK, *options, "-o", "m").status == 0
    assert illocute.load("m").min_score == 0.4
