"""Rebuild the bundled model of English fragments."""

from dataclasses import replace

import numpy as np

from illocute.data.utterances import Utterance
from illocute.formats.examples import Context, Examples
from illocute.training.learners.dialogue import DialogueLearner
from illocute.training.settings import DialogueSettings, Mixing
from illocute.training.shards import DialogueShard
from recipes.bundled.en_student import AMI_TURNS, distilled, labelled
from recipes.bundled.en_teacher import FINE, NSU, Corpora, fragment_shard, teacher
from recipes.bundled.talk_recipes import conclude, options
from recipes.data.english import fragments, written
from recipes.data.respelling import full_stops_only, restyled
from recipes.data.word_swaps import Swapper, word_classes

SETTINGS = DialogueSettings(
    replace(DialogueSettings.student, pieces=12_000, vector_rate=3e-3, phrase_rate=1e-3),
    back=4,
    ahead=0,
    epochs=9,
    bare=0.2,
)
MIXING = Mixing(teacher_share=0.3, unlabelled_weight=0.4)
SPOKEN_COPIES = 3
"""`nsu/spoken` is small, and has what the other dialogues have little of."""
FULL_STOPS = 0.1
"""A further share of windows with full stops only, as much British talk is transcribed."""
LEXICAL = ("Ack", "AffAns", "Reject", "PropMod", "FactMod", "CheckQu")
"""The classes that hang on the very word, which must not be swapped for another."""
REPAIRS = ["pardon", "beg", "sorry", "again"]
"""Nor must these, which make a `CE` with no echo."""
BALANCE = 0.15


def examples_of(shard: DialogueShard, turns: list[Utterance]) -> Examples:
    rows = np.flatnonzero(shard.targets.any(1))
    details, labels = [turns[row] for row in rows], shard.targets[rows].argmax(1)
    context = Context(turns, rows, shard.antecedents[rows])
    return Examples(NSU, [turn.text for turn in details], labels, 0, details, context)


def main() -> None:
    given = options("en-nsu", __doc__)
    corpora = Corpora(given.data)
    model, meetings = teacher(corpora, NSU, given.work), corpora.mrda(given.splits, FINE)
    files = corpora.training_files + ([] if given.trial else corpora.held_out_files)
    everyday = written(files + corpora.spoken_files * SPOKEN_COPIES)
    whole = DialogueShard.joined([fragment_shard(meetings), DialogueShard.of(everyday)])
    whole.targets[whole.antecedents > SETTINGS.back] = 0
    examples = examples_of(whole, meetings.in_context.turns + everyday.in_context.turns)
    pool = labelled(model, [known.turn for known in corpora.ami[:AMI_TURNS]])

    lexical = np.flatnonzero(whole.targets[:, NSU.columns(LEXICAL)].any(1))
    kept = [whole.texts[row] for row in lexical if len(whole.texts[row].split()) <= 2]
    swapped = Swapper(word_classes(whole.texts, kept + REPAIRS, "en_core_web_sm"), share=0.5)

    def retyped(texts: list[str], rng: np.random.Generator) -> list[str]:
        texts = restyled(swapped(texts, rng), rng)
        return full_stops_only(texts) if rng.random() < FULL_STOPS else texts

    student = DialogueLearner(SETTINGS, retyped, shard=lambda _: whole)
    trained = distilled(model, student, examples, [pool], MIXING, BALANCE)

    test = fragments(corpora.mrda([given.scored], FINE), "train" if given.trial else "test")
    test += written(corpora.held_out_files) if given.trial else test.select([])
    conclude(trained, test, given.output)


if __name__ == "__main__":
    main()
