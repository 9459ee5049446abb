"""Measure the time and memory of bootstrapping and de-duplicating as a pool grows."""

import argparse
import tempfile
from pathlib import Path

from benchmarks.timing import distinct_sentences, timed
from illocute.evaluation.report import table
from illocute.formats.examples import read_texts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that 'illocute data all' fills")
    parser.add_argument("--sentences", type=int, nargs="+", default=[800_000, 3_200_000])
    options = parser.parse_args()
    real, rows = read_texts([options.data / "swedish/pool.txt.bz2"]), []
    for count in options.sentences:
        with tempfile.TemporaryDirectory() as folder:
            pool = Path(folder, "pool.txt")
            pool.write_text("\n".join(distinct_sentences(real, count)), "utf-8")
            for job in (("bootstrap", "--teacher", "sv"), ("corpus", "dedupe")):
                seconds, megabytes = timed(*job, pool, "-o", Path(folder, job[0]))
                rows.append((" ".join(job), count, round(seconds), round(megabytes)))
    print(table(["illocute", "sentences", "seconds", "peak MB"], rows))


if __name__ == "__main__":
    main()
