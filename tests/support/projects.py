"""Small projects, and real servers on loopback."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

from illocute.annotation.assignment import Assigner, Submission
from illocute.annotation.creation import create
from illocute.data.scheme import Label, Scheme

SCHEME = Scheme("test", (Label("tell", "Says how things are."), Label("ask")))
FRAGMENTS = Scheme("fragments", (Label("none"), Label("answer", antecedent=True)))


def write_records(records, name="corpus.jsonl"):
    lines = (json.dumps({"text": r} if isinstance(r, str) else r) + "\n" for r in records)
    Path(name).write_text("".join(lines))
    return name


def assigner_of(records, scheme=SCHEME, **options):
    return Assigner(create(Path("corpus.sqlite"), [write_records(records)], scheme, **options))


def give(assigner, labeller, labels, mode="label"):
    """Label some items, replacing what stands. A label can come with its antecedent."""
    for item, label in labels.items():
        name, back = label if isinstance(label, tuple) else (label, None)
        revision = assigner.standing(labeller, mode, item).revision
        assigner.answer(labeller, mode, Submission(item, name, back, revision))


def records_in(lines):
    return [json.loads(line) for line in lines.splitlines()]


@contextmanager
def server(*arguments, port=0, command="annotate"):
    """Yield the process of a server, with its `url`. It keeps its secret in the current folder."""
    words = [sys.executable, "-m", "illocute", command, *arguments, f"--port={port}"]
    environment = os.environ | {"XDG_STATE_HOME": str(Path("state").resolve())}
    with subprocess.Popen(words, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            process.url = process.stdout.readline().strip()
            assert process.url.startswith("http://127.0.0.1:")
            yield process
        finally:
            process.send_signal(signal.SIGTERM)


def fetch(url, path, body=None, **headers):
    """The response, with its `content`. A token in the `url` is sent along."""
    connection = HTTPConnection(urlsplit(url).netloc, timeout=60)
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    if token := url.partition("?token=")[2]:
        headers.setdefault("authorization", f"Bearer {token}")
    body = json.dumps(body) if isinstance(body, dict) else body
    method = "GET" if body is None else "POST"
    connection.request(method, path, body, {"content-type": "application/json", **headers})
    response = connection.getresponse()
    response.content = response.read()
    connection.close()
    return response
