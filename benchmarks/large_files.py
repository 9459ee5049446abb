"""Time the tagging of large files beside conllu and bzip2, and see that memory stays level."""

import argparse
import bz2
import os
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import illocute
from benchmarks.rules_speed import read_only
from benchmarks.timing import Job, best_rates, distinct_sentences, timed
from illocute.evaluation.report import table
from illocute.formats.examples import read_texts
from illocute.pipeline.tagging import tag_files

PAPER, POOL = 3_200_000, "swedish/pool.txt.bz2"


def repeated(path: Path, content: bytes, copies: int) -> Path:
    with path.open("wb") as file:
        file.writelines([content] * copies)
    return path


def parsed(data: Path) -> tuple[bytes, int]:
    """It is several bzip2 blocks long, so that its copies are no easier to compress."""
    content = bz2.decompress((data / "swedish/dev-set.conllu.bz2").read_bytes())
    return content, content.count(b"# sent_id")


def cpu_seconds() -> float:
    """Of this process and its children, which leaves out a busy machine's other work."""
    return sum(os.times()[:4])


def compared(title: str, jobs: dict[str, Job], rounds: int) -> None:
    by_cpu = dict.fromkeys(jobs, 0.0)

    def counted(name: str) -> None:
        (job, count), before = jobs[name], cpu_seconds()
        job()
        by_cpu[name] = max(by_cpu[name], count / (cpu_seconds() - before))

    by_clock = best_rates(
        {n: (partial(counted, n), count) for n, (_, count) in jobs.items()}, rounds
    )
    peer = next(iter(jobs))
    rows = [
        (
            name,
            *(x for r in (by_clock, by_cpu) for x in (round(r[name]), f"{r[name] / r[peer]:.2f}")),
        )
        for name in jobs
    ]
    print(
        table([title, "a second", "ratio", "a CPU second", "ratio"], rows), end="\n\n", flush=True
    )


def lines(data: Path, folder: Path, rounds: int) -> None:
    texts, model = distinct_sentences(read_texts([data / POOL]), 250_000), illocute.load("sv")
    source = repeated(folder / "in.txt", "".join(f"{text}\n" for text in texts).encode(), 4)
    out, total = folder / "out.jsonl", 4 * len(texts)
    jobs = {
        "model.tag": (lambda: model.tag(texts).labels, len(texts)),
        "tag_files": (lambda: tag_files(model, [source], out), total),
        "illocute tag, with start-up": (lambda: timed("tag", source, "-m", "sv", "-o", out), total),
    }
    compared(f"{total:,} lines", jobs, rounds)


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
    compared(f"{total:,} of CoNLL-U", jobs, rounds)


def bzip2(data: Path, folder: Path, rounds: int) -> None:
    (content, count), copies = parsed(data), 40
    subprocess.run(["bzip2", repeated(folder / "in.conllu", content, copies)], check=True)
    source, out, total = folder / "in.conllu.bz2", folder / "out.conllu.bz2", copies * count
    pipe = ["sh", "-c", 'bzcat "$0" | bzip2 > "$1"', source, out]
    jobs = {
        "bzcat into bzip2": (lambda: subprocess.run(pipe, check=True), total),
        "illocute tag, with start-up": (lambda: timed("tag", source, "-m", "sv", "-o", out), total),
    }
    compared(f"{total:,} of CoNLL-U in bzip2", jobs, rounds)


def memory(data: Path, folder: Path, rounds: int) -> None:
    """The model remembers no sentence, so copies cost it as much as new ones."""
    part, rows = PAPER // 16, []
    texts = distinct_sentences(read_texts([data / POOL]), part)
    content = "".join(f"{text}\n" for text in texts).encode()
    for name, unit, target in (
        ("in.txt", content, "out.jsonl"),
        ("in.txt.bz2", bz2.compress(content), "out.jsonl.gz"),
    ):
        for count in (PAPER, 10 * PAPER):
            source = repeated(folder / name, unit, count // part)
            before = cpu_seconds()
            seconds, megabytes = timed("tag", source, "-m", "sv", "-o", folder / target)
            times = f"{seconds:.1f}", f"{cpu_seconds() - before:.1f}"
            rows.append((f"{name} to {target}", count, *times, round(megabytes)))
            source.unlink()
            (folder / target).unlink()
    print(
        table(["illocute tag", "sentences", "seconds", "CPU seconds", "peak MB"], rows), end="\n\n"
    )


def main() -> None:
    parts = {part.__name__: part for part in (lines, conllu, bzip2, memory)}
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
