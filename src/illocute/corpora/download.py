"""Laying out a corpus in a folder, with a pool of unlabelled sentences where it has one."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path

from xopen import xopen

from illocute._util.progress import progress
from illocute.corpora.catalogue import Clips, Corpus, PoolPart
from illocute.corpora.github import GitHub, save
from illocute.errors import IllocuteError
from illocute.features.characters import wording
from illocute.formats.examples import read_texts
from illocute.formats.streams import open_output

POOL, MANIFEST = "pool.txt.bz2", "manifest.csv"
_TEXT_COMMENT = "# text = "
_UNWANTED = re.compile(
    r"https?:|www\.|\S@\S|\d(?:[ -]?\d){6}|\b(?:avstängd|varnas|varning)\b.*\d\.\d\d", re.IGNORECASE
)
"""Links, addresses, long numbers and moderators' ban notices."""


def download(corpus: Corpus, folder: Path, github: GitHub) -> None:
    """Fetch what the folder lacks. Each file appears only when it is whole and checked."""
    (folder if corpus.files else folder.parent).mkdir(parents=True, exist_ok=True)
    with progress("downloading", "files", len(corpus.files)) as advance:
        for file in corpus.files:
            github.download(file, folder / file.name)
            advance(1)
    for series in corpus.series:
        github.download_series(series, folder / series.path)
    if corpus.clips and not (folder / MANIFEST).exists():
        _download_clips(corpus.clips, folder, github)
    if corpus.pool and not (folder / POOL).exists():
        labelled = read_texts(folder / file.name for file in corpus.files if ".conllu" in file.name)
        seen = set(map(wording, labelled))
        with open_output(str(folder / POOL)) as write:
            for part in corpus.pool:
                for text in islice(_fresh(_sentences(part, github), seen), part.most):
                    write(f"{text}\n".encode())


def _download_clips(clips: Clips, folder: Path, github: GitHub) -> None:
    """The recordings and transcripts, and a table of them. A stem begins with its speaker."""
    entries = {"/".join(entry.name.split("/")[-2:]): entry for entry in github.tree(clips)}
    stems, rows = clips.stems.split(), [("audio", "speaker", "text", "script", "asks")]
    with progress("downloading", "clips", len(stems)) as advance:
        for stem in stems:
            audio, transcript = f"wav/{stem}.wav", f"transcript/{stem}.txt"
            for name in (audio, transcript):
                if name not in entries:
                    raise IllocuteError(f"{clips.repository}: {clips.path} has no {name}")
                if not (folder / name).exists():
                    save(folder / name, github.content(clips, entries[name]))
            script = " ".join((folder / transcript).read_text("utf-8-sig").split())
            text, asks = re.sub(r"[^\w ]", "", script), "yes" if script.endswith("?") else "no"
            rows.append((audio, stem.rstrip("0123456789"), " ".join(text.split()), script, asks))
            advance(1)
    csv.writer(table := io.StringIO()).writerows(rows)
    save(folder / MANIFEST, table.getvalue().encode())


def _fresh(texts: Iterable[str], seen: set[str]) -> Iterator[str]:
    for text in texts:
        key = wording(text)
        if key and key not in seen and not _UNWANTED.search(text):
            seen.add(key)
            yield text


def _sentences(part: PoolPart, github: GitHub) -> Iterator[str]:
    entries = [entry for entry in github.listing(part) if fnmatchcase(entry.name, part.pattern)]
    if not entries:
        raise IllocuteError(f"{part.repository}: {part.path} has no file like {part.pattern}")
    with progress("building the pool", "files", len(entries)) as advance:
        for entry in entries:
            with xopen(io.BytesIO(github.content(part, entry)), "rt", threads=0) as lines:
                for line in lines:
                    if line.startswith(_TEXT_COMMENT):
                        yield line.removeprefix(_TEXT_COMMENT).strip()
            advance(1)
