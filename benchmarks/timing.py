"""What the benchmarks share: sentences, fastText, jobs timed in turns, and timed commands."""

import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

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


def distinct_sentences(texts: list[str], count: int) -> list[str]:
    """Sentences of the corpus's mean length: the first half of one and the second of another."""
    rng, worded = random.Random(0), [text.split() for text in texts]
    found: dict[str, None] = {}
    while len(found) < count:
        first, second = rng.choice(worded), rng.choice(worded)
        found[" ".join(first[: len(first) // 2] + second[len(second) // 2 :])] = None
    return list(found)


def trained_fasttext(labels: Iterable[object], texts: Iterable[str], **options: int) -> Any:
    import fasttext

    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        file.writelines(f"__label__{n} {text}\n" for n, text in zip(labels, texts, strict=True))
        file.flush()
        # With fewer threads, fastText can stop on NaN in training. It predicts on one regardless.
        return fasttext.train_supervised(file.name, thread=12, verbose=0, **options)


def best_rates(jobs: dict[str, Job], rounds: int = ROUNDS) -> dict[str, float]:
    """Take turns, so that a busy moment on the machine does not fall on one job alone."""
    rates = dict.fromkeys(jobs, 0.0)
    for _ in range(rounds):
        for name, (job, count) in jobs.items():
            start = time.perf_counter()
            job()
            rates[name] = max(rates[name], count / (time.perf_counter() - start))
    return rates


def cpu_seconds(job: Callable[[], object]) -> float:
    start = time.process_time()
    job()
    return time.process_time() - start


def timed(*arguments: object) -> tuple[float, float]:
    """The seconds and the peak megabytes that an illocute command takes."""
    launch = [
        sys.executable,
        "-c",
        LAUNCHER,
        sys.executable,
        "-m",
        "illocute",
        *map(str, arguments),
    ]
    seconds, megabytes = subprocess.run(launch, check=True, stdout=subprocess.PIPE).stdout.split()
    return float(seconds), float(megabytes)


def command(model: str, source: Path) -> tuple[float, float]:
    """The same for tagging a file."""
    target = source.with_name("out" + source.suffix.replace("txt", "jsonl"))
    measured = timed("tag", source, "-m", model, "-o", target)
    target.unlink()
    return measured
