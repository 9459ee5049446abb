"""Score four-act models on English: GUM's sentence types, and MRDA's test questions."""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np

import illocute
from illocute.data.scheme import Scheme
from illocute.evaluation.metrics import score
from illocute.evaluation.report import table, with_interval
from illocute.features.characters import without_marks
from illocute.formats.base import ReadOptions
from illocute.formats.examples import Examples, read_examples
from illocute.models.base import Model
from recipes.data.english import dialogues

USUAL_ACTS = {"decl": "assertion", "q": "question", "wh": "question", "imp": "directive"}
"""A sentence type is a form and not an act. Only these have a usual act."""


def sentence_types(model: Model, gum: Examples) -> str:
    types, found = [gum.scheme.names[i] for i in gum.labels], model.tag(gum.texts)
    counts = Counter(zip(types, found.labels, strict=True))
    rows = [(kind, *(counts[kind, act] for act in model.labels)) for kind in gum.scheme.names]
    usual = [row for row, kind in enumerate(types) if kind in USUAL_ACTS]
    gold = np.array(model.scheme.columns(USUAL_ACTS[types[row]] for row in usual))
    result = score(model.labels, gold, found.indices[usual], np.ones(len(usual)))
    return (
        f"{table(['type', *model.labels], rows)}\n\n{len(usual)} with a usual act: "
        f"accuracy {with_interval(result, 'accuracy')}, "
        f"balanced {with_interval(result, 'balanced_accuracy')}"
    )


def questions(title: str, found: list[bool], mrda: Examples) -> str:
    gold = (mrda.labels == mrda.scheme.find("question")).astype(int)
    result = score(["other", "question"], gold, np.array(found, int), np.ones(len(gold)))
    of = result.per_class["question"]
    return f"{title}: precision {of.precision:.3f}, recall {of.recall:.3f}, F1 {of.f1:.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that 'illocute data all' fills")
    parser.add_argument("models", nargs="+", metavar="MODEL")
    parser.add_argument("--gum", nargs="+", required=True, help="CoNLL-U of UD_English-GUM")
    parser.add_argument("--no-mrda", action="store_true", help="for a slow model")
    given = parser.parse_args()
    gum = read_examples(given.gum, None, ReadOptions(label_column="s_type"))
    mrda = dialogues(given.data, "mrda", ["test"], Scheme.load("en"))
    print(questions("a final ?", [text.rstrip().endswith("?") for text in mrda.texts], mrda))
    spellings = {"MRDA": mrda.texts, "no punctuation": list(map(without_marks, mrda.texts))}
    for name in given.models:
        model = illocute.load(name)
        print(f"\n# {name}\n\n{sentence_types(model, gum)}")
        for title, texts in () if given.no_mrda else spellings.items():
            print(questions(title, [act == "question" for act in model.tag(texts).labels], mrda))


if __name__ == "__main__":
    main()
