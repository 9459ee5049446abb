import json

import pytest
from fastapi.testclient import TestClient

from illocute.web.service import application

TURN = "Who? I wasn't there."


@pytest.fixture(scope="module")
def client(en):
    return TestClient(application({"en": en}, 100_000))


def test_each_part_of_a_turn_gets_an_answer(client):
    turns = ["Somebody rang.", {"id": 7, "speaker": "B", "text": TURN}, None]
    found = client.post("/dialogue", json={"turns": turns, "split": True}).json()["results"]
    names = ("text", "label", "id", "speaker", "source_record", "source_start", "source_end")
    assert [tuple(map(answer.get, names)) for answer in found] == [
        ("Somebody rang.", "statement", None, None, 1, 0, 14),
        ("Who?", "question", 7, "B", 2, 0, 4),
        ("I wasn't there.", "statement", 7, "B", 2, 5, 20),
        ("", None, None, None, 3, 0, 0),
    ]


def test_one_text_has_its_parts_in_its_answer(client):
    found = client.post("/tag", json={"text": TURN, "split": True}).json()
    assert [part["label"] for part in found.pop("parts")] == ["question", "statement"]
    assert found == client.post("/tag", json={"text": TURN}).json()


def test_a_transcript_gets_a_turn_for_each_part(client):
    text = f"A: Somebody rang.\nB: {TURN}\nA: [laughs]\n"
    turns = client.post("/transcript", json={"text": text, "split": True}).json()["turns"]
    assert [f"{turn['speaker']} {turn['text']}" for turn in turns] == [
        *("A Somebody rang.", "B Who?", "B I wasn't there.", "A [laughs]")
    ]


def test_a_file_with_no_place_for_parts_comes_back_as_json_lines(client):
    content = f"# text = {TURN}\n1\tWho" + "\t_" * 8 + "\n\n"
    sent = client.post("/file", files={"file": ("a.conllu", content)}, data={"split": "true"})
    assert [json.loads(line)["text"] for line in sent.text.splitlines()] == ["Who?", TURN[5:]]


def test_the_limit_counts_parts(client):
    sent = client.post("/batch", json={"texts": ["Why? " * 201], "split": True, "explain": True})
    assert "up to 200 parts" in sent.json()["error"]
