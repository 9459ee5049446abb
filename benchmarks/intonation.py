"""Score `contour` on real and on re-pitched speech, and `ko` on real Korean speech."""

import argparse
import csv
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np

import illocute
from illocute.audio.recogniser import Recogniser
from illocute.evaluation.report import table
from illocute.formats.examples import read_examples
from illocute.models.cascade import Cascade
from illocute.pipeline.blocks import BlockTagger
from recipes.bundled.ko_intonation import PAPER_GATE
from recipes.data.speech import CONTOURS, RATE, Recording, say

LOOKED_AT = {"15", "618", "1072", "1323", "1600", "1645", "1648", "1656", "1663"}
"""The speakers whose clips were used to find faults in the design."""
UNSEEN = {"ava", "avb", "avc", "avd", "nee", "nen", "neo", "pfo", "pfp", "pmb", "pmi"}
"""Korean speakers who played no part in any choice. They share no text with the others."""
RIGHT = {"Yes/No Rise": ("high_rise", "low_rise"), "Fall": ("fall",), "RFR": ("fall_rise",)}
ENGLISH = """The shop is closed on Monday|Anna lost her wallet|You painted the kitchen|It costs nine
pounds|They live by the river|He missed the last flight|She speaks Italian|We can walk there"""
KOREAN = """문이 열려 있어|동생이 학교에 갔어요|커피 마셔|기차가 벌써 떠났대|숙제 다 했어|여기서
기다려요|주말에 바빠|그 영화 재미있었지"""
VOICES = {
    "en-gb+m4": ENGLISH,
    "en-us+f5": ENGLISH,
    "ko+m6": KOREAN,
    "ko+f3": KOREAN,
    "cori": ENGLISH,
}
"""None of them is among the voices of the recipe."""


def real(folder: Path) -> Iterator[tuple[object, ...]]:
    with (folder / "manifest.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["contour"] in RIGHT]
    found = illocute.load("contour").tag({"audio": folder / row["audio"]} for row in rows)
    right = np.array([p.label in RIGHT[row["contour"]] for p, row in zip(found, rows, strict=True)])
    seen = np.array([row["speaker"] in LOOKED_AT for row in rows])
    kinds = np.array([row["contour"] for row in rows])
    for name, chosen in (("looked at", seen), ("never looked at", ~seen), ("all", seen | ~seen)):
        parts = [right[chosen & (kinds == kind)] for kind in RIGHT]
        counts = [f"{part.sum()} of {len(part)}" for part in parts]
        yield name, *counts, float(parts[0].mean() + parts[1].mean()) / 2, float(parts[2].mean())


def declaratives(folder: Path) -> Iterator[tuple[object, ...]]:
    """All the sentences have the form of a statement. Those acted as incredulous ask."""
    clips, text = read_examples([folder / "manifest.csv"]), illocute.load("en")
    asks = clips.labels == clips.scheme.find("incredulity")
    for name, said in (("en, text alone", clips.texts), ("en, with audio", clips.utterances)):
        asked = np.array([text.tag([one])[0].label == "question" for one in said])
        yield name, float(asked[asks].mean()), float(asked[~asks].mean())


def synthetic() -> Iterator[tuple[object, ...]]:
    rng, model = np.random.default_rng(0), illocute.load("contour")
    said = [
        Recording.of(say(t, voice)) for voice, texts in VOICES.items() for t in texts.split("|")
    ]
    clips = [recording.repitched(contour, rng) for recording, contour in product(said, CONTOURS)]
    for name, noise in (("clean", 0), ("noise 20 dB below", 0.1), ("noise 10 dB below", 0.316)):
        padded = ((np.pad(clip, (0, 2 * RATE)), clip.std()) for clip in clips)
        noisy = (sound + rng.normal(0, noise * level, len(sound)) for sound, level in padded)
        labels = np.array(model.tag({"audio": (sound, RATE)} for sound in noisy).labels)
        yield name, *(labels.reshape(-1, len(CONTOURS)) == CONTOURS).mean(0).tolist()


def korean(folder: Path) -> Iterator[tuple[object, ...]]:
    """A sentence asks if its script ends in a question mark. The texts have no marks."""
    with (folder / "manifest.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    asks = np.array([row["asks"] == "yes" for row in rows])
    unseen, ko = np.array([row["speaker"] in UNSEEN for row in rows]), illocute.load("ko")
    records = [{"text": row["text"], "audio": folder / row["audio"]} for row in rows]
    paper = Cascade(ko.first, ko.second, PAPER_GATE)
    for name, model in (("text alone", ko.first), ("the paper's gate", paper), ("`ko`", ko)):
        found = model.tag(records)
        asked = np.array([label == "question" for label in found.labels])
        either = np.array([label.endswith("question") for label in found.labels])
        heard = np.array([p.stage == "audio" for p in found])
        for speakers, chosen in (("validation", ~unseen), ("unseen", unseen)):
            parts = asked[chosen & asks], either[chosen & asks], ~either[chosen & ~asks]
            cells = [f"{part.mean():.3f} of {len(part)}" for part in parts]
            yield name, speakers, *cells, float(heard[chosen].mean())


def from_speech(folder: Path, recogniser: str) -> tuple[object, ...]:
    """The unseen speakers' questions and a quarter of their other clips, with no text given."""
    with (folder / "manifest.csv").open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["speaker"] in UNSEEN]
    tagger, cells = BlockTagger(illocute.load("ko"), recogniser=Recogniser(recogniser)), []
    for asks, step in (("yes", 1), ("no", 4)):
        files = [folder / row["audio"] for row in rows if row["asks"] == asks][::step]
        last = ((found.labels or [None])[-1] for _, found in tagger.tagged(files))
        right = sum((label == "question") == (asks == "yes") for label in last)
        cells.append(f"{right} of {len(files)}")
    return recogniser, *cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="with korean/speech/ and prosody/, if at hand")
    parser.add_argument("--recogniser", help="a Whisper model, to score speech without its text")
    data = (given := parser.parse_args()).data
    if given.recogniser:
        row = from_speech(data / "korean/speech", given.recogniser)
        print(table(["from speech alone", "questions found", "others left"], [row]), end="\n\n")
    if (data / "prosody").is_dir():
        heads = ["speakers", *RIGHT, "rise and fall, balanced", "RFR, share"]
        print(table(heads, list(real(data / "prosody"))), end="\n\n")
        heads = ["called a question", "of the incredulous", "of the others"]
        print(table(heads, list(declaratives(data / "prosody"))), end="\n\n")
    if (data / "korean/speech").is_dir():
        heads = ["", "speakers", "questions found", "or as rhetorical", "others left", "heard"]
        print(table(heads, list(korean(data / "korean/speech"))), end="\n\n")
    print(table(["re-pitched speech", *CONTOURS], list(synthetic())))


if __name__ == "__main__":
    main()
