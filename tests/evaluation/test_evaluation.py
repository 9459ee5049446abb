import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from illocute.evaluation.comparison import compare
from illocute.evaluation.metrics import calibration_error, score
from illocute.formats.examples import Examples
from illocute.training.splits import cross_validate
from tests.support.paths import STORED

LABELLED = """text,Label
Vad kostar bilen?,Question
Har du sett min cykel?,fråga
Vad kostar huset?,assertion
"Åh, vad härligt!",expressive
:-),none
,assertion
Hej,
"""


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
@pytest.mark.parametrize(("true_labels", "predicted_labels"), [(5, 5), (3, 4), (4, 2)])
def test_agrees_with_scikit_learn(true_labels, predicted_labels):
    rng = np.random.default_rng(0)
    gold, predicted = rng.integers(true_labels, size=200), rng.integers(predicted_labels, size=200)
    result = score("abcde", gold, predicted, np.ones(200))
    assert result.accuracy == pytest.approx(metrics.accuracy_score(gold, predicted))
    assert result.balanced_accuracy == pytest.approx(
        metrics.balanced_accuracy_score(gold, predicted)
    )
    assert result.macro_f1 == pytest.approx(metrics.f1_score(gold, predicted, average="macro"))
    assert result.weighted_f1 == pytest.approx(
        metrics.f1_score(gold, predicted, average="weighted")
    )
    assert (
        result.confusion_matrix
        == metrics.confusion_matrix(gold, predicted, labels=range(5)).tolist()
    )
    expected = metrics.precision_recall_fscore_support(
        gold, predicted, labels=range(5), zero_division=0
    )
    found = [(c.precision, c.recall, c.f1, c.support) for c in result.per_class.values()]
    assert np.allclose(found, np.transpose(expected))


def test_interval_is_that_of_a_proportion():
    gold = np.arange(1000) % 2
    predicted = np.where(np.arange(1000) < 800, gold, 1 - gold)
    margin = 1.96 * np.sqrt(0.8 * 0.2 / 1000)
    interval = score("ab", gold, predicted, np.ones(1000)).intervals["accuracy"]
    assert interval == pytest.approx((0.8 - margin, 0.8 + margin), abs=0.003)


def test_calibration_error():
    right = np.arange(100) < 75
    assert calibration_error(right, np.full(100, 0.75)) == pytest.approx(0)
    assert calibration_error(right, np.full(100, 1.0)) == pytest.approx(0.25)


def test_command(run):
    Path("test.csv").write_text(LABELLED, "utf-8")
    result = json.loads(run("evaluate", "test.csv", "-m", "sv", "--json").out)
    assert (result["count"], result["skipped"], result["accuracy"]) == (4, 3, 0.75)
    assert result["majority_baseline"]["label"] == "question"
    assert result["majority_baseline"]["accuracy"] == 0.5
    assert result["confusion_matrix"][0] == [0, 1, 0, 0]
    report = run("evaluate", "test.csv", "-m", "sv").out
    assert "| accuracy          | 0.750 |" in report and "Confusion matrix" in report


@pytest.mark.parametrize("column", ["speech_act", "label"])
def test_a_tagged_file_is_scored_against_its_own_labels(run, column):
    Path("test.csv").write_text(LABELLED.replace("Label", column), "utf-8")
    run("tag", "test.csv", "-m", "sv", "-o", "tagged.jsonl")
    assert json.loads(run("evaluate", "tagged.jsonl", "-m", "sv", "--json").out)["accuracy"] == 0.75


def test_3i4k_needs_no_format_option(run):
    Path("test.txt").write_text("0\t사과\n3\t거실 불 좀 꺼 줘", "utf-8")
    assert json.loads(run("evaluate", "test.txt", "-m", "ko", "--json").out)["accuracy"] == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "text,label\nHej,question\nVa,qestion\n",
            "line 3: unknown label 'qestion'; the labels are",
        ),
        ("text,kind\nHej,question\n", "--label-column"),
        ("text,label\n", "no record has both"),
    ],
)
def test_bad_labels(refused, content, message):
    Path("test.csv").write_text(content)
    assert message in refused("evaluate", "test.csv", "-m", "sv")


def test_paired_test_on_accuracy_is_mcnemars():
    gold = np.arange(300) % 3
    wrong = (gold + 1) % 3
    rows = np.arange(300)
    first, second = np.where(rows < 40, wrong, gold), np.where(abs(rows - 39) < 14, wrong, gold)
    found = compare(gold, {"a": first, "b": second})[0]
    assert (found.figure, found.difference) == ("accuracy", pytest.approx(13 / 300))
    assert found.p_value == pytest.approx(stats.binomtest(13, 26 + 13).pvalue, abs=0.01)
    assert found.interval[0] < found.difference < found.interval[1]


def test_more_pairs_need_more_evidence_and_equal_models_do_not_differ():
    gold = np.arange(100) % 2
    worse = np.where(np.arange(100) < 6, 1 - gold, gold)
    alone = compare(gold, {"a": gold, "b": worse})[0]
    among = [d for d in compare(gold, {"a": gold, "b": worse, "c": gold}) if d.figure == "accuracy"]
    assert among[0].p_value == pytest.approx(3 * alone.p_value, rel=0.2)
    assert (among[1].difference, among[1].interval, among[1].p_value) == (0, (0, 0), 1)


def test_command_compares_models_with_different_labels(run):
    Path("test.csv").write_text(LABELLED, "utf-8")
    other = str(STORED / "student-v1")
    result = json.loads(run("evaluate", "test.csv", "-m", "sv", "-m", other, "--json").out)
    assert [scores["accuracy"] for scores in result["models"].values()] == [0.75, 0]
    assert result["differences"][0]["difference"] == -0.75
    assert f"{other} minus sv" in run("evaluate", "test.csv", "-m", "sv", "-m", other).out


def test_cross_validation_predicts_each_text_unseen(sv):
    texts = [f"Vad kostar {n}?" if n % 3 else f"Köp {n} nu." for n in range(30)] * 2
    examples, taught = Examples(sv.scheme, texts, np.zeros(60, int)), []
    predictions = cross_validate(examples, lambda known: taught.append(known.texts) or sv, 3)
    assert list(predictions) == list(sv.tag(texts))
    assert [sum(text not in known for known in taught) for text in texts] == [1] * 60


@pytest.mark.usefixtures("short_training", "labelled")
def test_cross_validation_command(run, refused):
    result = json.loads(run("evaluate", "labelled.csv", "--folds", 2, "--json").out)
    assert result["count"] == 240 and result["accuracy"] > 0.9
    assert "cannot make 1 folds" in refused("evaluate", "labelled.csv", "--folds", 1)
    assert "needs --folds" in refused("evaluate", "labelled.csv", "-m", "sv", "--kind", "rules")
    assert "-m" in refused("evaluate", "labelled.csv")


def test_two_outputs_cannot_be_one_file(refused):
    Path("test.csv").write_text(LABELLED, "utf-8")
    asked = ("evaluate", "test.csv", "-m", "sv", "--html", "a", "--save-confusions", "./a")
    assert "same file" in refused(*asked)
