import json
import shutil
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from illocute import IllocuteError
from illocute.annotation import assignment, views
from illocute.annotation.adjudication import agreement, final_labels, status
from illocute.annotation.assignment import Assigner, Conflict, Submission
from illocute.annotation.project import Project
from illocute.annotation.retraining import Retrainer
from illocute.data.scheme import Label, Scheme
from tests.support.paths import STORED
from tests.support.projects import FRAGMENTS, SCHEME, assigner_of, give, records_in, write_records

TEXTS = [f"sentence {word}" for word in "abcdefghijklmnopqrst"]


def test_every_fifth_item_is_a_random_draw_without_a_suggestion():
    assigner, shown = assigner_of(TEXTS), []
    rest = assigner.project.query("SELECT item FROM pool WHERE place >= 4")
    assigner.propose({item: "ask" for (item,) in rest})
    while found := assigner.next("a", "label"):
        assert assigner.next("a", "label") == found  # a reload shows the same
        shown.append(views.task(assigner, "a", "label", *found))
        give(assigner, "a", {found[0]: "tell"})
    assert sorted(task["item"] for task in shown) == list(range(20))
    assert [(t["random"], t["suggestion"]) for t in shown] == (
        [(False, "ask")] * 4 + [(True, None)]
    ) * 4


def test_people_get_different_items_until_one_walks_away(monkeypatch):
    assigner = assigner_of(TEXTS[:2])
    monkeypatch.setattr(assignment, "HOLD_SECONDS", -1)
    abandoned = assigner.next("a", "label")
    monkeypatch.setattr(assignment, "HOLD_SECONDS", 100)
    assert abandoned == assigner.next("b", "label") != assigner.next("a", "label")
    assert assigner.next("c", "label") is None


def test_of_simultaneous_answers_one_wins_and_the_rest_are_told():
    assigner_of(TEXTS).project.close()

    def attempt(label):
        with Project("corpus.sqlite") as project:
            try:
                Assigner(project).answer("a", "label", Submission(0, label))
            except Conflict:
                return None
        return label

    with ThreadPoolExecutor(4) as pool:
        (winner,) = filter(None, pool.map(attempt, ["tell", "ask", "other", "unsure"]))
    assert attempt(winner) == winner  # sending it again does no harm
    assert final_labels(Project("corpus.sqlite")) == {0: winner}


def test_an_item_stays_with_its_labeller_over_a_restart():
    before = assigner_of(TEXTS)
    shown = before.next("Ann", "label")
    after = Assigner(Project("corpus.sqlite"))
    assert after.next("Bo", "label") != shown == after.next("ann", "label")


def test_checking_oneself_leaves_the_agreement_between_people():
    assigner = assigner_of(TEXTS)
    give(assigner, "a", {at: "tell" if at % 2 else "ask" for at in range(20)})
    give(assigner, "a", {0: "tell", 1: "tell", 2: "ask"}, "check")
    assert (agreement(assigner.project).measure, agreement(assigner.project).count) == ("cohen", 3)
    give(assigner, "b", {at: "tell" if at % 2 or at < 4 else "ask" for at in range(20)}, "check")
    found = agreement(assigner.project)
    assert (found.measure, found.complete, found.kappa) == ("cohen", 20, pytest.approx(0.8))
    assert ("a", "a (again)", 3) in [(p.first, p.second, p.count) for p in found.pairs]


@pytest.mark.parametrize(
    ("votes", "preselected"), [((3, 3), 3), ((3, 2), None), ((19, 19), 19), ((None, None), 1)]
)
def test_settling_starts_from_the_voted_antecedent(votes, preselected):
    assigner = assigner_of(TEXTS, FRAGMENTS)
    for who, back in zip("ab", votes, strict=True):
        give(assigner, who, {19: ("answer", back)})
    give(assigner, "c", {19: "none"})
    task = views.task(assigner, "d", "settle", 19)
    assert task["antecedent"] == preselected
    assert set(votes) - {None} <= {turn["back"] for turn in task["turns"]}
    assert views.task(assigner, "d", "check", 19)["antecedent"] == 1


@pytest.mark.parametrize(
    ("fields", "scheme", "connected"),
    [({}, SCHEME, False), ({"Speaker": "A"}, SCHEME, True), ({}, FRAGMENTS, True)],
)
def test_records_are_context_only_if_something_connects_them(fields, scheme, connected):
    project = assigner_of([{"text": text, **fields} for text in "ab"], scheme).project
    assert views.about(project)["connected"] == connected


def test_all_of_an_audit_sample_is_offered_as_random_with_its_own_context():
    sample = [{"audit_record": at, "text": "Yes.", "previous": f"Q{at}?"} for at in range(12)]
    assigner, shown = assigner_of(sample, FRAGMENTS), {}
    with Retrainer(assigner) as retrainer:
        while found := assigner.next("a", "label"):
            task = views.task(assigner, "a", "label", *found)
            shown[task["previous"]] = task["random"], task["suggestion"], len(task["turns"])
            give(assigner, "a", {found[0]: "answer" if found[0] % 2 else "none"})
        while retrainer.learnt is None and not retrainer.failure:
            time.sleep(0.05)
    assert shown == {f"Q{at}?": (True, None, 1) for at in range(12)}
    assert assigner.project.random_items() == set(range(12)) and not retrainer.failure


def test_checking_is_blind_and_shares_one_sample():
    assigner = assigner_of(TEXTS)
    give(assigner, "a", dict.fromkeys(range(10), "tell"))
    give(assigner, "b", {10: "ask", 11: None})
    assert assigner.next("a", "check") == (10, None)
    item, _ = assigner.next("b", "check")
    assert item < 10 and "tell" not in str(views.task(assigner, "b", "check", item))
    give(assigner, "a", {10: "ask"}, "check")
    assert assigner.next("a", "check") == (item, None)
    assert "tell" not in str(views.task(assigner, "a", "check", item))


def test_majority_then_settlement(run):
    assigner = assigner_of(TEXTS)
    give(assigner, "a", {0: "tell", 1: "tell", 2: "ask"})
    give(assigner, "b", {0: "ask", 1: "ask", 2: "ask"}, "check")
    give(assigner, "a", {0: "ask"}, "check")
    assert final_labels(assigner.project) == {0: "ask", 2: "ask"}
    assert [assigner.next("c", "settle", after)[0] for after in (-1, 0, 1)] == [0, 1, 0]
    give(assigner, "c", {0: "tell", 1: "tell"}, "settle")
    with pytest.raises(Conflict):
        assigner.answer("d", "settle", Submission(0, "ask"))
    assert final_labels(assigner.project) == {0: "tell", 1: "tell", 2: "ask"}
    assert assigner.next("c", "settle") is None
    give(assigner, "e", {1: "other"}, "check")
    assert views.disputes(assigner.project, 0)["open"] == status(assigner.project)["disputed"] == 1
    found = json.loads(run("agree", "corpus.sqlite", "--json").out)
    assert found["labellers"] == ["a", "a (again)", "b", "e"]
    assert found["disagreements"][0]["labels"] == ["tell", "ask", "ask", None]


@pytest.mark.parametrize(
    "answer",
    [
        Submission(9, "none"),
        Submission(1, "what"),
        Submission(1, "answer", 2),
        Submission(2, "answer", 1),
    ],
)
def test_impossible_answers_are_refused(answer):
    assigner = assigner_of(
        [{"text": text, "dialogue": at // 2} for at, text in enumerate("abcd")], FRAGMENTS
    )
    with pytest.raises(IllocuteError):
        assigner.answer("a", "label", answer)
    assert not assigner.project.revision
    assert [turn["text"] for turn in views.task(assigner, "a", "label", 2)["turns"]] == ["c", "d"]


def test_names_and_searches_ignore_case():
    assigner = assigner_of(["ÅKA hem", "100% säkert", "åka bort"])
    give(assigner, "Örn", {0: "tell", 1: "tell", 2: None})
    assert assigner.name(" o\u0308rn ") == "Örn"

    def found(search, label=""):
        return [
            row["item"]
            for row in views.own_labels(assigner.project, "Örn", search, label, 0)["rows"]
        ]

    assert (found("åka"), found("%"), found("", "-"), found("åka", "tell")) == (
        [2, 0],
        [1],
        [2],
        [0],
    )


def test_a_revised_scheme_keeps_the_labels():
    assigner = assigner_of(TEXTS)
    give(assigner, "a", {0: "tell", 1: "ask", 2: "unsure"})
    with pytest.raises(IllocuteError, match="the label 'ask' is in use"):
        assigner.project.change(
            scheme=Scheme("new", (Label("say", aliases=("tell",)), Label("beg")))
        )
    assert final_labels(assigner.project)[0] == "tell"
    assigner.project.change(scheme=Scheme("new", (Label("say", aliases=("tell",)), Label("ask"))))
    assert final_labels(Project("corpus.sqlite")) == {0: "say", 1: "ask", 2: "unsure"}


def test_a_corpus_can_bring_its_labels():
    labels = ["Fråga", "", "unknown", "Other"]
    records = [{"text": text, "label": x} for text, x in zip(TEXTS, labels, strict=False)]
    assigner = assigner_of(records, Scheme.load("sv"), labeller="a")
    assert final_labels(assigner.project) == {0: "question", 2: "unsure", 3: "other"}
    assert assigner.next("b", "label") == (1, None)


def test_of_a_tagged_corpus_only_the_true_labels_are_imported():
    guess = {"speech_act": "ask", "speech_act_score": 0.9}
    records = [{"text": "a", **guess}, {"text": "b", **guess, "speech_act_gold": "tell"}]
    assert final_labels(assigner_of(records, labeller="a").project) == {1: "tell"}


@pytest.mark.parametrize(
    ("records", "options", "cause"),
    [
        (["", " "], [], "corpus.jsonl: there is no utterance to label"),
        ([{"audio": "a.wav", "start": "soon"}], [], "line 1: a.wav: 'start' must be a number"),
        ([{"text": "a", "label": "x"}], ["--import-as", "a"], "line 1: unknown label 'x'"),
        (["a"], ["--import-as", "a"], "there are no labels to import"),
        (
            [{"text": "a", "speech_act": "question", "speech_act_score": 0.5}],
            ["--import-as", "a"],
            "only a model's",
        ),
        (
            [{"text": "a", "speech_act": "question", "antecedent": 1}],
            ["--import-as", "a"],
            "line 1: the antecedent '1' is no earlier record",
        ),
        (["a"], ["-m", "missing"], "unknown model"),
    ],
)
def test_a_refused_corpus_leaves_no_project(refused, records, options, cause):
    assert cause in refused("annotate", write_records(records), "--scheme=sv", "--port=0", *options)
    assert [path.name for path in Path().iterdir()] == ["corpus.jsonl"]


def test_a_project_is_never_replaced(refused):
    give(assigner_of(TEXTS), "a", {0: "tell"})
    before = Path("corpus.sqlite").read_bytes()
    assert "lacks it" in refused("annotate", "corpus.jsonl", "--scheme=sv", "--port=0")
    assert "not made with --text-column b" in refused(
        "annotate", "corpus.jsonl", "--text-column=b", "--port=0"
    )
    assert "another corpus" in refused("annotate", write_records(["new"]), "--port=0")
    assert "overwrite" in refused("project", "export", "corpus.sqlite", "-o", "corpus.sqlite")
    assert Path("corpus.sqlite").read_bytes() == before


def test_other_files_and_newer_versions_are_refused(refused):
    assigner_of(TEXTS, SCHEME).project.query("PRAGMA user_version = 2")
    with closing(sqlite3.connect("other.sqlite")) as other:
        other.execute("CREATE TABLE t (x)")
    Path("cut.sqlite").write_bytes(Path("corpus.sqlite").read_bytes()[:300])
    assert "format version 2" in refused("project", "status", "corpus.sqlite")
    assert "cut.sqlite: " in refused("project", "status", "cut.sqlite")
    for name in ("other.sqlite", "corpus.jsonl"):
        assert f"{name}: not an annotation project" in refused("project", "status", name)


def test_a_stored_project_still_opens(run):
    shutil.copy(STORED / "project-v1.sqlite", "old.sqlite")
    expected = records_in((STORED / "project-v1.jsonl").read_text("utf-8"))
    assert records_in(run("project", "export", "old.sqlite", "--unsure").out) == expected
    assert (
        "3 of 5 records have a label; 0 are disputed" in run("project", "status", "old.sqlite").out
    )
    assert Assigner(Project("old.sqlite")).next("a", "label") == (4, None)
