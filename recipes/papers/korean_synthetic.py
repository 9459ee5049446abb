"""Synthesise Korean sentences, re-pitch them, and write a manifest for korean_systems.py.

A marked row is a reading from intodep.txt, with its contour and intention. The others are clear-cut
texts of the 3i4K test file, each with a contour drawn from those that its intention has there.
"""

import argparse
import csv
from collections import defaultdict
from pathlib import Path

import numpy as np

from illocute._util.progress import progress
from illocute.data.scheme import Scheme
from illocute.features.characters import wording
from illocute.formats.examples import read_examples
from recipes.data import speech
from recipes.papers.korean_systems import DEPENDENT

MARKED_SHARE = 0.3
LONGEST = 30

Reading = tuple[str, str, str, bool]
"""A text, its intention, its contour, and whether the intention depends on that."""


def readings(data: Path, count: int, rng: np.random.Generator) -> list[Reading]:
    """No two have the same wording, so a split by voice is a split by sentence too."""
    scheme, usual = Scheme.load("ko"), defaultdict(list)
    ambiguous: dict[str, list[Reading]] = defaultdict(list)
    for line in (data / "intodep.txt").read_text("utf-8-sig").splitlines():
        tune, label, text = line.split("\t")
        contour, name = speech.CONTOURS[int(tune) - 1], scheme.names[int(label)]
        ambiguous[wording(text)].append((text.strip(), name, contour, True))
        usual[name].append(contour)
    test = read_examples([data / "fci_test.txt"], scheme)
    clear: dict[str, list[Reading]] = {}
    for text, name in zip(test.texts, np.take(scheme.names, test.labels).tolist(), strict=True):
        if name != DEPENDENT and wording(text) not in ambiguous:
            clear[wording(text)] = [
                (text, name, rng.choice(usual[name] or usual["statement"]), False)
            ]
    marked, chosen = round(MARKED_SHARE * count), []
    for source, size in ((ambiguous, marked), (clear, count - marked)):
        texts = rng.permutation([text for text in source if len(text) <= LONGEST])[:size]
        chosen += [source[text][rng.integers(len(source[text]))] for text in texts]
    return chosen


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that 'illocute data all' fills")
    parser.add_argument("-o", "--output", type=Path, default=Path("build/korean-synthetic"))
    parser.add_argument("--count", type=int, default=1200)
    given, rng = parser.parse_args(), np.random.default_rng(0)
    chosen = readings(given.data / "korean", given.count, rng)
    given.output.mkdir(parents=True)
    with (
        (given.output / "synthetic.csv").open("w", encoding="utf-8", newline="") as file,
        progress("synthesising", "clips", len(chosen)) as advance,
    ):
        manifest = csv.writer(file)
        manifest.writerow(["audio", "speaker", "text", "label", "contour", DEPENDENT])
        for at, (text, label, contour, marked) in enumerate(chosen):
            voice = f"ko+{speech.VARIANTS[at % len(speech.VARIANTS)]}"
            recording = speech.Recording.of(speech.say(text, voice, rng.uniform(0.95, 1.3)))
            speech.write(given.output / f"{at}.wav", recording.repitched(contour, rng))
            manifest.writerow([f"{at}.wav", voice, text, label, contour, int(marked)])
            advance(1)


if __name__ == "__main__":
    main()
