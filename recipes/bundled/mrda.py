"""Training on one of MRDA's tag sets, with another as a second task."""

import argparse
from dataclasses import replace

from illocute.data.scheme import Scheme
from illocute.training.fitting import fit
from illocute.training.learners.dialogue import DialogueLearner
from illocute.training.settings import DialogueSettings
from illocute.training.shards import DialogueShard
from recipes.bundled.talk_recipes import conclude, with_peers, word_vectors
from recipes.data.english import dialogues
from recipes.data.respelling import respelt

SETTINGS = DialogueSettings(
    replace(
        DialogueSettings.student, pieces=4000, buckets=1 << 13, vector_rate=5e-3, phrase_rate=1e-3
    ),
    ahead=3,
    epochs=5,
    bare=0.2,
    live=0.15,
)


def rebuild(name: str, second_task: str, given: argparse.Namespace) -> None:
    scheme = Scheme.load(name)
    examples = dialogues(given.data, "mrda", given.splits, scheme)
    hints = dialogues(given.data, "mrda", given.splits, Scheme.load(second_task)).labels
    # The tags are noisy, so a model that sees them more than a few times learns the noise.
    settings = with_peers(SETTINGS, 3, epochs=3)
    shard = DialogueShard.of(examples)._replace(hints=hints)
    learner = DialogueLearner(settings, respelt, word_vectors(), lambda _: shard)
    trained = fit(learner, examples, validation=examples.select([]))
    test = dialogues(given.data, "mrda", [given.scored], scheme)
    conclude(trained, test, given.output)
