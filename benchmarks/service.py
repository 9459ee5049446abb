"""The service's rate on single texts, beside an empty FastAPI route. The load comes from wrk."""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil

from illocute.evaluation.report import table
from illocute.formats.examples import read_texts

CONNECTIONS = 64
EMPTY = """
import socket, fastapi, uvicorn
app = fastapi.FastAPI()

@app.get("/tag")
async def empty():
    return {}

listener = socket.create_server(("127.0.0.1", 0))
listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
print(f"http://127.0.0.1:{listener.getsockname()[1]}/", flush=True)
uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False)).run([listener])
"""
POSTS = """
local requests, at = {}, 0
function init(arguments)
  for body in io.lines(arguments[1]) do
    table.insert(requests, wrk.format("POST", nil, {["Content-Type"] = "application/json"}, body))
  end
end
function request()
  at = at % #requests + 1
  return requests[at]
end
"""


@contextmanager
def started(*arguments: str) -> Iterator[tuple[str, psutil.Process]]:
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE, text=True) as child:
        try:
            yield child.stdout.readline().strip() + "tag", psutil.Process(child.pid)
        finally:
            child.terminate()


def load(url: str, server: psutil.Process, seconds: int, *more: object) -> tuple[float, float, int]:
    """Requests a second, the same for each second of the server's CPU time, and errors."""
    command = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", url, *map(str, more)]
    before = sum(server.cpu_times()[:2])
    said = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    count = int(re.search(r"(\d+) requests in", said)[1])
    faults = " ".join(re.findall(r"(?:Socket errors|3xx responses):(.*)", said))
    return (
        float(re.search(r"Requests/sec:\s*(\S+)", said)[1]),
        count / (sum(server.cpu_times()[:2]) - before),
        sum(map(int, re.findall(r"\d+", faults))),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that 'illocute data all' fills")
    parser.add_argument("-m", "--model", action="append", help="default: sv")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=int, default=3)
    given = parser.parse_args()
    texts = read_texts([given.data / "swedish" / "pool.txt.bz2"])[:5000]
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (script := folder / "posts.lua").write_text(POSTS)
        (bodies := folder / "bodies").write_text("\n".join(json.dumps({"text": t}) for t in texts))
        jobs = {"an empty route": (*stack.enter_context(started("-c", EMPTY)), given.seconds)}
        for model in given.model or ["sv"]:
            server = stack.enter_context(
                started("-m", "illocute", "serve", "--port=0", "-m", model)
            )
            jobs[f"/tag, {model}"] = (*server, given.seconds, "-s", script, "--", bodies)
        rounds = [[load(*job) for job in jobs.values()] for _ in range(given.rounds)]
    best = [
        (max(rates), max(cpu_rates), sum(errors))
        for runs in zip(*rounds, strict=True)
        for rates, cpu_rates, errors in [zip(*runs, strict=True)]
    ]
    rows = [
        (name, round(rate), rate / best[0][0], round(cpu_rate), cpu_rate / best[0][1], errors)
        for name, (rate, cpu_rate, errors) in zip(jobs, best, strict=True)
    ]
    print(table(["", "requests a second", "ratio", "a CPU second", "ratio", "errors"], rows))


if __name__ == "__main__":
    main()
