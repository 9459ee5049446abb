"""Time rule tagging of a parsed CoNLL-U file beside the conllu library only reading it."""

import argparse
import bz2
import tempfile
from collections import deque
from pathlib import Path

import conllu

import illocute
from benchmarks.timing import best_rates, command
from illocute.evaluation.report import table
from illocute.pipeline.tagging import tag_files


def read_only(path: Path) -> None:
    with path.open(encoding="utf-8") as lines:
        deque(conllu.parse_incr(lines), maxlen=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that 'illocute data all' fills")
    parser.add_argument("--copies", type=int, default=100, help="of dev-set, in the tagged file")
    options = parser.parse_args()
    data = options.data / "swedish"
    content = bz2.decompress((data / "dev-set.conllu.bz2").read_bytes())
    count, rules = content.count(b"# sent_id"), data / "rule-based.json"
    model = illocute.load(rules)
    with tempfile.TemporaryDirectory() as folder:
        small, large, out = (Path(folder, f"{name}.conllu") for name in ("small", "large", "own"))
        small.write_bytes(content * 5)
        large.write_bytes(content * options.copies)
        total = count * options.copies
        rates = best_rates(
            {
                "conllu.parse_incr, reading only": (lambda: read_only(small), 5 * count),
                "tag_files, one core": (lambda: tag_files(model, [large], out, threads=1), total),
                "tag_files, two cores": (lambda: tag_files(model, [large], out, threads=2), total),
                "illocute tag, with start-up": (lambda: command(str(rules), large), total),
            }
        )
    peer = next(iter(rates.values()))
    rows = [(name, round(rate), f"{rate / peer:.1f}") for name, rate in rates.items()]
    print(table([f"{total:,} parsed sentences", "sentences a second", "times conllu"], rows))


if __name__ == "__main__":
    main()
