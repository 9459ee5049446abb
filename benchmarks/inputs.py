"""Files and records for the benchmarks to tag."""

import csv
import json
from collections.abc import Iterable
from pathlib import Path

from illocute.data.utterances import Utterance

SUFFIXES = ("txt", "jsonl", "csv", "parquet")


def records_of(turns: Iterable[Utterance]) -> list[dict[str, str]]:
    """Each file is a dialogue."""
    return [{"text": x.text, "speaker": x.speaker, "dialogue": Path(x.file).stem} for x in turns]


def write_texts(path: Path, texts: list[str]) -> None:
    """In the format of the suffix, with an `id` where that has room for one."""
    if path.suffix == ".parquet":
        import pyarrow as pa
        import pyarrow.parquet as pq

        pq.write_table(pa.table({"id": range(len(texts)), "text": texts}), path)
        return
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            csv.writer(file).writerows([("id", "text"), *enumerate(texts)])
        elif path.suffix == ".jsonl":
            records = ({"id": at, "text": text} for at, text in enumerate(texts))
            file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
        else:
            file.writelines(text + "\n" for text in texts)
