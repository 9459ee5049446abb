"""Time the tagging of large files beside conllu and bzip2, and see that memory stays level."""

import argparse
import bz2
import os
import subprocess
import tempfile
from pathlib import Path

from rules_speed import read_only
from timing import best_rates, distinct_sentences, timed

import illocute
from illocute.evaluation.report import table
from illocute.formats.examples import read_texts
from illocute.pipeline.tagging import tag_files

PAPER = 3_200_000


def repeated(path: Path, content: bytes, copies: int) -> Path:
    with path.open("wb") as file:
        file.writelines([content] * copies)
    return path


def parsed(data: Path) -> tuple[bytes, int]:
    """It is several bzip2 blocks long, so that its copies are no easier to compress."""
    content = bz2.decompress((data / "swedish/dev-set.conllu.bz2").read_bytes())
    return content, content.count(b"# sent_id")


def compared(title: str, rates: dict[str, float]) -> None:
    peer = next(iter(rates.values()))
    rows = [(name, round(rate), f"{rate / peer:.2f}") for name, rate in rates.items()]
    print(table([title, "sentences a second", "times the first"], rows), end="\n\n")


def conllu(data: Path, folder: Path, rounds: int) -> None:
    (content, count), model, out = parsed(data), illocute.load("sv"), folder / "out.conllu"
    small, large = (repeated(folder / f"{n}.conllu", content, n) for n in (5, 200))
    total = 200 * count
    jobs = {
        "conllu.parse_incr, reading only": (lambda: read_only(small), 5 * count),
        "tag_files, one core": (lambda: tag_files(model, [large], out, threads=1), total),
        "tag_files, all cores": (lambda: tag_files(model, [large], out), total),
        "illocute tag, with start-up": (lambda: timed("tag", large, "-m", "sv", "-o", out), total),
    }
    compared(f"{total:,} of CoNLL-U", best_rates(jobs, rounds))


def bzip2(data: Path, folder: Path, rounds: int) -> None:
    (content, count), copies = parsed(data), 40
    subprocess.run(["bzip2", repeated(folder / "in.conllu", content, copies)], check=True)
    source, out, total = folder / "in.conllu.bz2", folder / "out.conllu.bz2", copies * count
    pipe = ["sh", "-c", 'bzcat "$0" | bzip2 > "$1"', source, out]
    jobs = {
        "bzcat into bzip2": (lambda: subprocess.run(pipe, check=True), total),
        "illocute tag, with start-up": (lambda: timed("tag", source, "-m", "sv", "-o", out), total),
    }
    compared(f"{total:,} of CoNLL-U in bzip2", best_rates(jobs, rounds))


def memory(data: Path, folder: Path, rounds: int) -> None:
    """The model remembers no sentence, so copies cost it as much as new ones."""
    part, rows = PAPER // 16, []
    texts = distinct_sentences(read_texts([data / "swedish/pool.txt.bz2"]), part)
    content = "".join(f"{text}\n" for text in texts).encode()
    for name, unit, target in (
        ("in.txt", content, "out.jsonl"),
        ("in.txt.bz2", bz2.compress(content), "out.jsonl.gz"),
    ):
        for count in (PAPER, 10 * PAPER):
            source = repeated(folder / name, unit, count // part)
            before = sum(os.times()[2:4])
            seconds, megabytes = timed("tag", source, "-m", "sv", "-o", folder / target)
            times = f"{seconds:.1f}", f"{sum(os.times()[2:4]) - before:.1f}"
            rows.append((f"{name} to {target}", count, *times, round(megabytes)))
            source.unlink()
            (folder / target).unlink()
    print(table(["illocute tag", "sentences", "seconds", "CPU seconds", "peak MB"], rows), end="\n\n")


def main() -> None:
    parts = {part.__name__: part for part in (conllu, bzip2, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that 'illocute data all' fills")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    for name in options.only:
        with tempfile.TemporaryDirectory() as folder:  # memory needs 7 GB there
            parts[name](options.data, Path(folder), options.rounds)


if __name__ == "__main__":
    main()
