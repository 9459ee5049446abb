"""Time the Korean cascade against the multi-modal network, on test texts paired with clips.

It needs espeak-ng. Times are CPU seconds on one core, from the file on.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import torch

import illocute
from illocute.evaluation.report import table
from illocute.formats.examples import read_examples
from illocute.models.base import Model
from illocute.models.cascade import Cascade
from illocute.models.korean_paper.multimodal import MultiModal
from illocute.models.korean_paper.networks import Shape
from recipes.bundled.ko_intonation import PAPER_GATE
from recipes.data import speech

CLIPS, ROUNDS = 120, 6
TARGET = 50


def seconds(model: Model, records: list[dict[str, object]]) -> tuple[float, int]:
    """Also how many recordings were heard."""
    start = time.process_time()
    found = model.tag(records, threads=1)
    return time.process_time() - start, sum(p.stage == "audio" for p in found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that 'illocute data all' fills")
    parser.add_argument("--count", type=int, help="default: all the test texts")
    given, ko, rng = parser.parse_args(), illocute.load("ko"), np.random.default_rng(0)
    torch.set_num_threads(1)
    texts = read_examples([given.data / "korean/fci_test.txt"], ko.scheme).texts
    texts = rng.permutation(texts)[: given.count].tolist()
    alphabet = "".join(set().union(*texts))
    network = MultiModal(ko.scheme, ko.normalisation, Shape(), alphabet)  # as fast untrained
    models = {
        "multi-modal network on every utterance": network,
        "`ko`": ko,
        "`ko`, with the paper's gate on the top label": Cascade(ko.first, ko.second, PAPER_GATE),
    }
    with tempfile.TemporaryDirectory() as folder:
        lengths = []
        for at, text in enumerate(texts[:CLIPS]):
            sound = speech.say(text, f"ko+{rng.choice(speech.VARIANTS)}")
            speech.write(f"{folder}/{at}.wav", sound)
            lengths.append(len(sound) / speech.RATE)
        records = [{"text": t, "audio": f"{folder}/{at % CLIPS}.wav"} for at, t in enumerate(texts)]
        for model in models.values():
            model.tag(records[:CLIPS])
        # In turns, so that a busy moment on the machine does not fall on one model alone.
        totals = sum(
            np.array([seconds(model, records[part::ROUNDS]) for model in models.values()])
            for part in range(ROUNDS)
        )
    rows = [
        (name, f"{heard / len(texts):.1%}", 1000 * time / len(texts), f"{totals[0, 0] / time:.0f}")
        for name, (time, heard) in zip(models, totals.tolist(), strict=True)
    ]
    print(f"{len(texts):,} texts, with synthetic clips of {np.mean(lengths):.1f} s on average\n")
    print(table(["", "recordings heard", "ms an utterance", "times as fast"], rows))
    print(f"\nThe target for `ko` is {TARGET} times.")


if __name__ == "__main__":
    main()
