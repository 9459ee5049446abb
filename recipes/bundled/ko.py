"""Rebuild the bundled Korean model of the text. ko_intonation.py adds the stage that listens."""

import zlib
from pathlib import Path

import numpy as np

from illocute.data.scheme import Scheme
from illocute.features.characters import wording
from illocute.formats.base import ReadOptions
from illocute.formats.examples import read_examples, read_texts
from illocute.models import loader
from illocute.training.card import Trained
from illocute.training.fitting import train_student
from illocute.training.settings import Plan, StudentSettings, TeacherSettings
from recipes.bundled.bundling import LARGE_ENCODER, base_parser, finish, parsed
from recipes.bundled.ko_everyday import adapted, comments, styles
from recipes.data.ko_phrases import compose, turns

PLAN = Plan(
    teachers=(TeacherSettings(LARGE_ENCODER, epochs=2, rate=7e-5, batch=64),),
    student=StudentSettings(
        pieces=0,
        vector=96,
        channels=384,
        hidden=48,
        epochs=5,
        rate=7e-3,
        vector_rate=2e-2,
        phrase_rate=1.5e-2,
        decay=0.05,
        dropout=0,
        unit_dropout=0.01,
    ),
    peers=(StudentSettings(pieces=0, channels=256),) * 2,
    peer_share=0.35,
    splices=250_000,
    balance=0.25,
)


def main() -> None:
    parser = base_parser("ko-text", __doc__)
    parser.add_argument("--pool", nargs="+", type=Path, help="unlabelled texts, instead of chat")
    parser.add_argument("--work", type=Path, default=Path("build/teachers"), help="to resume from")
    parser.add_argument("--student", help="the distilled student, to do only the second step")
    given, scheme = parsed(parser), Scheme.load("ko")
    data = given.data / "korean"
    examples = read_examples([data / "fci_train_val.txt"], scheme)
    held_out = np.array([zlib.crc32(wording(text).encode()) % 10 == 0 for text in examples.texts])
    if given.pool:
        pool = read_texts(given.pool)
    else:
        columns = (read_texts([data / "ChatbotData.csv"], ReadOptions(text_column=c)) for c in "QA")
        pool = list(dict.fromkeys(text for column in columns for text in column))
    if given.student:
        student = loader.load(given.student)
    else:
        student = train_student(
            examples.select(~held_out),
            PLAN,
            pool=pool,
            validation=examples.select(held_out),
            extra=compose(scheme, per_pattern=80),
            work=given.work,
        ).model
    unchanged = examples.select(~held_out).texts + pool + comments(data)
    model = adapted(student, turns(scheme, per_pattern=60), styles(data, scheme), unchanged)
    shares = examples.counts ** (1 - PLAN.balance)
    trained = Trained(model, shares / shares.sum(), None)
    finish(trained, read_examples([data / "fci_test.txt"], scheme), given.output)


if __name__ == "__main__":
    main()
