"""Stored models of each kind, damaged in ways that no checksum gives away."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import illocute
from tests.support.paths import STORED
from tests.support.talks import unlabelled
from tests.support.voices import RATE, hum

WEIGHTS = "model.safetensors"
FREE_AXES = {("phrases", 0), ("pieces", 0), ("pointer", 1)}
"""No other array has these sizes, so a sound model can have any."""


def unchecked(kind):
    shutil.rmtree("model", ignore_errors=True)
    folder = Path(shutil.copytree(min(STORED.glob(f"{kind}-v[0-9]")), "model"))
    for file in folder.rglob("config.json"):
        edit(file, lambda config: config | {"checksums": {}} if "checksums" in config else config)
    return folder


def edit(file, change):
    file.write_text(json.dumps(change(json.loads(file.read_text("utf-8")))))


def edit_arrays(file, change):
    arrays = change(safetensors.numpy.load(file.read_bytes()))
    safetensors.numpy.save_file({k: np.ascontiguousarray(v) for k, v in arrays.items()}, file)


def use(folder):
    model = illocute.load(folder)
    heard = [{"text": "밥 먹었어", "audio": (np.array(hum("fall"), np.float32), RATE)}]
    return model.tag(heard if model.needs_audio else [*unlabelled(1), "can you swim"])


def misfits(name, array):
    for axis in range(array.ndim):
        if (name, axis) not in FREE_AXES:
            yield np.delete(array, -1, axis)
            yield np.concatenate([array, array], axis)
    yield array[None]
    yield array.astype(np.float64)
    if array.dtype.kind == "f":
        yield array * np.nan
    if name == "keys":
        yield array[::-1]


def test_an_encoder_of_format_1_gives_the_answers_it_gave_when_stored():
    expected = json.loads((STORED / "encoder-v1.json").read_text("utf-8"))
    predictions = illocute.load(STORED / "encoder-v1").tag(expected.keys())
    assert np.allclose(predictions.probabilities, list(expected.values()), atol=1e-3)


@pytest.mark.parametrize(
    ("kind", "part"),
    [
        ("student", ""),
        ("dialogue", ""),
        ("linear", ""),
        ("kernel", ""),
        ("encoder", ""),
        ("intonation", ""),
        ("intonation", "contour"),
    ],
)
def test_every_array_is_checked_before_it_is_used(kind, part):
    folder = unchecked(kind)
    file = folder / part / WEIGHTS
    sound = safetensors.numpy.load(file.read_bytes())
    for name, array in sound.items():
        for misfit in misfits(name, array):
            safetensors.numpy.save_file(sound | {name: np.ascontiguousarray(misfit)}, file)
            with pytest.raises(illocute.IllocuteError, match=f"damaged model folder: {WEIGHTS}"):
                illocute.load(folder)


@pytest.mark.parametrize("kind", ["student", "dialogue", "cascade", "intonation", "encoder"])
def test_every_file_is_missed(kind):
    spare = ("README.md", "confusions.json", "tokenizer_config.json")
    for path in [path for path in unchecked(kind).rglob("*") if path.name not in spare]:
        folder = unchecked(kind)
        shutil.rmtree(path) if path.is_dir() else path.unlink()
        with pytest.raises(illocute.IllocuteError, match=r"^model\b") as caught:
            illocute.load(folder)
        assert "unknown model" not in str(caught.value)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("kind", "name"),
    [("student", "output"), ("dialogue", "scene"), ("intonation", "readings")],
)
def test_weights_that_overflow_give_no_label(kind, name):
    folder = unchecked(kind)
    edit_arrays(folder / WEIGHTS, lambda a: a | {name: np.full_like(a[name], 3e38)})
    with pytest.raises(illocute.IllocuteError, match="damaged: its scores are not numbers"):
        use(folder)


def test_a_type_that_numpy_lacks():
    header = b'{"a":{"dtype":"F8_E4M3","shape":[1],"data_offsets":[0,1]}}'
    (unchecked("student") / WEIGHTS).write_bytes(len(header).to_bytes(8, "little") + header + b"0")
    with pytest.raises(illocute.IllocuteError, match=f"damaged model folder: {WEIGHTS}"):
        illocute.load("model")


NORM = "embeddings.LayerNorm.bias"


@pytest.mark.parametrize(
    ("file", "change", "cause"),
    [
        (WEIGHTS, lambda a: {k: a[k] for k in a.keys() - {NORM}}, f"'{NORM}' are missing"),
        (WEIGHTS, lambda a: a | {NORM: a[NORM] * np.nan}, "not numbers"),
        ("tokenizer_config.json", lambda c: c | {"unk_token": ""}, "cannot load the encoder"),
        ("tokenizer_config.json", lambda c: c | {"cls_token": "[NEW]"}, "its network lacks"),
    ],
)
def test_an_encoder_is_not_patched_up(file, change, cause):
    folder = unchecked("encoder")
    (edit_arrays if file == WEIGHTS else edit)(folder / "encoder" / file, change)
    with pytest.raises(illocute.IllocuteError, match=cause):
        use(folder)


def test_a_bad_gate_is_named_in_one_line(refused):
    edit(unchecked("cascade") / "gate.json", lambda gate: gate | {"labels": ["a\nb"]})
    assert r"gate.json: the gate names 'a\nb'" in refused("tag", "-m", "model")
