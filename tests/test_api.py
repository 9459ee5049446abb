import subprocess
import sys
from pathlib import Path

import pytest

import illocute
from illocute.models import loader


@pytest.fixture
def files():
    Path("a.csv").write_text(
        "text,label\nVad kostar bilen?,Question\nBilen är röd.,assertion\n", "utf-8"
    )
    Path("b.csv").write_text("text,label\nVem är du?,question\n", "utf-8")


def test_importing_the_package_loads_no_machinery():
    code = "import sys, illocute; print({'numpy', 'numba', 'torch', 'msgspec'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).stdout == b"set()\n"


@pytest.mark.parametrize(
    ("paths", "count"), [("a.csv", 2), (Path("a.csv"), 2), (["a.csv", Path("b.csv")], 3)]
)
def test_one_path_or_several(files, paths, count):
    assert len(illocute.read(paths)) == illocute.evaluate("sv", paths).count == count
    assert illocute.tag_files("sv", paths, Path("tagged.csv")).texts == count
    illocute.convert(paths, Path("all.jsonl"))
    assert len(illocute.read("all.jsonl")) == count


def test_the_default_model_is_loaded_once(monkeypatch, sv):
    monkeypatch.setattr(loader, "DEFAULT_MODEL", "sv")
    assert illocute.load().scheme == sv.scheme
    assert illocute.tag(["Vad kostar bilen?"]).labels == ["question"]
    monkeypatch.setattr(loader, "load", None)
    assert illocute.tag(["Bilen är röd."], min_score=0.1).labels == ["assertion"]


def test_examples_are_scored_by_the_names_of_their_labels(files, sv):
    assert illocute.evaluate(sv, illocute.read("a.csv")).accuracy == 1
    with pytest.raises(illocute.IllocuteError, match="unknown label 'assertion'"):
        illocute.evaluate("en", illocute.read("a.csv"))


def test_an_encoder_teaches_without_a_pool_and_validation_has_its_own_order(
    labelled, encoder, short_training
):
    Path("held.csv").write_text("text,label\nwe can sing,tell\ncan we sing,ask\nhm,Tell\n")
    held_out = illocute.read("held.csv")
    model = illocute.train(
        "labelled.csv", kind="student", encoder=encoder, epochs=1, validation=held_out
    )
    assert "On 3 held-out" in model.card and f"starting from {encoder}" in model.card


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"data": None}, "give labelled examples"),
        ({"pool": "b.csv"}, "or a teacher"),
        ({"teacher": "sv"}, "needs a pool"),
        ({"teacher": "sv", "pool": "b.csv", "kind": "rules"}, "linear, student, dialogue, frozen"),
        ({"teacher": "sv", "pool": "b.csv", "encoder": "x"}, "takes no --encoder"),
        ({"teacher": "sv", "pool": "b.csv", "scheme": "ko"}, "teacher's scheme"),
        ({"kind": "svm"}, "choose from linear"),
        ({"balance": "even"}, "natural, between, equal"),
        ({"min_score": "high"}, "auto or from 0 to 1"),
        ({"min_score": "auto"}, "no held-out example"),
        ({"epochs": 3}, "takes no --epochs"),
    ],
)
def test_choices_that_cannot_be_followed_are_refused(files, options, message):
    with pytest.raises(illocute.IllocuteError, match=message):
        illocute.train(**{"data": "a.csv"} | options)
