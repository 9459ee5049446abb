"""Write each bundled model's confusions, from its test split, into its folder."""

import argparse
from pathlib import Path

import illocute
from illocute.data.scheme import Scheme
from illocute.evaluation.metrics import evaluate
from illocute.formats.examples import Examples, read_examples
from illocute.models import confusions, loader
from recipes.data.english import dialogues

# Not en-nsu: its test split is short turns chosen to favour rare classes, so that its rate of
# false alarms is far above that in a whole dialogue, and would overcorrect.
SOURCES = {
    "sv": "forum sentences of its test split",
    "ko": "utterances of 3i4K's test split",
    "en": "turns of MRDA's test split",
    "en-fine": "turns of MRDA's test split",
}
FILES = {"sv": "swedish/test-set.conllu.bz2", "ko": "korean/fci_test.txt"}


def test_split(name: str, data: Path, scheme: Scheme) -> Examples:
    if name in FILES:
        return read_examples([data / FILES[name]], scheme)
    return dialogues(data, "mrda", ["test"], scheme)


def parsed(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder that 'illocute data all' fills")
    parser.add_argument("-m", "--model", nargs="+", choices=SOURCES, default=list(SOURCES))
    return parser.parse_args()


def main() -> None:
    given = parsed(__doc__)
    for name in given.model:
        model, folder = illocute.load(name), loader.locate(name)
        found = evaluate(model, test_split(name, given.data, model.scheme)).confusions(
            SOURCES[name]
        )
        (folder / confusions.FILE).write_bytes(found.encoded(folder))
        print(f"{folder / confusions.FILE}: {found.total:,} texts")


if __name__ == "__main__":
    main()
