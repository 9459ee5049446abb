import json

import numpy as np
import pytest

import illocute


@pytest.fixture(scope="module")
def multi():
    return illocute.load()


def test_the_command_needs_no_model(run):
    result = run("tag", stdin="Mach die Tür zu\nwhat time is it\n".encode())
    assert [json.loads(x)["speech_act"] for x in result.out.splitlines()] == [
        "directive",
        "question",
    ]
    assert not result.err


@pytest.mark.parametrize(
    ("act", "texts"),
    [
        ("assertion", ["The shop shuts at six.", "Поезд уже ушёл.", "今天天气很冷。", "ฉันอยู่ที่บ้าน"]),
        ("question", ["Can you swim?", "Πού είναι ο σταθμός;", "أين المحطة؟", "駅はどこですか？"]),
        (
            "directive",
            ["Shut the door.", "Could you shut the door?", "Sulje ovi.", "दरवाज़ा बंद करो।"],
        ),
        ("commissive", ["I promise I'll call you."]),
        ("expressive", ["Merci beaucoup !", "Good morning!"]),
        ("response", ["yeah", "Нет."]),
        ("fragment", ["Chapter 3"]),
    ],
)
def test_plain_cases_in_many_scripts(multi, act, texts):
    assert multi.tag(texts).labels == [act] * len(texts)


def test_the_fine_model_agrees_with_the_coarse_one_and_is_saved_whole(multi):
    texts = [
        f"{a} {b}" for a in ("well", "you", "will", "so no") for b in ("go", "it is", "thanks")
    ]
    illocute.load("multi-fine").save("copy")
    fine, coarse = illocute.load("copy").tag(texts), multi.tag(texts)
    groups = multi.scheme.columns(fine.names)
    assert multi.scheme.columns(fine.labels) == coarse.indices.tolist()
    assert np.allclose(fine.probabilities @ np.eye(7)[groups], coarse.probabilities, atol=1e-5)
