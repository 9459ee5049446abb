"""Time the tagging of Språkbanken's XML, from file to file, beside a bare pass of lxml over it."""

import argparse
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

from lxml import etree

import illocute
from benchmarks.timing import ROUNDS, cpu_seconds, distinct_sentences
from illocute.evaluation.report import table
from illocute.formats.examples import read_texts
from illocute.pipeline.tagging import tag_files

ANNOTATED = (
    'pos="NN" msd="NN.UTR.SIN.IND.NOM" lemma={0} lex={0} sense={0} prefix="|" suffix="|" '
    'ref="{1}" dephead="1" deprel="SS"'
)
LAYOUTS = {
    "<w>, 10 attributes": f"<w {ANNOTATED}>{{2}}</w>",
    "<token>, 11 attributes": f'<token {ANNOTATED} _tail="\\s">{{2}}</token>',
    "<token>, 1 attribute": '<token pos="NN">{2}</token>',
}


def corpus(texts: list[str], token: str) -> Iterator[str]:
    """A forum with five sentences to a post."""
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<corpus id="forum">\n'
    for post in range(0, len(texts), 5):
        yield f'<text id="{post}" username="user{post % 97}" date="2010-01-01">\n<paragraph>\n'
        for number, text in enumerate(texts[post : post + 5], post):
            yield f'<sentence id="s{number}">\n'
            for at, word in enumerate(re.findall(r"\w+|[!-~]", text), 1):
                yield token.format(quoteattr(f"|{word.lower()}|"), at, escape(word)) + "\n"
            yield "</sentence>\n"
        yield "</paragraph>\n</text>\n"
    yield "</corpus>\n"


def bare(path: Path) -> None:
    """It stops at the sentences alone, and reads nothing of them."""
    for _, sentence in etree.iterparse(path, tag="sentence"):
        sentence.clear()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that 'illocute data all' fills")
    parser.add_argument("--sentences", type=int, default=20_000)
    options = parser.parse_args()
    real = read_texts([options.data / "swedish/pool.txt.bz2"])
    texts, model, rows = distinct_sentences(real, options.sentences), illocute.load("sv"), []
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "in.xml"), Path(folder, "out.xml")
        jobs = (lambda: bare(source), lambda: tag_files(model, [source], target, threads=1))
        for name, token in LAYOUTS.items():
            source.write_text("".join(corpus(texts, token)), "utf-8")
            rounds = [list(map(cpu_seconds, jobs)) for _ in range(ROUNDS)]
            lxml, ours = (len(texts) / min(times) for times in zip(*rounds, strict=True))
            rows.append((name, round(lxml), round(ours), round(ours / lxml, 2)))
    print(table(["sentences a CPU second", "iterparse", "tag_files", "ratio"], rows))


if __name__ == "__main__":
    main()
