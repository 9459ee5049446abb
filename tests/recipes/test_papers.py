"""`korean_systems` is run with the kinds that listen, in tests/training."""

import shutil
from pathlib import Path

import pytest

import illocute
from recipes.papers import (
    active_learning,
    fragment_paper,
    korean_paper,
    korean_synthetic,
    swedish_paper,
)


def test_swedish_paper(cook, data, encoder):
    pytest.importorskip("sv_core_news_md")
    out = cook(swedish_paper, data, "--encoder", encoder, SEEDS=2, SIZES=(5,), RESAMPLES=5)
    assert "Table 2" in out and "| both " in out and Path("bootstrapping.png").exists()


def test_korean_paper(cook, data):
    out = cook(korean_paper, data)
    assert "| char-cnn " in out and "Table 5" in out


@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs espeak-ng")
def test_korean_synthetic(cook, data):
    cook(korean_synthetic, data, "-o", "clips", "--count", 4)
    assert len(illocute.read("clips/synthetic.csv", "ko")) == len(list(Path().glob("*/*.wav"))) == 4


def test_fragment_paper(cook, data):
    pytest.importorskip("en_core_web_sm")
    out = cook(fragment_paper, data, FOLDS=2, MORE=4, BATCH=2)
    assert "24 model-labelled fragments" in out and "Table 4" in out


def test_active_learning(cook, data):
    corpora = {
        name: lambda data, read=read: read(data)._replace(budget=30)
        for name, read in active_learning.CORPORA.items()
    }
    out = cook(active_learning, data, CORPORA=corpora, SEEDS=2, ROUND=15)
    assert all(f"| {name}" in out for name in corpora) and "Korean, a student" in out
    assert Path("active-learning.png").exists()
