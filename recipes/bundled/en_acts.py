"""Bootstrap the four Swedish acts for English, with no English label."""

import random
import tempfile
from pathlib import Path

from msgspec import structs

import illocute
from illocute.data.scheme import Scheme
from illocute.formats.examples import read_examples, read_texts
from illocute.training.learners.encoder import stored_encoder
from recipes.bundled.bundling import base_parser, parsed
from recipes.bundled.sv import PLAN, model_labelled
from recipes.data.english import NSU, dialogues, written

TEXTS, MOST_WORDS = 10_000, 14
"""From each source. Short texts are the quickest for the teacher to label."""


def swedish_teacher(data: Path, work: Path) -> Path:
    """The encoder that teaches `sv`. It is fine-tuned unless `sv.py` has left it in `work`."""
    scheme, folder = Scheme.load("sv"), data / "swedish"
    examples = read_examples([folder / "dev-train-set.conllu.bz2"], scheme)
    examples += model_labelled(read_texts([folder / "pool.txt.bz2"]), scheme)
    return stored_encoder(examples, True, PLAN.teachers[0], PLAN.seed, work)


def english_pool(data: Path) -> list[str]:
    meetings = dialogues(data, "mrda", ["train"], Scheme.load("en"))
    everyday = written(sorted((NSU / "written").glob("*.txt")))
    pool = []
    for source in (meetings, everyday):
        short = [text for text in dict.fromkeys(source.texts) if len(text.split()) <= MOST_WORDS]
        pool += random.Random(0).sample(short, min(TEXTS, len(short)))
    return pool


def main() -> None:
    parser = base_parser("en-acts", __doc__)
    parser.add_argument("--work", type=Path, default=Path("build/teachers"), help="to resume from")
    given = parsed(parser)
    teacher = swedish_teacher(given.data, given.work)
    print(f"The teacher is {teacher}")
    with tempfile.TemporaryDirectory() as scratch:
        pool = Path(scratch, "pool.txt")
        pool.write_text("\n".join(english_pool(given.data)), "utf-8")
        model = illocute.train(teacher=teacher, pool=pool, language="en", work=given.work)
    model.scheme = structs.replace(model.scheme, name="en-acts")
    model.card = model.card.replace("# sv", "# en-acts", 1)
    model.save(given.output)
    print(model.card)


if __name__ == "__main__":
    main()
