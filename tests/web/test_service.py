import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from fastapi.testclient import TestClient

import illocute
from illocute.audio.recogniser import Recogniser
from illocute.web.service import application
from tests.support.paths import STORED
from tests.support.projects import fetch, server
from tests.support.voices import RATE, hum, hummed, write

STUDENT = STORED / "student-v1"
TEXTS = ["Vad kostar bilen?", "Stäng dörren.", "Bilen är röd."]
SLOWLY = "천천히 가고 있어"
TURNS = [
    {"speaker": "A", "text": "Where did you put it?"},
    {"speaker": "B", "text": "In the kitchen."},
    {"speaker": "A", "text": "Okay."},
]


@pytest.fixture(scope="module")
def models():
    return {name: illocute.load(name) for name in ("sv", "ko", "contour", "en", "en-nsu")}


@pytest.fixture(scope="module")
def client(models):
    return TestClient(application(models, 100_000))


def upload(client, path, name="a.wav", **fields):
    return client.post("/audio", files={"audio": (name, Path(path).read_bytes())}, data=fields)


@pytest.mark.parametrize("text", [TEXTS[0], "Ja. " * 999, "", "\0"], ids=len)
def test_one_text_gets_the_librarys_answer(client, sv, text):
    (own,) = sv.tag([text])
    found = client.post("/tag", json={"text": text}).json()
    assert found == {"label": own.label, "score": own.score, "scores": own.scores}


def test_a_batch_keeps_its_order_and_its_ids(client):
    texts = [TEXTS[0], None, {"id": 0, "text": TEXTS[1], "genre": "forum"}]
    found = client.post("/batch", json={"texts": texts, "explain": True}).json()["results"]
    assert [(x["label"], x.get("id")) for x in found] == [
        ("question", None),
        (None, None),
        ("directive", 0),
    ]
    assert "?" in found[0]["explanation"]
    assert client.post("/batch", json={"texts": []}).json() == {"results": []}


@pytest.mark.parametrize(("name", "live"), [("en", True), ("en", False), ("en-nsu", False)])
def test_turns_are_context_in_a_dialogue_but_not_in_a_batch(client, models, name, live):
    def answers(path, **sent):
        results = client.post(path, json={"model": name, **sent}).json()["results"]
        return [(x["scores"], x.get("antecedent")) for x in results]

    def own(turns, **options):
        return [(x.scores, x.antecedent) for x in models[name].tag(turns, **options)]

    assert answers("/dialogue", turns=TURNS, live=live) == own(TURNS, live=live)
    assert answers("/batch", texts=TURNS) == [own([x])[0] for x in TURNS] != own(TURNS)
    assert answers("/batch", texts=[x | {"dialogue": 1} for x in TURNS]) == own(TURNS)


def test_a_transcript_is_read_as_a_file_would_be(client, models):
    typed = "".join(f"Speaker {ord(x['speaker']) - 64}: {x['text']}\n" for x in TURNS)
    found = client.post("/transcript", json={"model": "en-nsu", "text": typed}).json()["turns"]
    assert [x["text"] for x in found] == [x["text"] for x in TURNS]
    assert [x["answer"]["scores"] for x in found] == [x.scores for x in models["en-nsu"].tag(TURNS)]
    plain = client.post("/transcript", json={"text": "\n".join(TEXTS)}).json()["turns"]
    assert [(x["speaker"], x["text"]) for x in plain] == [("", text) for text in TEXTS]


def test_a_text_under_the_minimum_score_has_no_label(client):
    one = client.post("/tag", json={"text": "Nja", "min_score": 1}).json()
    (other,) = client.post("/batch", json={"texts": ["Nja"], "min_score": 1}).json()["results"]
    spoken = upload(client, hummed("a.wav", "level"), model="contour", min_score=1).json()
    assert one["label"] is other["label"] is spoken["label"] is None
    assert client.post("/tag", json={"text": "Nja", "min_score": 2}).status_code == 400


def test_the_pitch_of_a_recording(client):
    def pitch(name):
        return client.post("/pitch", files={"audio": Path(name).read_bytes()})

    rise, fall = (pitch(hummed("a.wav", x)).json()["semitones"] for x in ("high_rise", "fall"))
    assert rise[-1] > 2 and fall[-1] < -2
    write("silent.wav", np.zeros(RATE, np.float32))
    assert pitch("silent.wav").json() == {"error": "audio: the recording is silent"}


def test_an_upload_is_heard(client):
    rising, falling = hummed("a.wav", "high_rise"), hummed("b.wav", "fall")
    assert upload(client, rising, "../b.wav", model="contour").json()["label"] == "high_rise"
    asked, told = (upload(client, x, model="ko", text=SLOWLY).json() for x in (rising, falling))
    assert asked["label"] == "question" != told["label"] and asked["stage"] == "audio"


def test_a_recogniser_gives_the_words_without_its_guessed_marks(models, monkeypatch):
    monkeypatch.setattr(Recogniser, "_text", lambda *_: SLOWLY + "?")
    client = TestClient(application({"ko": models["ko"]}, 1000, Recogniser()))
    found = upload(client, hummed("a.wav", "fall")).json()
    assert found["transcript"] == SLOWLY + "?" and found["label"] not in ("question", None)


def test_bad_uploads_are_refused_without_a_path(client):
    write("long.wav", np.tile(hum("level"), 62))
    write("silent.wav", np.zeros(RATE, np.float32))
    Path("empty").touch()
    Path("list").write_text(f"ffconcat version 1.0\nfile {Path(hummed('a.wav', 'fall')).resolve()}")
    for path, model, cause in [
        ("long.wav", "contour", "audio: a recording can last up to 60 seconds"),
        ("silent.wav", "contour", "audio: the recording is silent"),
        ("empty", "contour", "audio: the recording is empty"),
        ("list", "contour", "audio: the recording is damaged or in an unknown format"),
        ("a.wav", "ko", "ko needs the words too"),
        ("a.wav", "sv", "sv takes no recordings"),
    ]:
        response = upload(client, path, model=model)
        assert response.status_code == 400 and response.json()["error"].startswith(cause)


def test_no_path_in_a_request_is_opened(client):
    path = str(Path(hummed("a.wav", "high_rise")).resolve())
    record = {"text": SLOWLY, "audio": path}
    for route, sent in (
        ("tag", record),
        ("batch", {"texts": [record]}),
        ("dialogue", {"turns": [record]}),
    ):
        response = client.post(route, json={"model": "ko", **sent})
        assert response.status_code == 400 and "upload recordings" in response.json()["error"]
    other = {"text": SLOWLY, "Audio": path, "audio_folder": "."}
    (found,) = client.post("/batch", json={"model": "ko", "texts": [other]}).json()["results"]
    assert "stage" not in found
    assert client.post("/audio", data={"audio": path, "model": "contour"}).status_code == 400
    assert client.post("/tag", json={"text": "a", "model": str(STUDENT)}).status_code == 404


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/tag", b"", 400, "truncated"),
        ("/tag", b'{"text": "\xff"}', 400, "not a valid request"),
        ("/tag", b'{"text": "\\ud800"}', 400, "not a valid request"),
        ("/tag", {"text": 1}, 400, "Expected `str`"),
        ("/tag", {"text": "a", "modle": "ko"}, 400, "unknown field `modle`"),
        ("/tag", {"text": "a", "model": "fi"}, 404, "this server has sv, ko"),
        ("/tag", {"text": "a", "model": "contour"}, 400, "needs a recording"),
        ("/tag", {"text": "a" * 100_000}, 413, "up to 100,000 bytes"),
        ("/batch", {"texts": ["a"] * 10_001}, 400, "length <= 10000"),
        ("/batch", {"texts": ["a"] * 201, "explain": True}, 400, "up to 200"),
        ("/batch", b'{"texts": [{"x": ' + b"[" * 50_000, 400, "not a valid request"),
        ("/audio", b"", 400, "audio: Field required"),
        ("/health", b"", 405, "Not Allowed"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals(client, path, body, status, cause):
    response = client.post(path, content=json.dumps(body) if isinstance(body, dict) else body)
    assert response.status_code == status and cause in response.json()["error"]


def test_the_openapi_description_is_whole_and_its_examples_work(client):
    described = client.get("/openapi.json")
    paths, schemas = described.json()["paths"], described.json()["components"]["schemas"]
    named = {part.partition('"')[0] for part in described.text.split("#/components/schemas/")[1:]}
    assert named == set(schemas)
    assert list(paths) == [
        *("/tag", "/batch", "/dialogue", "/transcript", "/file", "/audio", "/pitch"),
        *("/limits", "/models", "/health"),
    ]
    for path in list(paths)[:4]:
        example = paths[path]["post"]["requestBody"]["content"]["application/json"]["example"]
        assert client.post(path, json=example).status_code == 200


def test_the_command_serves_many_at_once_behind_the_guards(sv, monkeypatch):
    monkeypatch.setitem(os.environ, "ILLOCUTE_TOKEN", token := "a-token-for-the-test")
    with server("-m", "sv", "-m", STUDENT, "--max-upload=2", command="serve") as process:

        def ask(path, body=None, **headers):
            return fetch(process.url, path, body, authorization=f"Bearer {token}", **headers)

        with ThreadPoolExecutor(64) as pool:
            sent = [{"text": text, "explain": n % 4 == 0} for n, text in enumerate(TEXTS * 64)]
            found = pool.map(lambda body: json.loads(ask("/tag", body).content)["label"], sent)
        assert list(found) == sv.tag(TEXTS * 64).labels
        assert [x["name"] for x in json.loads(ask("/models").content)] == ["sv", "student-v1"]
        assert json.loads(ask("/health").content)["status"] == "ok"
        assert fetch(process.url.partition("?")[0], "/tag", sent[0]).status == 401
        assert ask("/tag", sent[0], origin="http://localhost:1").status == 403
        assert ask("/audio", b"", content_length=str(3 << 20)).status == 413
    assert process.returncode == 0


def test_two_models_cannot_share_a_name(refused):
    shutil.copytree(STUDENT, "old/sv")
    assert "both be called sv" in refused("serve", "-m", "sv", "-m", "old/sv")
