"""The English corpora as examples in context: MRDA, Switchboard and the labelled fragments."""

import csv
import tarfile
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from msgspec import structs

from illocute.data.scheme import Scheme
from illocute.data.utterances import Utterance
from illocute.formats.base import ReadOptions
from illocute.formats.examples import Context, Examples, read_examples
from recipes.data.respelling import Style

NSU = Path(__file__).with_name("nsu")


def dialogues(data: Path, corpus: str, splits: Iterable[str], scheme: Scheme | None) -> Examples:
    """Some splits of `mrda` or `swda`, from their folders or from an archive of those."""
    folder = data / "english"
    with tempfile.TemporaryDirectory() as scratch:
        if not (folder / f"{corpus}_data").is_dir():
            with tarfile.open(folder / f"{corpus}.tar.xz") as archive:
                archive.extractall(folder := Path(scratch), filter="data")
        files = [f for s in splits for f in sorted(folder.glob(f"{corpus}_data/{s}/*.txt"))]
        return read_examples(files, scheme, ReadOptions(format=corpus))


def fragments(meetings: Examples, name: str) -> Examples:
    """The turns of these meetings that `nsu/train`, `nsu/test` or `nsu/more` has labels for."""
    turns = meetings.in_context.turns
    rows = {(Path(turn.file).stem, str(turn.line)): row for row, turn in enumerate(turns)}
    with (NSU / f"{name}.tsv").open(newline="") as lines:
        labelled = [
            (rows[meeting, line], label, int(antecedent or 0))
            for meeting, line, label, antecedent in csv.reader(lines, delimiter="\t")
            if (meeting, line) in rows
        ]
    return _examples(turns, labelled)


def written(files: Iterable[Path]) -> Examples:
    """Model-written dialogues. A fragment's line ends in a bar, its label and its antecedent."""
    turns, labelled = [], []
    for file in files:
        for number, dialogue in enumerate(file.read_text("utf-8").split("\n\n")):
            for line in dialogue.strip().splitlines():
                turn, _, answer = line.partition(" | ")
                speaker, text = turn.split(": ", 1)
                label, back = answer.split() or ("none", "0")
                labelled.append((len(turns), label, int(back)))
                turns.append(Utterance(text, speaker=speaker, dialogue=f"{file.stem} {number}"))
    return _examples(turns, labelled)


def _examples(turns: list[Utterance], labelled: list[tuple[int, str, int]]) -> Examples:
    scheme = Scheme.load("en-nsu")
    rows, names, backs = zip(*sorted(labelled), strict=True)
    details, labels = [turns[row] for row in rows], np.array(scheme.columns(names))
    context = Context(turns, np.array(rows), np.array(backs))
    return Examples(scheme, [turn.text for turn in details], labels, 0, details, context)


def changed(examples: Examples, style: Style = list, nameless: bool = False) -> Examples:
    """The same in another style of transcription, or without speakers."""
    turns, rows, backs = examples.in_context
    turns = [
        structs.replace(turn, text=text, speaker="" if nameless else turn.speaker)
        for turn, text in zip(turns, style([turn.text for turn in turns]), strict=True)
    ]
    details = [turns[row] for row in rows]
    texts, context = [turn.text for turn in details], Context(turns, rows, backs)
    return Examples(examples.scheme, texts, examples.labels, 0, details, context)
