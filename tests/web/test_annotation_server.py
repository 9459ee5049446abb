import json
import shutil
import time
from contextlib import ExitStack, chdir
from pathlib import Path
from urllib.parse import quote, urlsplit

import pytest

from illocute import IllocuteError
from illocute.annotation import retraining
from illocute.annotation.adjudication import final_labels
from illocute.annotation.assignment import Assigner
from illocute.annotation.project import Project
from illocute.annotation.retraining import Retrainer
from illocute.web import tokens
from illocute.web.guards import Access
from tests.support.paths import STORED
from tests.support.projects import fetch, server, write_records

ANSWER = "/api/answer?labeller=a"


@pytest.fixture(scope="module")
def url(tmp_path_factory, word_order):
    folder = tmp_path_factory.mktemp("served")
    for name in ("clip.wav", "unlisted.wav", "notes.txt"):
        (folder / name).write_text(f"the bytes of {name}")
    (folder / "link.wav").symlink_to("notes.txt")
    sounds = [{"audio": name} for name in ("clip.wav", "notes.txt", "link.wav", "missing.wav")]
    corpus = write_records([*sounds, *dict(word_order)], folder / "corpus.jsonl")
    with ExitStack() as stack:
        with chdir(folder):
            process = stack.enter_context(server(corpus, "--scheme=sv"))
        yield process.url


def test_the_model_retrains_in_the_background(url, word_order):
    gold = {text: {"tell": "assertion", "ask": "question"}[x] for text, x in word_order}
    state, suggested = json.loads(fetch(url, "/api/next?labeller=a").content), set()
    while state["done"] < 200:
        task = state["task"]
        label = gold.get(next(turn["text"] for turn in task["turns"] if not turn["back"]), "other")
        suggested.add(task["suggestion"])
        state = json.loads(fetch(url, ANSWER, {"item": task["item"], "label": label}).content)
        while (state["learnt"] or 0) < state["done"] - 20 and not state["failure"]:
            time.sleep(0.05)
            state = json.loads(fetch(url, "/api/next?labeller=a").content)
    assert suggested - {"directive"} == {None, "assertion", "question"}  # multi's, for a request
    curve, status = (json.loads(fetch(url, f"/api/{x}").content) for x in ("curve", "status"))
    assert curve["points"][-1]["macro_f1"] > 0.8 and curve["left"] == status["candidates"] - 200


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "localhost:9"}, 200),
        ({"host": "other.example"}, 400),
        ({"host": "localhost.other.example"}, 400),
        ({"host": "["}, 400),
        ({"origin": "http://other.example"}, 403),
        ({"origin": "http://127.0.0.1:9"}, 403),
        ({"origin": "null"}, 403),
        ({"sec_fetch_site": "cross-site"}, 403),
    ],
)
def test_host_and_origin(url, headers, status):
    assert fetch(url, "/api/status", **headers).status == status


@pytest.mark.parametrize(
    ("path", "body", "headers", "status"),
    [
        (ANSWER, "", {"content_length": "70000"}, 413),
        (ANSWER, "0\r\n\r\n", {"transfer_encoding": "chunked"}, 411),
        (ANSWER, {"item": 0, "label": "other"}, {"content_type": "text/plain"}, 400),
        (ANSWER, "{", {}, 400),
        (ANSWER, {"item": 10**30, "label": "other"}, {}, 400),
        (ANSWER, {"item": 0, "label": "other", "revision": 10**30}, {}, 400),
        ("/api/undo?labeller=a", {"item": 10**30, "label": None}, {}, 400),
        ("/api/next?labeller=%20", None, {}, 400),
        ("/api/next?labeller=a&mode=x", None, {}, 400),
        (f"/api/audio?item={10**30}", None, {}, 400),
        ("/api/export?to=xls", None, {}, 400),
    ],
)
def test_a_bad_request_gets_a_message(url, path, body, headers, status):
    response = fetch(url, path, body, **headers)
    assert response.status == status and json.loads(response.content)["error"]


def test_only_the_projects_own_audio_is_served(url):
    assert fetch(url, "/api/audio?item=0").content == b"the bytes of clip.wav"
    paths = [
        *(f"/api/audio?item={item}" for item in (1, 2, 3, 4)),
        "/unlisted.wav",
        "/../guards.py",
    ]
    assert {fetch(url, path).status for path in paths} == {404}
    assert "default-src 'self'" in fetch(url, "/").headers["content-security-policy"]


def test_a_port_in_use(url, refused):
    port = urlsplit(url).port
    assert "cannot listen" in refused(
        "annotate", write_records(["a"]), "--scheme=sv", "--port", port
    )


def test_without_its_token_a_project_is_closed(url):
    bare = url.partition("?")[0]
    assert fetch(bare, "/api/export?to=jsonl").status == 401
    page = fetch(bare, "/", accept="text/html")
    assert page.status == 401 and b"Open that whole address" in page.content
    assert fetch(bare, f"/?token={quote(url, '')}").status == 303


def test_a_token_lasts_and_is_for_one_project(monkeypatch):
    monkeypatch.setattr(tokens, "user_state_path", lambda *_, **__: Path("state"))
    first, other, again = (tokens.token_for(Path(name)) for name in ("a", "b", "./a"))
    assert first == again != other
    assert Path("state/secret").stat().st_mode & 0o077 == 0
    Path("state/secret").unlink()
    assert tokens.token_for(Path("a")) != first


def test_a_tab_of_another_project_saves_nothing(url):
    before = fetch(url, "/api/status").content
    stale = fetch(url, f"{ANSWER}&project=0123", {"item": 0, "label": "other"})
    assert stale.status == 410 and fetch(url, "/api/status").content == before
    own = json.loads(fetch(url, "/api/project").content)["identity"]
    assert fetch(url, f"/api/status?project={own}").status == 200


def test_a_server_that_others_can_reach_always_has_a_token():
    assert [Access.of(host).token for host in ("127.0.0.1", "::1", "localhost")] == [None] * 3
    for host in ("0.0.0.0", "::", "", "192.0.2.1", "lab.example"):  # none is listened on here
        access = Access.of(host)
        assert len(access.token) >= 32 and not access.admits("") and not access.admits("å")
        assert access.knows("192.0.2.1:80") and not access.knows("other.example")
    with pytest.raises(IllocuteError, match="at least 16"):
        Access.of("127.0.0.1", "short")


def test_a_token_and_a_kill():
    with server(write_records(["a", "b"]), "--scheme=sv", "--allow-host=lab.example") as process:
        url, token = process.url.split("?token=")
        for path in ("/", "/app.js", "/?token=wrong", "/api/status", f"/api/status?token={token}"):
            assert fetch(url, path).status == 401
        entry = fetch(url, f"/?token={token}", host="lab.example")
        cookie = entry.headers["set-cookie"]
        assert entry.status == 303 and "HttpOnly" in cookie
        assert fetch(url, "/", cookie=cookie.partition(";")[0]).status == 200
        answer = {"item": 1, "label": "question"}
        assert fetch(url, ANSWER, answer).status == 401
        assert fetch(url, ANSWER, answer, authorization=f"Bearer {token}").status == 200
        process.kill()
    assert sorted(path.name for path in Path().glob("*.*")) == ["corpus.jsonl", "corpus.sqlite"]
    assert final_labels(Project(shutil.copy("corpus.sqlite", "copy"))) == {1: "question"}


def test_labelling_goes_on_if_the_model_fails(monkeypatch):
    shutil.copy(STORED / "project-v1.sqlite", "old.sqlite")
    assigner = Assigner(Project("old.sqlite"))
    monkeypatch.setattr(retraining, "learner_for", lambda *_: 1 / 0)
    with Retrainer(assigner) as failing:
        pass
    assert failing.failure == "division by zero" and assigner.next("a", "label")


def test_a_project_with_no_scheme_or_model_starts_from_multi():
    with server(write_records(["Mach die Tür zu!", "Wo ist der Bahnhof?"])):
        pass
    with Project("corpus.sqlite") as project:
        assert (project.settings.scheme.name, project.settings.model) == ("multi", "multi")
