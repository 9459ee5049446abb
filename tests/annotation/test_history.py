import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from illocute import IllocuteError
from illocute.annotation.adjudication import final_labels
from illocute.annotation.assignment import Assigner, Conflict
from illocute.annotation.project import Project
from illocute.data.scheme import Label, Scheme
from tests.support.paths import STORED
from tests.support.projects import FRAGMENTS, assigner_of, give

TEXTS = list("abcdef")


def undo(assigner, labeller):
    assigner.undo(labeller, assigner.latest(labeller))


def table(assigner):
    return assigner.project.query("SELECT * FROM labels ORDER BY number")


def test_undo_takes_back_a_correction_and_then_the_label_before_it():
    assigner = assigner_of(TEXTS)
    give(assigner, "a", {3: "tell", 5: "ask"})
    give(assigner, "a", {3: "ask"})
    undo(assigner, "a")
    assert final_labels(assigner.project) == {3: "tell", 5: "ask"}
    undo(assigner, "a")
    assert (final_labels(assigner.project), assigner.next("a", "label")) == ({3: "tell"}, (5, None))
    assert assigner.project.value("SELECT count(*) FROM history") == 5


def test_undo_takes_back_only_what_its_page_saw():
    assigner = assigner_of(TEXTS)
    give(assigner, "a", {3: "tell"})
    stale = assigner.latest("a")
    give(assigner, "a", {5: "other"})
    for who, answer in (("a", stale), ("b", assigner.latest("a"))):
        with pytest.raises(Conflict):
            assigner.undo(who, answer)


def test_undoing_a_settlement_brings_back_a_colleagues():
    assigner = assigner_of(TEXTS)
    give(assigner, "a", {0: "tell"}, "settle")
    before = table(assigner)
    give(assigner, "b", {0: "ask"}, "settle")
    undo(assigner, "b")
    assert table(assigner) == before and assigner.latest("b") is None


def test_any_undo_restores_the_state_before_the_last_action():
    assigner = assigner_of(TEXTS, FRAGMENTS)
    assigner.project.query("PRAGMA synchronous=OFF")
    labels = st.sampled_from(["none", ("answer", 1), ("answer", 2)])
    modes = st.sampled_from(["label", "check", "settle"])
    actions = st.tuples(st.sampled_from("ab"), modes, st.integers(2, 3), labels)
    states = []

    @settings(max_examples=30)
    @given(st.lists(st.none() | actions, max_size=25))
    def play(steps):
        for step in steps:
            if step:
                who, mode, item, label = step
                states.append((who, table(assigner)))
                give(assigner, who, {item: label}, mode)
            elif states:
                who, before = states.pop()
                undo(assigner, who)
                assert table(assigner) == before

    play()


def test_an_imported_label_is_no_action_to_undo():
    assigner = assigner_of([{"text": "a", "label": "tell"}, {"text": "b"}], labeller="a")
    give(assigner, "a", {0: "ask"})
    undo(assigner, "a")
    assert final_labels(assigner.project) == {0: "tell"} and assigner.latest("a") is None


def test_undo_after_a_change_of_scheme():
    assigner = assigner_of(TEXTS)
    for label in ("ask", "tell", "other"):
        give(assigner, "a", {0: label})
    assigner.project.change(scheme=Scheme("new", (Label("say", aliases=("tell",)), Label("beg"))))
    undo(assigner, "a")
    with pytest.raises(IllocuteError, match="'ask', is no longer in the scheme"):
        undo(assigner, "a")
    assert final_labels(assigner.project) == {0: "say"}


def test_a_stored_project_can_be_undone_to_its_start():
    assigner = Assigner(Project(shutil.copy(STORED / "project-v1.sqlite", "old.sqlite")))
    while last := assigner.project.value("SELECT labeller FROM labels ORDER BY revision DESC"):
        undo(assigner, last)
    assert final_labels(assigner.project) == {}
