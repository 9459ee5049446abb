import json
import subprocess
import sys
from pathlib import Path

import pytest

import illocute
from illocute.cli.options import as_json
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


def test_models_and_folds_are_compared_as_by_the_command(run, labelled):
    illocute.train("labelled.csv", kind="linear").save("mine")
    found = illocute.compare(Path("mine"), "labelled.csv", folds=2, kind="linear", seed=3)
    asked = ("labelled.csv", "-m", "mine", "--folds", 2, "--kind", "linear", "--seed", 3, "--json")
    printed = json.loads(run("evaluate", *asked).out)
    assert list(found.models) == ["mine", "linear, 2 folds"]
    assert printed == json.loads(
        as_json({"models": found.models, "differences": found.differences})
    )
    alone = illocute.evaluate(None, "labelled.csv", folds=2, kind="linear", seed=3)
    assert alone == found.models["linear, 2 folds"]


def test_tag_files_takes_one_sheet_and_the_default_model(files):
    illocute.convert("a.csv", "a.xlsx")
    assert illocute.tag_files(None, "a.xlsx", "out.csv", sheets="Sheet1").texts == 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: illocute.tag_files("sv", "a.csv", "out", output_format="doc"), "unknown format"),
        (lambda: illocute.tag_files("sv", [], "out.csv"), "no input"),
        (lambda: illocute.convert([], "out.csv"), "no input"),
        (lambda: illocute.convert("a.csv", "out.csv", split=True), "unknown keyword 'split'"),
        (lambda: illocute.read("a.csv", column="text"), "text_column"),
        (lambda: illocute.evaluate("sv", "a.csv", folds=2), "use compare"),
        (lambda: illocute.evaluate(None, "a.csv", folds=2, kind="svm"), "choose from linear"),
    ],
)
def test_slips_in_a_call_are_named(files, call, message):
    with pytest.raises(illocute.IllocuteError, match=message):
        call()


def test_records_are_not_taken_for_paths():
    with pytest.raises(illocute.IllocuteError, match="save records or a table as a file"):
        illocute.train([{"text": "Sit.", "label": "order"}])
