"""Score the English models on their test splits, and time them beside fastText."""

import argparse
import json
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from msgspec import structs

import illocute
from benchmarks.inputs import records_of
from benchmarks.timing import best_rates, timed, trained_fasttext
from illocute.data.scheme import Scheme
from illocute.data.utterances import Utterance
from illocute.evaluation.metrics import answers, judge
from illocute.evaluation.report import table, with_interval
from illocute.formats.examples import Examples
from illocute.models.base import Model
from recipes.data.english import NSU, changed, dialogues, fragments, written
from recipes.data.multi.corpus import FINE, Item, items
from recipes.data.respelling import STYLES, bare, without_final_marks

FLOORS = {"en": 0.90, "en-fine": 0.66, "en-nsu": 0.88}
SWITCHBOARD_ENDINGS = {"sd": ".", "sv": ".", "qy": "?", "qw": "?", "qo": "?"}
COPIES = 12


def scores(model: Model, test: Examples, live: bool) -> list[object]:
    found = answers(model, test, live)
    result = judge(found, test)
    if found.antecedents is None:
        return [result.accuracy, with_interval(result, "accuracy"), result.macro_f1, "", ""]
    classes = np.array(model.scheme.dependent)
    right = (found.probabilities * classes).argmax(1) == test.labels
    among = [float(right[classes[test.labels]].mean()), result.antecedent_accuracy]
    return [result.accuracy, with_interval(result, "accuracy"), result.macro_f1, *among]


def in_styles(model: Model, test: Examples) -> list[tuple[object, ...]]:
    return [(name, *scores(model, changed(test, x), False)[1:]) for name, x in STYLES.items()]


def accuracy(data: Path) -> list[str]:
    rows, failures = [], []
    for name, floor in FLOORS.items():
        model = illocute.load(name)
        test = dialogues(data, "mrda", ["test"], Scheme.load(name.removesuffix("-nsu")))
        test = fragments(test, "test") if any(model.scheme.dependent) else test
        reached, *figures = scores(model, test, live=False)
        failures += [f"{name}: accuracy is {reached:.4f}, below {floor}"] * (reached < floor)
        rows.append((f"{name}, {len(test):,} turns", *figures))
        if model.context_window.ahead:
            rows.append(("live", *scores(model, test, live=True)[1:]))
        rows += in_styles(model, test)
        rows.append(("no speakers", *scores(model, changed(test, nameless=True), False)[1:]))
    model, everyday = illocute.load("en-nsu"), written([NSU / "everyday-test.txt"])
    rows.append((f"en-nsu, {len(everyday)} everyday turns", *scores(model, everyday, False)[1:]))
    rows += in_styles(model, everyday)
    print(table(["", "accuracy", "macro-F1", "fragments, best of 15", "antecedents"], rows))
    return failures


def questions(model: Model, turns: list[Utterance], rows: list[int], asks: list[bool]) -> list:
    """In each style, the balanced accuracy on those turns, and the share taken for disruptions."""
    true, figures = np.where(asks, "question", "statement"), []
    for style in (list, without_final_marks, bare):
        texts = style([turn.text for turn in turns])
        said = [structs.replace(turn, text=text) for turn, text in zip(turns, texts, strict=True)]
        found = np.array(model.tag(said).labels)[rows]
        balanced = np.mean([(found[true == label] == label).mean() for label in set(true)])
        figures += [float(balanced), float((found == "disruption").mean())]
    return figures


def telephone_calls(data: Path, split: str) -> tuple[list[Utterance], list[int], list[bool]]:
    """Switchboard, with its finished statements and its yes-no, wh- and open questions."""
    calls = dialogues(data, "swda", [split], None)
    tags = [calls.scheme.names[label] for label in calls.labels]
    turns = calls.utterances
    rows = [
        row
        for row, tag in enumerate(tags)
        if turns[row].text.endswith(SWITCHBOARD_ENDINGS.get(tag, ()))
    ]
    return turns, rows, [tags[row].startswith("q") for row in rows]


def lone_sentences(items: list[Item]) -> tuple[list[Utterance], list[int], list[bool]]:
    """The English statements and questions among these, each as a dialogue of its own."""
    acts = {x.text: FINE.names[x.acts[0]] for x in items if x.language == "en" and len(x.acts) == 1}
    texts = [text for text, act in acts.items() if act == "inform" or act.endswith("question")]
    turns = [Utterance(text, dialogue=str(number)) for number, text in enumerate(texts)]
    return turns, list(range(len(texts))), [acts[text] != "inform" for text in texts]


def elsewhere(data: Path) -> None:
    model = illocute.load("en")
    share_alike = ("assistant_dialogues", "ntrex", "xsid")  # so none of them was trained on
    unseen = [x for x in items(data) if x.source in share_alike and not x.held_out]
    sets = {
        "Switchboard's test calls": telephone_calls(data, "test"),
        "SGD, xSID and NTREX": lone_sentences(unseen),
    }
    rows = [(f"{name}, {len(x[1]):,}", *questions(model, *x)) for name, x in sets.items()]
    styles = ("as written", "no final mark", "bare")
    print(table(["en", *(name for style in styles for name in (style, "disruptions"))], rows))


def speed(data: Path, folder: Path) -> None:
    def with_previous(examples: Examples) -> list[str]:
        return [f"{a} | {b}" for a, b in zip(["", *examples.texts], examples.texts, strict=False)]

    rows = []
    for name in FLOORS:
        model, tags = illocute.load(name), Scheme.load(name.removesuffix("-nsu"))
        known, test = (dialogues(data, "mrda", [split], tags) for split in ("train", "test"))
        pairs, labels = with_previous(known), known.labels
        if any(model.scheme.dependent):
            labelled = fragments(known, "more")
            pairs, labels = [pairs[row] for row in labelled.in_context.rows], labelled.labels
        peer = trained_fasttext(labels, pairs, wordNgrams=2)
        pairs = with_previous(test) * COPIES
        turns = records_of(test.utterances * COPIES)
        few = len(test)
        ours, theirs, live, single = best_rates(
            {
                "ours": (partial(model.tag, turns, threads=1), len(turns)),
                "theirs": (partial(peer.predict, pairs), len(pairs)),
                "live": (lambda c=model.live(), t=turns[:few]: [*map(c.tag, t)], few),  # noqa: B008
                "single": (lambda m=peer, p=pairs[:few]: [m.predict([x]) for x in p], few),
            }
        ).values()
        (folder / "in.jsonl").write_text("".join(json.dumps(t) + "\n" for t in turns) * 5)
        seconds, _ = timed("tag", folder / "in.jsonl", "-m", name, "-o", folder / "out.jsonl")
        rates = map(round, (ours, theirs, live, single, 5 * len(turns) / seconds))
        rows.append((name, f"{ours / theirs:.2f}", f"{live / single:.2f}", *rates))
    header = ["model.tag", "fastText", "live", "fastText, one a call", "illocute tag, JSON Lines"]
    print(table(["turns a second", "times fastText", "live, likewise", *header], rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that 'illocute data all' fills")
    parser.add_argument("--speed", action="store_true", help="time them instead of scoring them")
    parser.add_argument("--elsewhere", action="store_true", help="score en on other corpora")
    options = parser.parse_args()
    if options.elsewhere:
        elsewhere(options.data)
    elif options.speed:
        with tempfile.TemporaryDirectory() as folder:
            speed(options.data, Path(folder))
    else:
        sys.exit("\n".join(accuracy(options.data)) or None)


if __name__ == "__main__":
    main()
