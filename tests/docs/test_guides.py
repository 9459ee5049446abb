"""The `sh` blocks of each guide, run by one shell as they stand, but for a free port."""

import bz2
import csv
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import httpx2
import pympi

import illocute
from tests.support.paths import ROOT
from tests.support.voices import hummed

GUIDES = ROOT / "docs" / "guides"
PATIENCE = 600


def follow(name, after_start=None, pause=None):
    """What each block prints.

    `after_start(port)` stands in for a person, once a server runs or after the block `pause`.
    """
    blocks = re.findall(r"```sh\n(.*?)```", (GUIDES / name).read_text("utf-8"), re.DOTALL)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    script = ""
    for number, block in enumerate(blocks):
        script += f"{{ {re.sub('87[56]0', str(port), block)} }} > {number}.out\n"
        script += "read -r\n" * block.endswith("&\n")
        script += "touch paused; read -r\n" * (number == pause)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    with (
        Path("errors").open("w") as errors,
        subprocess.Popen(
            ["bash", "-euo", "pipefail", "-c", f"{script}wait"],
            stdin=subprocess.PIPE,
            stderr=errors,
            env=os.environ | {"PATH": path, "no_proxy": "127.0.0.1"},
            start_new_session=True,
        ) as shell,
    ):
        try:
            if after_start:
                after_start(port)
            shell.communicate(b"\n", PATIENCE)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
    assert shell.returncode == 0, Path("errors").read_text()
    return [Path(f"{number}.out").read_text("utf-8") for number in range(len(blocks))]


def rows_of(name):
    return list(csv.DictReader(Path(name).read_text("utf-8-sig").splitlines()))


def test_every_guide_has_a_test():
    tested = re.findall(r'follow\("(.+?)"', Path(__file__).read_text("utf-8"))
    assert {page.name for page in GUIDES.glob("*.md")} <= set(tested)


def test_forums():
    said = {
        "Vad kostar bil": "question",
        "Stäng dörr": "directive",
        "Tåget går klockan": "assertion",
    }
    corpus = "".join(
        f"# text = {text} {n}\n# date = {2009 + n % 3}-04-28 00:01:16\n# url = http://{host}/t/{n}\n"
        f"# speech_act = {act}\n\n"
        for host, count in (("www.a.example", 150), ("b.example", 90))
        for text, act in said.items()
        for n in range(count)
    )
    Path("data/swedish").mkdir(parents=True)
    Path("data/swedish/test-set.conllu.bz2").write_bytes(bz2.compress(corpus.encode()))

    def label(port):
        for _ in range(10 * PATIENCE):
            if Path("paused").exists():
                break
            assert "illocute:" not in Path("errors").read_text()
            time.sleep(0.1)
        rows = rows_of("sample.csv")
        with Path("sample.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(x | {"speech_act": said[x["text"].rsplit(" ", 1)[0]]} for x in rows)

    _, audited, *_ = follow("forums.md", label, pause=0)
    assert "an audit of 400" in audited and "b.example | a.example" in audited
    found = [row for row in rows_of("forums.csv") if row["label"] == "directive"]
    assert [(row["site"], row["year"]) for row in found][2:4] == [
        ("a.example", "2011"),
        ("b.example", "2009"),
    ]
    assert all(float(x["corrected_low"]) < 1 / 3 < float(x["corrected_high"]) for x in found)
    assert "<svg" in Path("forums.html").read_text() and Path("forums.pdf").stat().st_size
    assert "Stäng dörr" in Path("directives.html").read_text("utf-8")


def test_clarifications():
    follow("clarifications.md")
    for name in ("talk.eaf", "tagged.eaf", "requests.eaf"):
        labels = pympi.Eaf(name).get_annotation_data_for_tier("speech_act@B")
        asked = [(text, label) for _, _, label, text in labels if label != "none"]
        assert asked == [("Who?", "Sluice"), ("Kim?", "CE"), ("The fish?", "CE")]
    rows = rows_of("requests.csv")
    assert len(rows) == 6 and rows[3 - int(rows[3]["antecedent"])]["text"] == "Your sister."


def test_assistant():
    hummed("turn.wav", "high_rise")
    _, texts, heard, talk, _ = follow("assistant.md")
    assert re.findall(r'"label":"(\w+)"', texts) == ["command", "intonation_dependent"]
    wanted = {"label": "question", "stage": "audio", "contour": "high_rise"}
    assert wanted.items() <= json.loads(heard).items()
    last = json.loads(talk)["results"][-1]
    assert (last["label"], last["antecedent"]) == ("HelpReject", 1)


def test_new_labels(word_order, encoder):
    truth = {text: "question" if act == "ask" else "remark" for text, act in word_order}
    truth |= {f"{verb} people": "request" for verb in ("read", "leave", "wait", "sing")}
    Path("messages.txt").write_text("\n".join(truth))
    shutil.copytree(encoder, "sentence-transformers/all-MiniLM-L6-v2")  # so nothing is fetched

    def label(port):
        for _ in range(10 * PATIENCE):
            if "http://" in "".join(map(Path.read_text, Path().glob("*.out"))):
                break
            assert "illocute:" not in Path("errors").read_text()
            time.sleep(0.1)
        address, seat = f"http://127.0.0.1:{port}/api/", {"labeller": "test"}
        printed = "".join(map(Path.read_text, Path().glob("*.out")))
        token = {"authorization": f"Bearer {printed.partition('?token=')[2].split()[0]}"}
        options = {"params": seat, "headers": token, "timeout": PATIENCE, "trust_env": False}
        with httpx2.Client(base_url=address, **options) as web:
            task = web.get("next").json()["task"]
            for _ in range(100):
                text = next(turn["text"] for turn in task["turns"] if not turn["back"])
                answer = {"item": task["item"], "label": truth[text]}
                task = web.post("answer", json=answer).json()["task"]

    first, careful, *_, scores, tagged = follow("new-labels.md", label)
    assert [json.loads(line)["speech_act"] for line in (first, careful)] == ["delivery", None]
    test, train = ({row["text"] for row in rows_of(f"{name}.csv")} for name in ("test", "train"))
    assert (len(test), len(train), len(test | train)) == (20, 80, 100)
    assert set(Path("pool.txt").read_text().splitlines()) == truth.keys() - test
    assert all(name in scores for name in ("plain", "teacher", "student"))
    student = illocute.load("student")
    assert json.loads(tagged)["speech_act"] in student.labels
    right = Counter(map(str.__eq__, student.tag(list(train)).labels, map(truth.get, train)))
    assert right[True] > 60
