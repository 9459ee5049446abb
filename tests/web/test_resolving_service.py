import pytest
from fastapi.testclient import TestClient

from illocute.web.service import application
from tests.support.fragments import dialogue

pytest.importorskip("en_core_web_sm")
TRANSCRIPT, SENTENCE = "Ann: Are you coming?\nBo: No.\nAnn: Okay.\n", "I am not coming."


def test_each_route_for_talk_resolves(nsu, sv):
    client = TestClient(application({"en-nsu": nsu, "sv": sv}, 100_000))
    assert [about["resolves"] for about in client.get("/models").json()] == [True, False]
    sent = {"turns": dialogue(["Are you coming?", "No."]), "resolve": True}
    found = client.post("/dialogue", json=sent).json()["results"]
    assert [answer.get("resolved") for answer in found] == [None, SENTENCE]
    turns = client.post("/transcript", json={"text": TRANSCRIPT, "resolve": True}).json()["turns"]
    assert turns[1]["answer"]["resolved"] == SENTENCE
    fields = {"resolve": "true", "format": "transcript"}
    file = client.post("/file", files={"file": ("a.txt", TRANSCRIPT)}, data=fields)
    assert SENTENCE in file.text
    refusal = client.post("/tag", json={"text": "Vem?", "model": "sv", "resolve": True})
    assert refusal.status_code == 400 and "en-nsu" in refusal.json()["error"]
