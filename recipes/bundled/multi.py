"""Rebuild the bundled multilingual models. A second run goes on from what is in --work."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from msgspec import structs

import illocute
from illocute.evaluation.metrics import evaluate
from illocute.evaluation.report import summary_table
from illocute.features.characters import wording
from illocute.features.units import RESERVED, WORD_START
from illocute.formats.examples import Examples
from illocute.models import folder
from illocute.models.base import Model
from illocute.models.encoders.encoder_network import EncoderNetwork
from illocute.models.folder import Normalisation
from illocute.models.students.hierarchical import Hierarchical
from illocute.models.students.student import Student
from illocute.training.card import Trained, labels_section
from illocute.training.fitting import fit
from illocute.training.learners.base import Learner, TrainingData
from illocute.training.learners.pretrained_units import PretrainedUnits, pretrained_units
from illocute.training.learners.student import fit_student
from illocute.training.settings import StudentSettings
from recipes.bundled.bundling import LARGE_ENCODER, base_parser, parsed
from recipes.bundled.multi_genres import GenreLearner
from recipes.bundled.multi_pool import GROUPS, Pool
from recipes.bundled.multi_teacher import labeller, train_teacher
from recipes.data.multi import corpus
from recipes.data.multi.corpus import COARSE, FINE, Item
from recipes.data.multi.scores import examples_of, language_table

STUDENT = StudentSettings(
    vector=96,
    channels=192,
    hidden=45,
    adapter=384,
    buckets=1,
    epochs=1,
    batch=1024,
    rate=4e-3,
    vector_rate=1e-3,
    decay=0.1,
    dropout=0.08,
    unit_dropout=0.07,
)
EPOCHS, BALANCE = 3, 0.25
PRIOR = np.where(np.array(FINE.names) == "fragment", 0.35, 1)
"""Most of the fragments in training are lone words and cut-off texts of our own making."""
FIRST_WORDS, PRETRAINED_SIZE = 25_000, 320
REVIEWS = ((160_000, 0, 0), (110_000, 70_000, 0), (90_000, 0, 0), (20_000, 0, 120_000))
"""After each trial student, how many pool texts, splices and endings the teacher labels."""


def units_of(encoder: str, items: list[Item]) -> PretrainedUnits:
    """The encoder's tokens and their vectors, which fine-tuning leaves as they are."""
    network = EncoderNetwork(encoder, len(FINE.names), punctuation=True)
    tokens = network.tokenizer.convert_ids_to_tokens(range(len(network.tokenizer)))
    vectors = network.encoder.get_input_embeddings().weight.detach().cpu().numpy()
    texts = [item.text for item in items if not item.held_out]
    return pretrained_units(tokens, vectors[: len(tokens)], texts, FIRST_WORDS, PRETRAINED_SIZE)


def with_acts(units: PretrainedUnits, pool: Pool) -> PretrainedUnits:
    """Each word's vector gains the teacher's labels for that word alone."""
    rows = [at for at, x in enumerate(units.pieces) if x.startswith(WORD_START) and len(x) > 2]
    pool.add([Item("", units.pieces[at][1:].capitalize(), "words") for at in rows])
    acts = np.zeros((len(units.vectors), len(COARSE.names)), np.float32)
    alone = np.log(pool.targets[-len(rows) :] @ GROUPS + 1e-3)
    acts[RESERVED + np.array(rows)] = 2 * (alone - alone.mean(0))
    return units._replace(vectors=np.c_[units.vectors, acts])


def stored_student(path: Path, pool: Pool, units: PretrainedUnits, epochs: int) -> Student:
    if not path.exists():
        fit_student(pool.shards(epochs, 0), FINE, Normalisation(), STUDENT, 0, units).save(path)
    return illocute.load(path)


class MultiLearner(Learner):
    """Trial students show the teacher where to look, and the last student learns from it all."""

    def __init__(self, items: list[Item], units: PretrainedUnits, work: Path) -> None:
        self._items, self._units, self._work = items, units, work

    def fit(self, examples: Examples, seed: int) -> Model:
        teacher = train_teacher(self._items, LARGE_ENCODER, self._work)
        with labeller(teacher) as label:
            self._pool = pool = Pool(self._items, label)
            units = with_acts(self._units, pool)
            for number, (texts, splices, endings) in enumerate(REVIEWS, 1):
                trial = stored_student(self._work / f"multi-trial-{number}", pool, units, 1)
                pool.review(trial, texts, number)
                if splices:
                    pool.add_splices(trial, splices, number)
                if endings:
                    pool.add_endings(trial, endings, number)
        student = stored_student(self._work / "multi-student", pool, units, EPOCHS)
        student.rescale(1, np.log(PRIOR))
        return Hierarchical(student, COARSE)

    def data(self, examples: Examples) -> TrainingData:
        return TrainingData(self._pool.shards(EPOCHS, 0).counts() * PRIOR @ GROUPS, "the pool")


def save(trained: Trained, held_out: list[Item], output: Path) -> None:
    """`multi-fine` is saved beside `multi`, whose weights it uses once both are bundled."""
    model, test = trained.model, corpus.written("test")
    fine = Hierarchical(model.student, COARSE, fine=True)
    fine_scores = evaluate(fine, examples_of(held_out, FINE))
    fine.confusions = fine_scores.confusions()
    parts = {
        "labels": labels_section(trained),
        "held_out": summary_table(trained.held_out),
        "fine_held_out": summary_table(fine_scores),
        "languages": language_table(model, test),
    }
    output.mkdir(exist_ok=True)
    for level in (model, fine):
        name = level.scheme.name
        template = Path(__file__).with_name(f"{name}_card.md".replace("-", "_"))
        level.card = template.read_text("utf-8").format(**parts)
        level.save(output / name)
    shared = output / FINE.name
    config = structs.replace(folder.read_config(shared), files_in=COARSE.name)
    folder.write_json(shared / folder.CONFIG, config)
    for name in config.checksums:
        (shared / name).unlink()
    print(model.card)


def main() -> None:
    parser = base_parser("multi", __doc__)
    parser.add_argument("--work", type=Path, default=Path("build/teachers"), help="to resume from")
    parser.add_argument("--student", help="the distilled model, to do only the second step")
    given = parsed(parser)
    items = corpus.items(given.data, ("written", "genres"))
    first = [item for item in items if item.source != "genres"]
    held_out = [item for item in first if item.held_out and item.source != "ntrex"]
    written = examples_of(held_out, COARSE)
    bare = replace(written, texts=[wording(text) or text for text in written.texts])
    nothing, validation = Examples(COARSE, [], np.zeros(0, int)), written + bare
    units = units_of(LARGE_ENCODER, first)
    if given.student:
        distilled = illocute.load(given.student)
    else:
        learner = MultiLearner(first, units, given.work)
        distilled = fit(learner, nothing, validation=validation, balance=BALANCE).model
    learner = GenreLearner(distilled.student, items, units, STUDENT)
    save(fit(learner, nothing, validation=validation), held_out, given.output)


if __name__ == "__main__":
    main()
