"""Rebuild the bundled model of English fragments."""

from dataclasses import replace

import numpy as np

from illocute.data.scheme import Scheme
from illocute.formats.examples import Examples
from illocute.training.fitting import fit
from illocute.training.learners.dialogue import DialogueLearner
from illocute.training.settings import DialogueSettings
from illocute.training.shards import DialogueShard
from recipes.bundled.talk_recipes import conclude, options, with_peers, word_vectors
from recipes.data.english import NSU, dialogues, fragments, written
from recipes.data.respelling import respelt
from recipes.data.word_swaps import Swapper, word_classes

SETTINGS = DialogueSettings(
    replace(DialogueSettings.student, pieces=12_000, vector_rate=3e-3, phrase_rate=1e-3),
    back=4,
    ahead=0,
    epochs=10,
    bare=0.2,
)
SAMPLE_WEIGHT = 4
"""Of `nsu/train`, whose turns were read one by one, beside `nsu/more`."""
LONG, LONG_WEIGHT = 9, 0.5
"""`nsu/more` lists a turn of more words than this only if it is a fragment."""
LEXICAL = ("Ack", "AffAns", "Reject", "PropMod", "FactMod", "CheckQu")
"""The classes that hang on the very word, which must not be swapped for another."""
BALANCE = 0.15


def labelled(meetings: Examples) -> DialogueShard:
    sample, more = (DialogueShard.of(fragments(meetings, name)) for name in ("train", "more"))
    targets = SAMPLE_WEIGHT * sample.targets + more.targets
    long = np.array([len(text.split()) > LONG for text in more.texts])
    targets[long & ~targets.any(1), Scheme.load("en-nsu").find("none")] = LONG_WEIGHT
    antecedents = np.where(sample.targets.any(1), sample.antecedents, more.antecedents)
    return more._replace(targets=targets, antecedents=antecedents, hints=meetings.labels)


def main() -> None:
    given, scheme, tags = options("en-nsu", __doc__), Scheme.load("en-nsu"), Scheme.load("en-fine")
    files = sorted((NSU / "written").glob("*.txt"))
    held_out = files[2::12] if given.trial else []
    everyday = written(file for file in files if file not in held_out)
    whole = DialogueShard.joined(
        [labelled(dialogues(given.data, "mrda", given.splits, tags)), DialogueShard.of(everyday)]
    )
    whole.targets[whole.antecedents > SETTINGS.back] = 0

    lexical = np.flatnonzero(whole.targets[:, scheme.columns(LEXICAL)].any(1))
    kept = [whole.texts[row] for row in lexical if len(whole.texts[row].split()) <= 2]
    swapped = Swapper(word_classes(whole.texts, kept, "en_core_web_sm"), share=0.5)
    learner = DialogueLearner(
        with_peers(SETTINGS, 3, epochs=7),
        retype=lambda texts, rng: respelt(swapped(texts, rng), rng),
        word_vectors=word_vectors(),
        shard=lambda _: whole,
    )
    trained = fit(learner, everyday, validation=everyday.select([]), balance=BALANCE)

    meetings = dialogues(given.data, "mrda", [given.scored], tags)
    test = fragments(meetings, "train" if given.trial else "test")
    test += written(held_out) if held_out else test.select([])
    conclude(trained, test, given.output)


if __name__ == "__main__":
    main()
