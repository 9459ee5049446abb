"""Time tagging through Python, the command and HTTP, at three sizes and on unfamiliar text."""

import argparse
import json
import random
import tempfile
import time
from collections.abc import Callable, Iterator
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import illocute
from benchmarks.service import started
from benchmarks.timing import command
from illocute.evaluation.report import table

BATCH = 5000
"""Texts in a request."""
KINDS = {
    "very short": ("abcdefghijklmnoprstuvy", 1),
    "very long": ("abcdefghijklmnoprstuvy", 300),
    "emoji": ("".join(map(chr, range(0x1F600, 0x1F640))) + "\ufe0f\u200d", 6),
    "Cyrillic": ("".join(map(chr, range(0x430, 0x450))), 10),
    "Arabic": ("".join(map(chr, range(0x627, 0x63B))), 10),
    "Chinese": ("".join(map(chr, range(0x4E00, 0x5E00))), 4),
}
"""Each one's letters, and the words in a text."""


def made_up(letters: str, words: int, count: int) -> list[str]:
    rng = random.Random(0)
    lexicon = ["".join(rng.choices(letters, k=rng.randint(2, 7))) for _ in range(20_000)]
    return [" ".join(rng.choices(lexicon, k=words)) for _ in range(count)]


def seconds(job: Callable[..., object], *arguments: object, rounds: int) -> float:
    def once() -> float:
        start = time.perf_counter()
        job(*arguments)
        return time.perf_counter() - start

    return min(once() for _ in range(rounds))


def post(connection: HTTPConnection, texts: list[str]) -> None:
    for start in range(0, len(texts), BATCH):
        body = json.dumps({"texts": texts[start : start + BATCH]}, ensure_ascii=False)
        connection.request("POST", "/batch", body.encode())
        response = connection.getresponse()
        if (answer := response.read()) and response.status != 200:
            raise SystemExit(answer.decode())


def by_size(name: str, texts: list[str], folder: Path) -> Iterator[tuple[object, ...]]:
    model = illocute.load(name)
    with started("-m", "illocute", "serve", "--port=0", "-m", name) as (url, _):
        for count, rounds in ((1, 50), (1000, 10), (len(texts), 1)):
            some, connection = texts[:count], HTTPConnection(urlsplit(url).netloc)
            http = seconds(post, connection, some, rounds=rounds)
            python = seconds(lambda x: model.tag(x).labels, some, rounds=rounds)
            (source := folder / "in.txt").write_text("\n".join(some), "utf-8")
            shell = min(command(name, source)[0] for _ in range(2))
            yield name, count, *(f"{1000 * x:,.2f}" for x in (python, shell, http))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-m", "--model", action="append", help="default: sv, ko and en-nsu")
    names = parser.parse_args().model or ["sv", "ko", "en-nsu"]
    models, rows, mixed = list(map(illocute.load, names)), [], []
    for kind, (letters, words) in KINDS.items():
        texts = made_up(letters, words, 200_000 // max(words // 10, 1))
        times = (seconds(lambda x, m=m: m.tag(x, threads=1), texts, rounds=3) for m in models)
        rows.append((kind, *(round(len(texts) / taken) for taken in times)))
        mixed += texts if words < 100 else []
    print(table(["texts a second, one core", *names], rows), end="\n\n")
    random.Random(0).shuffle(mixed)
    with tempfile.TemporaryDirectory() as folder:
        rows = [row for name in names for row in by_size(name, mixed, Path(folder))]
    print(table(["milliseconds", "texts", "Python", "command", "HTTP"], rows))


if __name__ == "__main__":
    main()
