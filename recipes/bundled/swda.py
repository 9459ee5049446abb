"""Train a model of Switchboard's 41 dialogue acts. Its data is for non-commercial use only."""

from dataclasses import replace

from msgspec import structs

from illocute.training.fitting import fit
from illocute.training.learners.dialogue import DialogueLearner
from illocute.training.settings import DialogueSettings
from recipes.bundled.talk_recipes import conclude, options, with_peers, word_vectors
from recipes.data.english import dialogues

SETTINGS = DialogueSettings(
    replace(DialogueSettings.student, vector=96, channels=192),
    summary=64,
    pair=32,
    hidden=96,
    epochs=4,
    bare=0.15,
    live=0.15,
    nameless=0.05,
)


def main() -> None:
    given = options("swda", __doc__)
    examples = dialogues(given.data, "swda", given.splits, None)
    scheme = structs.replace(examples.scheme, name="swda", language="en")
    learner = DialogueLearner(with_peers(SETTINGS, 2), word_vectors=word_vectors())
    trained = fit(learner, replace(examples, scheme=scheme), validation=examples.select([]))
    test = dialogues(given.data, "swda", [given.scored], scheme)
    conclude(trained, test, given.output)


if __name__ == "__main__":
    main()
