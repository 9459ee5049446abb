"""Rebuild the bundled Swedish model."""

import hashlib
from pathlib import Path

import numpy as np

from illocute.data.scheme import Scheme
from illocute.formats.examples import Examples, read_examples, read_texts
from illocute.training.fitting import train_student
from illocute.training.settings import Plan, StudentSettings, TeacherSettings
from recipes.bundled.bundling import LARGE_ENCODER, finish, parsed, teaching_parser

DATA = Path(__file__).parents[1] / "data"
PLAN = Plan(
    teachers=(TeacherSettings(LARGE_ENCODER, epochs=2, rate=4e-5, batch=16),),
    student=StudentSettings(
        pieces=10_000,
        vector=128,
        channels=192,
        buckets=1 << 16,
        epochs=4,
        vector_rate=3e-3,
        phrase_rate=1e-3,
        dropout=0.1,
        unit_dropout=0.05,
    ),
    peers=(StudentSettings(epochs=8),),
    peer_share=0,
    splices=60_000,
    short_splices=150_000,
    balance=0.8,
)


def model_labelled(pool: list[str], scheme: Scheme, more: bool = False) -> Examples:
    """The pool's sentences that a language model has labelled. They are listed by their hashes."""
    names = ["sv_model_labels.tsv", *["sv_more_model_labels.tsv"] * more]
    listed = "".join((DATA / name).read_text("utf-8") for name in names)
    labels = dict(line.split("\t") for line in listed.splitlines())
    hashes = {text: hashlib.sha256(text.strip().encode()).hexdigest()[:16] for text in pool}
    found = {text: scheme.find(labels[key]) for text, key in hashes.items() if key in labels}
    return Examples(scheme, list(found), np.array(list(found.values()), int))


def main() -> None:
    parser = teaching_parser("sv", __doc__)
    more = "also learn from 19,603 model labels that the bundled model has not seen"
    parser.add_argument("--more-labels", action="store_true", help=more)
    given, scheme = parsed(parser), Scheme.load("sv")
    data = given.data / "swedish"
    pool = read_texts(given.pool or [data / "pool.txt.bz2"])
    trained = train_student(
        read_examples([data / "dev-train-set.conllu.bz2"], scheme),
        PLAN,
        pool=pool,
        validation=read_examples([data / "dev-test-set.conllu.bz2"], scheme),
        extra=model_labelled(pool, scheme, given.more_labels),
        work=given.work,
    )
    finish(trained, read_examples([data / "test-set.conllu.bz2"], scheme), given.output)


if __name__ == "__main__":
    main()
