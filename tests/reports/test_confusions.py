import json
import shutil
from pathlib import Path

import pytest

import illocute
from illocute.models import confusions, loader
from illocute.models.confusions import Confusions
from tests.support.paths import STORED

KEPT = Path("model", confusions.FILE)


@pytest.fixture
def note(run):
    Path("lines.txt").write_text("you can sing\ncan you sing\n")
    return lambda *more: run("stats", "lines.txt", *more).out.partition("\n")[0]


@pytest.fixture
def old_model(labelled):
    shutil.copytree(STORED / "student-v1", "model")


def test_training_keeps_its_held_out_confusions(run, labelled, short_training, note):
    run("train", "labelled.csv", "-o", "model")
    kept = Confusions.read(KEPT)
    assert f"On {kept.total} held-out" in Path("model/README.md").read_text()
    illocute.load("model").save("copy")
    assert f"confusions of copy on {kept.total} held-out" in note(
        "-m", "copy", "--confusions", "copy"
    )


def test_a_teachers_labels_are_not_taken_for_the_truth(run, word_order, old_model, short_training):
    Path("pool.txt").write_text("\n".join(text for text, _ in word_order))
    assert run("bootstrap", "pool.txt", "-m", "model", "-o", "student").status == 0
    assert illocute.load("student").confusions is None


def test_an_old_folder_is_uncorrected_until_it_is_measured(run, old_model, note, refused):
    assert "Corrected" not in note("-m", "model")
    assert "no known confusions" in refused("stats", "labelled.csv", "--confusions", "model")
    before = loader.fingerprint("model")
    run("evaluate", "labelled.csv", "-m", "model", "--save-confusions", KEPT)
    assert "of model on 240 texts of labelled.csv" in note("-m", "model", "--confusions", "model")
    assert loader.fingerprint("model") == before
    assert "another model" in refused("stats", "lines.txt", "-m", "sv", "--confusions", KEPT)


def test_an_edited_model_loses_its_confusions(run, old_model, note, refused):
    run("cascade", "model", "model", "--confidence", "0.7", "-o", "both")
    run("evaluate", "labelled.csv", "-m", "both", "--save-confusions", "both/confusions.json")
    gate = Path("both/gate.json")
    gate.write_text(gate.read_text(), newline="\r\n")
    assert "Corrected" in note("-m", "both", "--confusions", "both")
    gate.write_text(gate.read_text().replace("0.7", "0.8"))
    assert "both has changed" in refused("stats", "lines.txt", "-m", "both", "--confusions", "both")
    assert illocute.load("both").confusions is None


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 2}, "upgrade illocute"),
        ({"counts": [[1, 2]]}, "one row and one column for each label"),
        ({"counts": [[0, 0], [0, 0]]}, "nothing but zeros"),
        ({"counts": [[1, -1], [0, 1]]}, ">= 0"),
        ({"labels": ["ask", "Ask"]}, "one row and one column for each label"),
    ],
)
def test_a_bad_file_stops_stats_but_not_tagging(old_model, refused, change, cause):
    KEPT.write_text(json.dumps(json.loads((STORED / "confusions-v1.json").read_text()) | change))
    assert illocute.load("model").tag(["can you sing"]).labels == ["ask"]
    assert cause in refused("stats", "labelled.csv", "--confusions", "model")


def test_the_stored_file_still_fits_its_model(note):
    said = note("-m", STORED / "student-v1", "--confusions", STORED / "confusions-v1.json")
    assert "Corrected for the confusions in confusions-v1.json on 8 texts" in said


@pytest.mark.parametrize("name", ["sv", "ko", "en", "en-fine"])
def test_bundled_confusions_are_current(name):
    model = illocute.load(name)
    assert model.confusions and tuple(model.confusions.labels) == model.labels
