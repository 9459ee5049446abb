"""Score the segmenter on held-out talk and prose beside sentencex, and time it beside fastText."""

import argparse
import random
import time
from collections import defaultdict
from collections.abc import Callable
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
import sentencex

import illocute
from benchmarks.timing import trained_fasttext
from illocute.formats.examples import read_texts
from illocute.models.students.segmenter import Segmenter, bundled_segmenter
from recipes.data import running_text
from recipes.data.running_text import UNSPACED, bare, spaced

Texts = list[list[str]]
Cutter = Callable[[list[str]], Texts]


def ours(segmenter: Segmenter, talk: bool) -> Cutter:
    def cut(texts: list[str]) -> Texts:
        parts, found = segmenter.split(texts, talk), [[] for _ in texts]
        for row, part in zip(parts.rows, parts.texts, strict=True):
            found[row].append(part)
        return found

    return cut


def by_rules(language: str) -> Cutter:
    return lambda texts: [list(sentencex.segment(language, text)) for text in texts]


def _edges(parts: list[str]) -> list[int]:
    """Places are counted in letters, so that it does not matter on which side a mark falls."""
    return sorted({0, *accumulate(sum(map(str.isalnum, part)) for part in parts)})


def scores(texts: Texts, cut: Cutter) -> np.ndarray:
    """Precision, recall and F1 of the boundaries inside texts, and the segmentation error rate:
    the share of the true parts that are not found with both their ends."""
    hits = true = found = missed = parts = 0
    for wanted, given in zip(texts, cut(list(map("".join, texts))), strict=True):
        a, b = _edges(wanted), _edges(given)
        hits += len(set(a[1:-1]) & set(b[1:-1]))
        true, found = true + len(a[1:-1]), found + len(b[1:-1])
        missed, parts = missed + len(set(pairwise(a)) - set(pairwise(b))), parts + len(a) - 1
    f1 = 2 * hits / max(true + found, 1)
    return np.array([hits / max(found, 1), hits / max(true, 1), f1, missed / parts])


def _row(name: str, *figures: np.ndarray) -> None:
    print(f"{name:44}", *(" ".join(f"{x:.3f}" for x in row) for row in figures), sep=" | ")


def _paragraphs(sentences: list[str], language: str, style: Callable[[str], str] = str) -> Texts:
    space = "" if language in UNSPACED else " "
    styled = [style(sentence) for sentence in sentences]
    return [spaced(styled[at : at + 4], space) for at in range(0, len(styled), 4)]


def talk(data: Path, segmenter: Segmenter, split: str) -> None:
    for corpus in ("mrda", "swda"):
        turns = running_text.corpus_turns(data, corpus, split)
        for name, style in (("as written", str), ("bare", bare)):
            texts = [spaced(list(map(style, turn))) for turn in turns]
            cutters = ours(segmenter, True), ours(segmenter, False), by_rules("en")
            _row(f"{corpus}, {name}", *(scores(texts, cut) for cut in cutters))


def prose(data: Path, segmenter: Segmenter, pools: list[running_text.Pool]) -> None:
    news = list(running_text.sources.ntrex(data))
    found, sentences = defaultdict(list), ours(segmenter, False)
    for language in running_text.sources.LANGUAGES[:32]:
        lines = [text.text for text in news if text.language == language][:1997]
        lines = lines[running_text.NEWS_PARTS["test"]]
        ended = [line for line in lines if running_text.finished(line, language)[1:] == line[1:]]
        everyday = (p for p in pools if p[:2] in ((language, "tatoeba"), (language, "subtitles")))
        short = [sentence for pool in everyday for sentence in pool.sentences[:400]]
        random.Random(0).shuffle(short)
        for name, texts in {
            "news as written": _paragraphs(ended, language),
            "news, bare": _paragraphs(lines, language, bare),
            "everyday sentences, bare": _paragraphs(short, language, bare),
            "the same, each alone": [[bare(sentence)] for sentence in short],
        }.items():
            found[name].append([scores(texts, cut) for cut in (sentences, by_rules(language))])
        _row(f"  {language}", *(np.array(rows[-1])[:, 2] for rows in list(found.values())[:3]))
    for name, rows in found.items():
        _row(f"{name}, mean of 32 languages", *np.mean(rows, 0))
    if (treebank := data / "formats/sv_lines-ud-test.conllu.gz").exists():
        texts = _paragraphs(read_texts([treebank]), "sv")
        _row("UD Swedish-LinES", scores(texts, sentences), scores(texts, by_rules("sv")))


def speed(data: Path, segmenter: Segmenter) -> None:
    """fastText is given what `benchmarks.dialogue` gives it: each unit and the one before."""
    turns, model = running_text.corpus_turns(data, "mrda", "test"), illocute.load("en")
    units = [unit for turn in turns for unit in turn]
    pairs = [f"{a} | {b}" for a, b in pairwise(["", *units])]
    peer = trained_fasttext(model.tag(units).labels, pairs, wordNgrams=2, epoch=1)
    written, plain = (list(map(" ".join, turns)), [bare(" ".join(turn)) for turn in turns])
    jobs = {
        "fastText, ready-cut": lambda: peer.predict(pairs),
        "split, as written": lambda: segmenter.split(written, True),
        "split and tag, as written": lambda: model.tag(
            segmenter.split(written, True)[0], threads=1
        ),
        "split and tag, bare": lambda: model.tag(segmenter.split(plain, True)[0], threads=1),
    }
    best = dict.fromkeys(jobs, np.inf)
    for name, job in [*jobs.items()] * 7:
        start = time.process_time()
        job()
        best[name] = min(best[name], time.process_time() - start)
    for name, seconds in best.items():
        print(f"{name:44} | {len(units) / seconds:,.0f} units a second")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that 'illocute data all' fills")
    parser.add_argument("--speed", action="store_true")
    options, segmenter = parser.parse_args(), bundled_segmenter()
    if options.speed:
        speed(options.data, segmenter)
    else:
        print("precision, recall, F1 and error rate of: acts | sentences | sentencex")
        talk(options.data, segmenter, "test")
        print("F1 of ours and sentencex: news as written | bare | everyday sentences, bare")
        prose(options.data, segmenter, running_text.pools(options.data)["test"])
