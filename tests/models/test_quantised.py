import pickle
import sys

import numpy as np
import pytest

import illocute
from illocute.models.encoders import encoder as encoders
from illocute.models.encoders import quantised
from illocute.models.encoders.encoder_network import EncoderNetwork


@pytest.fixture
def stored(encoder, sv, monkeypatch):
    monkeypatch.setattr("illocute._util.hardware.has_bfloat16", lambda _: False)
    monkeypatch.setattr(encoders, "MANY", 8)
    encoders.Encoder(sv.scheme, EncoderNetwork(encoder, len(sv.labels), True)).save("model")
    return illocute.load("model")


@pytest.fixture
def texts(word_order):
    return [text for text, _ in word_order[:8]]


def one_by_one(model, texts):
    return np.concatenate([model.tag([text]).probabilities for text in texts])


def test_only_many_texts_are_tagged_in_8_bits(stored, texts):
    exact = one_by_one(stored, texts)
    assert "_quickest" not in vars(stored)
    found = stored.tag(texts, explain=True).probabilities
    assert isinstance(stored._quickest, quantised.QuantisedNetwork)
    assert 1e-5 < np.abs(found - exact).max() < 0.02
    assert np.array_equal(one_by_one(stored, texts), exact)
    assert np.array_equal(pickle.loads(pickle.dumps(stored)).tag(texts).probabilities, found)


@pytest.mark.parametrize("hindrance", ["bfloat16", "no extra", "unfaithful"])
def test_otherwise_pytorch_tags(stored, texts, monkeypatch, hindrance):
    if hindrance == "bfloat16":
        monkeypatch.setattr("illocute._util.hardware.has_bfloat16", lambda _: True)
    elif hindrance == "no extra":
        monkeypatch.setitem(sys.modules, "onnxruntime", None)
        monkeypatch.delitem(sys.modules, quantised.__name__)
    else:
        monkeypatch.setattr(quantised, "LEAST_COSINE", 1.1)
    assert None not in stored.tag(texts).labels
    assert stored._quickest is stored.network
