"""Timing jobs in turns, and commands with their memory."""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

ROUNDS = 5
# A child starts with its parent's peak memory on record, so a small process must be the parent.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
sys.exit(status != 0)
"""

Job = tuple[Callable[[], object], int]
"""Something to time, and how many sentences it does."""


def best_rates(jobs: dict[str, Job]) -> dict[str, float]:
    """Take turns, so that a busy moment on the machine does not fall on one job alone."""
    rates = dict.fromkeys(jobs, 0.0)
    for _ in range(ROUNDS):
        for name, (job, count) in jobs.items():
            start = time.perf_counter()
            job()
            rates[name] = max(rates[name], count / (time.perf_counter() - start))
    return rates


def command(model: str, source: Path) -> tuple[float, float]:
    """The seconds and the peak megabytes that `illocute tag` takes."""
    tag = [sys.executable, "-m", "illocute", "tag", source, "-m", model]
    target = source.with_name("out" + source.suffix.replace("txt", "jsonl"))
    launch = [sys.executable, "-c", LAUNCHER, *tag, "-o", target]
    seconds, megabytes = subprocess.run(launch, check=True, capture_output=True).stdout.split()
    target.unlink()
    return float(seconds), float(megabytes)
