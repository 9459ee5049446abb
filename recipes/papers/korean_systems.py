"""Run the six systems of the Korean paper's Table 7 on a manifest of labelled recordings."""

import argparse
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

import illocute
from illocute._util.sampling import partition
from illocute.cli.options import positive
from illocute.data.predictions import Predictions
from illocute.data.scheme import Label, Scheme, spelling
from illocute.errors import IllocuteError, InputError
from illocute.evaluation.metrics import answers, judge
from illocute.evaluation.report import table, with_interval
from illocute.features.characters import wording
from illocute.formats import registry
from illocute.formats.base import ReadOptions
from illocute.formats.examples import Examples, read_examples
from illocute.formats.fields import as_text, find_field
from illocute.models.base import Model
from illocute.models.cascade import Cascade, Gate
from illocute.training.splits import voices

DEPENDENT = "intonation_dependent"
"""The name of the manifest's column, and of the sieve's extra label."""
MARKS = dict.fromkeys(("1", "1.0", "yes", "true", "x"), True)
MARKS |= dict.fromkeys(("", "0", "0.0", "no", "false"), False)
SYSTEMS = {  # with the paper's accuracy, macro-F1 and seconds for 1,000 utterances
    "a": ("speech only", 0.5000, 0.1972, 200),
    "b": ("text only", 0.5720, 0.3474, 8),
    "c": ("multi-modal", 0.5865, 0.3706, 210),
    "d": ("two-stage", 0.5850, 0.3814, 10),
    "b+": ("text only, large", 0.7565, 0.5627, 8),
    "d+": ("two-stage, large", 0.7555, 0.5227, 10),
    "ours": ("prosody",),
}


def marked(manifest: str, examples: Examples) -> np.ndarray:
    """Whether each example is intonation-dependent."""
    marks = {}
    for parse in registry.read(manifest, ReadOptions()):
        for line, record in parse().records():
            mark = spelling(as_text(record.get(find_field(record, [DEPENDENT]) or "")))
            if mark not in MARKS:
                raise InputError(manifest, line, f"'{DEPENDENT}' must be yes or no, not '{mark}'")
            marks[line] = MARKS[mark]
    return np.array([marks[utterance.line] for utterance in examples.utterances])


def systems(
    known: Examples, marks: np.ndarray, large: Examples | None, epochs: int | None, seed: int
) -> Iterator[tuple[str, Model]]:
    """Those that apply. A sieve needs texts of both sorts to learn from."""
    train = partial(illocute.train, seed=seed)
    both = train(known, kind="multimodal", epochs=epochs)
    yield "c", both
    yield "a", train(known, kind="speech", epochs=epochs)
    yield "ours", train(known, kind="prosody")
    dependent = known.scheme.find(DEPENDENT)
    marks = marks & ~marks.all()
    small = replace(known, labels=np.where(marks, dependent, known.labels))
    for size, texts in {"": small, **({"+": small + large} if large else {})}.items():
        clear = texts.labels != dependent
        yield f"b{size}", train(texts.select(clear), kind="char-bilstm")
        if not clear.all():
            sieve = train(texts, kind="char-bilstm")
            yield f"d{size}", Cascade(sieve, both, Gate((DEPENDENT,)))


def compare(given: argparse.Namespace) -> str:
    scheme = Scheme.load(given.scheme) if given.scheme else read_examples([given.manifest]).scheme
    scheme = scheme.joined(Scheme("", (Label(DEPENDENT), scheme.labels[0])))
    examples = read_examples([given.manifest], scheme)
    large = given.large and read_examples(given.large, scheme)
    marks, (groups, what) = marked(given.manifest, examples), voices(examples, fewest=2)
    if not 2 <= given.folds <= groups.max() + 1:
        raise IllocuteError(f"cannot make {given.folds} folds of {groups.max() + 1} {what}")
    fold_of = partition(groups, examples.labels, [1] * given.folds, given.seed)
    said, seconds, tested = defaultdict(list), defaultdict(float), []
    for fold in range(given.folds)[: given.first]:
        known, test = examples.select(fold_of != fold), examples.select(fold_of == fold)
        asked = set(map(wording, test.texts))
        more = large and large.select([wording(text) not in asked for text in large.texts])
        for name, model in systems(known, marks[fold_of != fold], more, given.epochs, given.seed):
            model.tag(test.utterances[:1])
            started = time.process_time()
            said[name].append(answers(model, test))
            seconds[name] += time.process_time() - started
        tested.append(test)
    test = sum(tested[1:], tested[0])
    dependent = np.concatenate([marks[fold_of == fold] for fold in range(len(tested))])
    rows = []
    for name, (title, *paper) in SYSTEMS.items():
        if len(said[name]) == len(tested):
            found = Predictions.joined(said[name])
            result, right = judge(found, test), found.indices == test.labels
            ours = [with_interval(result, "accuracy"), result.macro_f1]
            ours += [float(right[dependent].mean()) if dependent.any() else ""]
            theirs = "{:.3f}; {:.3f}; {} s".format(*paper) if paper else ""
            rows.append((f"({name}) {title}", *ours, 1000 * seconds[name] / len(test), theirs))
    header = ["Table 7", "accuracy", "macro-F1", "marked rows", "CPU s per 1,000", "the paper"]
    return (
        f"{given.manifest}: {len(test):,} recordings held out, {dependent.sum():,} of them marked; "
        f"{len(tested)} of {given.folds} folds by {what}.\n"
        f"The paper's figures are for its own recordings.\n\n{table(header, rows)}"
    )


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", help=f"audio, text, label and perhaps speaker and {DEPENDENT}")
    parser.add_argument("--large", nargs="+", metavar="FILE", help="labelled texts for b+ and d+")
    parser.add_argument("--scheme", help="default: the manifest's labels")
    parser.add_argument("--folds", type=positive, default=4)
    parser.add_argument("--first", type=positive, metavar="N", help="run only N of the folds")
    parser.add_argument("--epochs", type=positive, help="for the two networks that listen")
    parser.add_argument("--seed", type=int, default=0)
    try:
        print(compare(parser.parse_args(arguments)))
    except IllocuteError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
