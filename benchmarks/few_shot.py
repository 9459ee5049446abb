"""Ten examples a label: our models beside fastText and SetFit, on one core and in CPU time."""

import argparse
import json
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import illocute
from benchmarks.timing import trained_fasttext
from illocute.data.scheme import Scheme
from illocute.evaluation.coverage import auroc, scores_of
from illocute.evaluation.report import table
from illocute.formats.examples import Examples
from illocute.training.defaults import ENGLISH_ENCODER

SETS = ("BANKING77", "CLINC150")
Tagger = Callable[[list[str]], list[Any]]


def split(folder: Path) -> Examples:
    texts, names = ((folder / file).read_text("utf-8").splitlines() for file in ("seq.in", "label"))
    scheme = Scheme.infer(folder.parent.name, sorted(set(names)))
    return Examples(scheme, texts, np.array([scheme.find(name) for name in names]))


def fasttext(examples: Examples) -> Tagger:
    names = np.array(examples.scheme.names)[examples.labels]
    model = trained_fasttext(names, examples.texts, epoch=50, lr=1)
    return lambda texts: [name.removeprefix("__label__") for (name,) in model.predict(texts)[0]]


def setfit(examples: Examples, scratch: Path, steps: int) -> Tagger:
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    model = SetFitModel.from_pretrained(ENGLISH_ENCODER, labels=list(examples.scheme.names))
    arguments = TrainingArguments(
        str(scratch), max_steps=steps, num_iterations=20, report_to="none", save_strategy="no"
    )
    data = Dataset.from_dict({"text": examples.texts, "label": examples.labels.tolist()})
    Trainer(model, arguments, train_dataset=data).train()
    return model.predict


def measure(system: str, folder: Path, options: argparse.Namespace, scratch: Path) -> list[object]:
    examples, test = split(folder / "train_10"), split(folder / options.split)
    started, model = time.process_time(), None
    if system == "fasttext":
        tag = fasttext(examples)
    elif system == "setfit":
        tag = setfit(examples, scratch, options.setfit_steps)
    else:
        encoder = None if system == "default" else ENGLISH_ENCODER
        pool = shutil.copyfile(folder / "train" / "seq.in", scratch / "pool.txt")
        model = illocute.train(
            examples, encoder=encoder, pool=pool if system == "student" else None
        )
        tag = lambda texts: model.tag(texts, threads=1).labels  # noqa: E731
    seconds, fastest = time.process_time() - started, np.inf
    for _ in range(1 if system in ("encoder", "setfit") else 7):
        started = time.process_time()
        said = tag(test.texts)
        fastest = min(fastest, time.process_time() - started)
    accuracy, told = float(np.mean(np.array(test.scheme.names)[test.labels] == said)), None
    if model and folder.name == "CLINC150":
        queries = json.loads((options.data / "intents/clinc-oos/data/data_full.json").read_bytes())
        outside = [
            text for text, _ in queries["oos_test" if options.split == "test" else "oos_val"]
        ]
        told = auroc(scores_of(model, test.texts), scores_of(model, outside))
    return [system, accuracy, f"{seconds:.1f}", round(len(test) / fastest), told]


def main() -> None:
    systems = ("default", "fasttext", "encoder", "student", "setfit")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that 'illocute data all' fills")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--systems", nargs="+", choices=systems, default=systems)
    parser.add_argument("--split", choices=("valid", "test"), default="test")
    parser.add_argument("--setfit-steps", type=int, default=-1, help="default: a whole epoch")
    options = parser.parse_args()
    header = ["accuracy", "seconds to train", "texts a second", "out-of-scope AUROC"]
    for name in options.sets:
        folder = options.data / "intents/few-shot/Datasets" / name
        with tempfile.TemporaryDirectory() as scratch:
            rows = [measure(system, folder, options, Path(scratch)) for system in options.systems]
        print(table([name, *header], rows), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
