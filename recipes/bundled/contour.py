"""Rebuild the bundled model of final intonation, from synthesised speech alone."""

import argparse
from contextlib import suppress
from pathlib import Path

import numpy as np

from illocute.audio import pitch
from illocute.audio.recordings import SoundError
from illocute.data.scheme import Scheme
from illocute.models.folder import require_free
from illocute.training.fitting import fit
from illocute.training.learners.contour import ContourLearner
from recipes.data.contour_tunes import Speaker, words

VOICES = [
    *((f"en-us+{name}", "en") for name in ("m1", "f1", "m2", "f2")),
    *((f"ko+{name}", "ko") for name in ("m1", "f2")),
    *[("ljspeech", "en"), ("john", "en")],
]
UTTERANCES = 340_000
SHARES = [0.28, 0.14, 0.17, 0.1, 0.31]
"""Of each contour, in the scheme's order. Most utterances simply fall or rise."""


def examples(speaker: Speaker, scheme: Scheme, count: int) -> tuple[np.ndarray, np.ndarray]:
    endings, labels = [], []
    for label in speaker.rng.choice(5, count, p=SHARES):
        with suppress(SoundError):
            endings.append(pitch.ending(speaker.utter(scheme.names[label])))
            labels.append(label)
    return np.array(endings), np.array(labels)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=Path("contour-rebuilt"))
    require_free(output := parser.parse_args().output)
    scheme = Scheme.load("contour")
    speaker = Speaker([words(*voice) for voice in VOICES], np.random.default_rng(0))
    (endings, labels), learner = examples(speaker, scheme, UTTERANCES), ContourLearner()
    known = learner.examples_of(scheme, [""] * len(labels), labels, endings)
    model = fit(learner, known, validation=known.select([])).model
    model.card = Path(__file__).with_name("contour_card.md").read_text("utf-8")
    model.save(output)


if __name__ == "__main__":
    main()
