"""Rebuild the bundled model of final intonation, from synthesised speech alone."""

import argparse
from pathlib import Path

import numpy as np

from illocute.data.scheme import Scheme
from illocute.models.folder import require_free
from illocute.training.fitting import fit
from illocute.training.learners.contour import ContourLearner
from recipes.data.contour_tunes import Speaker
from recipes.data.contour_voices import analysed

VOICES = [
    *((voice, language) for language in ("en", "ko") for voice in ("ljspeech", "john")),
    *[("en-us+m1", "en"), ("ko+f2", "ko")],
]
UTTERANCES = 150_000
SHARES = [0.3, 0.11, 0.18, 0.08, 0.33]
"""Of each contour, in the scheme's order. Most utterances simply fall or rise."""
SHIFT = [0, 0, -1, 0.5, 0.5]
"""Added to the logits: real speech rises less often than these tunes, above all after a fall."""


def examples(speaker: Speaker, scheme: Scheme, count: int) -> tuple[np.ndarray, np.ndarray]:
    wanted = speaker.rng.choice(5, count, p=SHARES)
    contours, endings = zip(*(speaker.example(scheme.names[at]) for at in wanted), strict=True)
    return np.array(endings), np.array(scheme.columns(contours))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=Path("contour-rebuilt"))
    require_free(output := parser.parse_args().output)
    scheme = Scheme.load("contour")
    speaker = Speaker(*analysed(VOICES), np.random.default_rng(0))
    (endings, labels), learner = examples(speaker, scheme, UTTERANCES), ContourLearner()
    known = learner.examples_of(scheme, [""] * len(labels), labels, endings)
    model = fit(learner, known, validation=known.select([])).model
    model.rescale(1, np.float32(SHIFT))
    model.card = Path(__file__).with_name("contour_card.md").read_text("utf-8")
    model.save(output)


if __name__ == "__main__":
    main()
