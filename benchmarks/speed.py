"""Time the bundled models beside fastText and a BERT-base sentence encoder, in one run."""

import argparse
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import torch

import illocute
from benchmarks.inputs import SUFFIXES, write_texts
from benchmarks.timing import ROUNDS, Job, best_rates, command, distinct_sentences, trained_fasttext
from illocute.evaluation.report import table
from illocute.formats.examples import Examples, read_examples, read_texts
from illocute.models.encoders.encoder_network import EncoderNetwork

CORPORA = {
    "sv": ("swedish/dev-set.conllu.bz2", "swedish/pool.txt.bz2"),
    "ko": ("korean/fci_train_val.txt", "korean/fci_train_val.txt"),
}
FASTTEXT = {
    "fastText, subwords and bigrams": {"minn": 2, "maxn": 5, "wordNgrams": 2},
    "fastText, words only": {},
}
ENCODER = "sentence-transformers/paraphrase-multilingual-mpnet-base-v2"


def peers(examples: Examples, texts: list[str]) -> Iterator[tuple[str, Job]]:
    for name, options in FASTTEXT.items():
        model = trained_fasttext(examples.labels, examples.texts, **options)
        yield name, (lambda model=model: model.predict(texts[:100_000]), len(texts[:100_000]))
        if not options:
            few = texts[:20_000]
            yield (
                "fastText, words only, one at a time",
                (lambda m=model, few=few: [m.predict([t]) for t in few], len(few)),
            )
    torch.set_num_threads(1)
    encoder = EncoderNetwork(ENCODER, len(examples.scheme.labels), punctuation=True).cpu()
    yield "BERT-base encoder", (lambda: encoder.logits(texts[:128]), 128)


def command_rows(name: str, texts: list[str], folder: Path) -> Iterator[tuple[object, ...]]:
    model = illocute.load(name)
    for suffix in SUFFIXES:
        source = folder / f"in.{suffix}"
        for copies, rounds in ((1, ROUNDS), (4, 1)):
            write_texts(source, texts * copies)
            runs, rate = [], 0.0
            for _ in range(rounds):  # in turns, as in best_rates
                runs.append(command(name, source))
                rate = max(
                    rate, *best_rates({"": (partial(model.tag, texts), len(texts))}, 1).values()
                )
            seconds, megabytes = min(runs)
            lines = copies * len(texts)
            yield (
                f"{lines:,} lines, .{suffix}",
                f"{seconds:.2f}",
                f"{lines / seconds / rate:.2f}",
                round(megabytes),
            )
    (folder / "one.txt").write_text(texts[0], "utf-8")
    seconds, megabytes = min(command(name, folder / "one.txt") for _ in range(ROUNDS))
    yield "one sentence", f"{seconds:.2f}", "", round(megabytes)


def measure(name: str, data: Path, count: int, folder: Path) -> None:
    model = illocute.load(name)
    labelled, plain = (data / path for path in CORPORA[name])
    examples = read_examples([labelled], model.scheme)
    texts = distinct_sentences(examples.texts if plain == labelled else read_texts([plain]), count)
    few = texts[:20_000]
    rates = best_rates(
        {
            "model.tag, one core": (lambda: model.tag(texts, threads=1).labels, count),
            "model.tag, two cores": (lambda: model.tag(texts, threads=2).labels, count),
            "model.tag, one core, each p.label": (
                lambda: [p.label for p in model.tag(texts, threads=1)],
                count,
            ),
            "model.tag, one at a time": (lambda: [model.tag([t])[0].label for t in few], len(few)),
            **dict(peers(examples, texts)),
        }
    )
    ours = rates["model.tag, one core"]
    rows = [(job, round(rate), f"{ours / rate:,.2f}") for job, rate in rates.items()]
    print(
        table([name, "sentences a second", "model.tag on one core, times faster"], rows), end="\n\n"
    )
    header = [f"illocute tag -m {name}", "seconds", "share of model.tag's rate", "peak MB"]
    print(table(header, list(command_rows(name, texts, folder))), end="\n\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that 'illocute data all' fills")
    parser.add_argument("--sentences", type=int, default=1_000_000)
    options = parser.parse_args()
    for name in CORPORA:
        with tempfile.TemporaryDirectory() as folder:
            measure(name, options.data, options.sentences, Path(folder))


if __name__ == "__main__":
    main()
