"""Rebuild the bundled Swedish sentiment model, which the rules use on text that has none."""

from illocute.data.scheme import Scheme
from illocute.formats.base import ReadOptions
from illocute.formats.examples import read_examples, read_texts
from illocute.training.fitting import train_student
from illocute.training.settings import Plan, StudentSettings, TeacherSettings
from recipes.bundled.bundling import SMALL_ENCODER, finish, options

PLAN = Plan(
    teachers=(TeacherSettings(SMALL_ENCODER, epochs=3, rate=5e-5, batch=16),),
    student=StudentSettings(
        pieces=10_000, channels=48, hidden=16, buckets=1 << 15, epochs=3, phrase_rate=1e-3
    ),
    balance=0.3,
)


def main() -> None:
    given, scheme = options("sv-sentiment", __doc__), Scheme.load("sv-sentiment")
    data, column = given.data / "swedish", ReadOptions(label_column="sentiment_label")
    train, validation, test = (
        read_examples([data / f"{name}-set.conllu.bz2"], scheme, column)
        for name in ("dev-train", "dev-test", "test")
    )
    pool = read_texts(given.pool or [data / "pool.txt.bz2"])
    trained = train_student(train, PLAN, pool=pool, validation=validation, work=given.work)
    finish(trained, test, given.output)


if __name__ == "__main__":
    main()
