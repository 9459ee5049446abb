"""Time the step from a label to the next item, on a large pool, while the model retrains."""

import argparse
import http.client
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np

import illocute
from benchmarks.timing import LAUNCHER, distinct_sentences
from illocute.evaluation.report import table
from illocute.formats.examples import read_texts

# The server is stopped through its own process id, so that the launcher can report its peak.
SERVER = "import os, illocute.cli as c; print(os.getpid(), flush=True); c.run()"


def session(arguments: list[str], labels: int, pause: float) -> list[object]:
    """Start a server and label at once, as `sv` would. Each time includes the saving."""
    oracle, started = illocute.load("sv"), time.perf_counter()
    launch = [sys.executable, "-c", LAUNCHER, sys.executable, "-c", SERVER, "annotate"]
    with subprocess.Popen([*launch, *arguments, "--port=0"], stdout=subprocess.PIPE) as server:
        pid = int(server.stdout.readline())
        try:
            address = urlsplit(server.stdout.readline().decode().strip())
            connection = http.client.HTTPConnection(address.netloc)
            token = address.geturl().rpartition("token=")[2]

            def call(method: str, path: str, body: str | None = None) -> dict:
                headers = {"content-type": "application/json", "authorization": f"Bearer {token}"}
                connection.request(method, f"/api/{path}?labeller=benchmark", body, headers)
                return json.load(connection.getresponse())

            state = call("GET", "next")
            ready, times, models = time.perf_counter() - started, [], set()
            for _ in range(labels):
                task = state["task"]
                (label,) = oracle.tag(next(t for t in task["turns"] if not t["back"])).labels
                time.sleep(pause)
                sent = time.perf_counter()
                state = call("POST", "answer", json.dumps({"item": task["item"], "label": label}))
                times.append(1000 * (time.perf_counter() - sent))
                models.add(state["learnt"])
        finally:
            os.kill(pid, signal.SIGINT)
        megabytes = float(server.stdout.read().split()[1])
    spread = (f"{x:.0f}" for x in np.percentile(times, [50, 99, 100]))
    return [round(ready), len(models - {None}), *spread, round(megabytes)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that 'illocute data all' fills")
    parser.add_argument("--sentences", type=int, default=1_000_000)
    parser.add_argument("--labels", type=int, default=1500, help="in each of two sessions")
    parser.add_argument("--pause", type=float, default=0.03, help="seconds between labels")
    options = parser.parse_args()
    real = read_texts([options.data / "swedish/pool.txt.bz2"])
    with tempfile.TemporaryDirectory() as folder:
        pool, project = f"{folder}/pool.txt", f"{folder}/pool.sqlite"
        Path(pool).write_text("\n".join(distinct_sentences(real, options.sentences)), "utf-8")
        sessions = {
            "a new project": [pool, "--scheme=sv", "-p", project],
            "the same again, with `-m sv`": [project, "-m", "sv"],
        }
        rows = [(name, *session(x, options.labels, options.pause)) for name, x in sessions.items()]
    header = ["", "seconds to start", "retrainings", "median ms", "99% ms", "worst ms", "peak MB"]
    print(table(header, rows))


if __name__ == "__main__":
    main()
