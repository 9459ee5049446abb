import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import illocute
from illocute.data.scheme import Scheme
from tests.support.paths import STORED


@pytest.fixture
def folder():
    return Path(shutil.copytree(STORED / "student-v1", "model"))


def edit_config(folder, **changes):
    config = json.loads((folder / "config.json").read_text("utf-8"))
    (folder / "config.json").write_text(json.dumps(config | changes))


@pytest.mark.parametrize("name", ["student-v1", "hierarchical-v2"])
def test_a_model_gives_the_answers_it_gave_when_stored(name):
    expected = json.loads((STORED / f"{name}.json").read_text("utf-8"))
    illocute.load(STORED / name).save("copy")
    predictions = illocute.load("copy").tag(expected.keys())
    assert np.allclose(predictions.probabilities, list(expected.values()), atol=1e-4)


def test_save_and_load(ko):
    ko.save("copy")
    copy = illocute.load("copy")
    assert (copy.scheme, copy.card) == (ko.scheme, ko.card)
    assert copy.tag(["밥 먹었어?"])[0] == ko.tag(["밥 먹었어?"])[0]
    with pytest.raises(illocute.IllocuteError, match="already exists"):
        ko.save("copy")


def test_unknown_model_lists_the_bundled_ones(refused):
    assert "ko, multi, multi-fine, sv" in refused("tag", "-m", "someone/swedish")


def test_a_folder_with_a_bundled_name_is_not_passed_over(folder):
    folder.rename("sv")
    with pytest.raises(illocute.IllocuteError, match=r"\./sv"):
        illocute.load("sv")
    assert illocute.load("./sv").labels == ("ask", "tell")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda f: (f / "config.json").unlink(), "no config.json"),
        (lambda f: (f / "config.json").write_text("{"), "config.json"),
        (lambda f: (f / "config.json").write_bytes(b"\xff\xfe"), "config.json"),
        (lambda f: (f / "model.safetensors").unlink(), "model.safetensors is missing"),
        (lambda f: (f / "model.safetensors").write_bytes(b"12345678"), "checksum"),
        (lambda f: edit_config(f, format_version=99, kind=None), "upgrade illocute"),
        (lambda f: edit_config(f, kind="os:system"), "student, encoder"),
        (lambda f: edit_config(f, scheme={"name": "x", "labels": []}), "two labels"),
        (
            lambda f: edit_config(f, scheme={"name": "x", "labels": [{"name": n} for n in "abc"]}),
            "does not fit",
        ),
    ],
)
def test_damage_is_named(folder, refused, damage, cause):
    damage(folder)
    message = refused("tag", "-m", folder)
    assert "model:" in message and cause in message


@pytest.mark.parametrize("name", ["characters", "keys", "windows", "places", "hidden", "output"])
def test_arrays_that_do_not_fit_never_reach_compiled_code(folder, name):
    arrays = safetensors.numpy.load_file(folder / "model.safetensors")
    arrays[name] = arrays[name][..., :-1].copy()
    safetensors.numpy.save_file(arrays, folder / "model.safetensors")
    edit_config(folder, checksums={})
    with pytest.raises(illocute.IllocuteError, match="damaged model folder"):
        illocute.load(folder)


def test_scheme_finds_labels_as_people_spell_them():
    scheme = Scheme.load("ko")
    assert {
        scheme.find(name) for name in ("4", "rq", " Rhetorical question", "rhetorical-question")
    } == {4}
    assert scheme.find("7") is None


def test_bad_scheme_file():
    labels = [{"name": "ask", "aliases": ["q"]}, {"name": "Q"}]
    Path("s.json").write_text(json.dumps({"name": "s", "labels": labels}))
    with pytest.raises(illocute.IllocuteError, match=r"s\.json.*'q' must name exactly one"):
        Scheme.load("s.json")


def test_models_command(run):
    assert [model["name"] for model in json.loads(run("models", "--json").out)] == [
        "contour",
        "en",
        "en-fine",
        "en-nsu",
        "ko",
        "multi",
        "multi-fine",
        "sv",
        "sv-sentiment",
    ]
    assert "rhetorical_question" in run("models").out
    assert run("models", "sv").out == illocute.load("sv").card
