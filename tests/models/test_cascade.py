import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import illocute
from illocute.models import base
from illocute.models.cascade import Cascade, Gate
from tests.support.parses import ASKS, TELLS, record
from tests.support.paths import STORED

TEXTS = [
    f"{start} {end}"
    for start in ("Vad kostar", "Köp", "Vi såg", "Så fin", "kanske", "Du borde se")
    for end in ("bilen?", "bilen.", "huset!", "den där filmen", "en till")
]


@pytest.fixture
def second():
    return illocute.load(STORED / "student-v1")


def test_confidence_gate_passes_on_just_the_doubtful(sv, second, monkeypatch):
    monkeypatch.setattr(base, "SLICE", 7)
    texts = [*TEXTS, ""]
    early, late = sv.tag(texts), second.tag(texts)
    both = Cascade(sv, second, Gate(confidence=0.8)).tag(texts, explain=True)
    doubtful = [p.label is not None and p.score < 0.8 for p in early]
    assert both.passed_on.tolist() == doubtful and 0 < sum(doubtful) < len(TEXTS)
    for got, first, last, passed in zip(both[:-1], early, late, doubtful, strict=False):
        wanted = last if passed else first
        assert (got.label, got.score) == (wanted.label, wanted.score)
        assert got.explanation.startswith("second" if passed else "first")
    assert both[-1].label is both[-1].explanation is None


def test_share_gate_and_its_report(run, sv):
    Path("a.txt").write_text("\n".join(TEXTS), "utf-8")
    run("cascade", "sv", STORED / "student-v1", "--share", 0.3, "--sample", "a.txt", "-o", "m")
    assert run("tag", "a.txt", "-m", "m").err == "Passed on 9 of 30 (30.0%).\n"
    model = illocute.load("m")
    passed = model.tag(TEXTS).passed_on
    assert set(np.flatnonzero(passed)) == set(sv.tag(TEXTS).confidences.argsort()[:9])
    assert [model.tag([text]).passed_on[0] for text in TEXTS] == passed.tolist()
    Path("b.tsv").write_text("text\tlabel\n" + "".join(f"{t}\task\n" for t in TEXTS), "utf-8")
    assert json.loads(run("evaluate", "b.tsv", "-m", "m", "--json").out)["passed_on"] == 0.3


def test_label_gate_hands_whole_records_to_rules_and_the_folder_stands_alone(run):
    rules = [{"speech_act": "directive", "blocks": ["SUBJECT_2ND"]}]
    Path("r.json").write_text(json.dumps({"rules": rules}))
    assert run("cascade", "sv", "r.json", "--label", "Fråga", "-o", "m").status == 0
    Path("r.json").unlink()
    model = illocute.load(shutil.move("m", "moved"), parser="unused")
    predictions = model.tag([record(TELLS), record(ASKS)])
    assert predictions.labels == ["assertion", "directive"]
    assert predictions.passed_on.tolist() == [False, True]


@pytest.mark.parametrize(
    ("gate", "message"),
    [
        ([], "give a gate"),
        (["--label", "x"], "assertion, question"),
        (["--share", 0.5], "--sample"),
    ],
)
def test_bad_gate(refused, gate, message):
    assert message in refused("cascade", "sv", "sv", "-o", "m", *gate)
    assert not Path("m").exists()


def test_stored_cascade_and_rules_give_the_answers_they_gave():
    expected = json.loads((STORED / "cascade-v1.json").read_text("utf-8"))
    predictions = illocute.load(STORED / "cascade-v1").tag(item for item, _ in expected)
    assert np.allclose(predictions.probabilities, [row for _, row in expected], atol=1e-4)
