"""What files, HTTP and a cluster add to `model.tag`, in CPU time and without start-up."""

import argparse
import json
import shutil
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import illocute
from benchmarks.inputs import SUFFIXES, records_of, write_texts
from benchmarks.interfaces import post
from benchmarks.service import started
from benchmarks.timing import cpu_seconds, distinct_sentences
from illocute.data.scheme import Scheme
from illocute.evaluation.report import table
from illocute.formats.examples import read_texts
from illocute.models.base import Model
from recipes.data.english import dialogues

ROUNDS = 4
FILES = 8
Row = tuple[object, ...]


def share(name: str, model: Model, items: list, seconds: Callable[[], float]) -> Row:
    bare = partial(model.tag, items, threads=1)
    rounds = [(cpu_seconds(bare), seconds()) for _ in range(ROUNDS)]
    alone, whole = map(min, zip(*rounds, strict=True))
    return name, round(len(items) / alone), round(len(items) / whole), f"{alone / whole:.2f}"


def of_file(name: str, model: Model, items: list, source: Path) -> Row:
    target = source.with_name("out" + source.suffix.replace("txt", "jsonl"))
    job = partial(illocute.tag_files, model, source, target, threads=1)
    return share(name, model, items, partial(cpu_seconds, job))


def files(data: Path, texts: list[str], folder: Path) -> Iterator[Row]:
    model = illocute.load("sv")
    for suffix in SUFFIXES:
        write_texts(source := folder / f"in.{suffix}", texts)
        yield of_file(f".{suffix}, sv", model, texts, source)
    turns = records_of(dialogues(data, "mrda", ["test"], Scheme.load("en")).utterances)
    turns *= -(-len(texts) // len(turns))
    (source := folder / "turns.jsonl").write_text("".join(json.dumps(x) + "\n" for x in turns))
    yield of_file(".jsonl with speakers, en", illocute.load("en"), turns, source)


def http(_: Path, texts: list[str], __: Path) -> Iterator[Row]:
    """The client's time counts too: it encodes the texts and receives the answers."""
    with started("-m", "illocute", "serve", "--port=0", "-m", "sv") as (url, server):

        def seconds() -> float:
            before, connection = sum(server.cpu_times()[:2]), HTTPConnection(urlsplit(url).netloc)
            client = cpu_seconds(partial(post, connection, texts))
            return client + sum(server.cpu_times()[:2]) - before

        yield share("/batch, sv", illocute.load("sv"), texts, seconds)


def cluster(_: Path, texts: list[str], folder: Path) -> Iterator[Row]:
    """The command's own CPU time. The scheduler and the two workers are other processes."""
    with started("-m", "benchmarks.local_cluster") as (url, _):
        tag = partial(illocute.tag_files, "sv", scheduler=url.removesuffix("tag"))
        (corpus := folder / "corpus").mkdir()
        for count in (len(texts) // 100, len(texts) // 10, len(texts)):
            for number in range(FILES):
                write_texts(corpus / f"{number}.jsonl", texts[:count])
            whole = min(cpu_seconds(partial(tag, corpus, folder / "out")) for _ in range(2))
            blocks = cpu_seconds(partial(tag, corpus, folder / "out.jsonl"))
            shutil.rmtree(folder / "out")
            yield FILES * count, f"{whole:.2f}", f"{blocks:.2f}"


def main() -> None:
    rates = ["texts a CPU second", "model.tag", "this way", "share"]
    costs = ["texts", "the command's CPU seconds: into a folder", "into one file"]
    parts = {"files": (files, rates), "http": (http, rates), "cluster": (cluster, costs)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that 'illocute data all' fills")
    parser.add_argument("--sentences", type=int, default=100_000)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    real = read_texts([options.data / "swedish/pool.txt.bz2"])
    texts = distinct_sentences(real, options.sentences)
    for measure, header in map(parts.get, options.only):
        with tempfile.TemporaryDirectory() as folder:
            print(table(header, list(measure(options.data, texts, Path(folder)))), flush=True)


if __name__ == "__main__":
    main()
