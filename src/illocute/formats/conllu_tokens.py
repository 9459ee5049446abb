"""The token lines of CoNLL-U, and of CoNLL-U Plus, whose first line declares other columns."""

import re
from collections.abc import Sequence

COLUMNS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
DECLARATION = re.compile(r"\A\s*#[ \t]*global\.columns[ \t]*=(.*)\n")
WELL_FORMED = re.compile(r"(?:[0-9]++(?:[-.][0-9]++)?+(?:\t[^\t\n]*+){9}+\n)++")


def fault_in(line: str, columns: Sequence[str]) -> str:
    if line.startswith("#"):
        return "a comment among the token lines; a blank line must end each sentence"
    cells = line.split("\t")
    if len(cells) != len(columns):
        needs = f"a token line needs {len(columns)} tab-separated columns"
        return f"{needs}, but this one has {len(cells)}"
    return f"'{cells[0][:40]}' is not a token number"


def in_usual_columns(tokens: str, columns: Sequence[str]) -> str:
    """The ten columns of CoNLL-U. The values of any others go into MISC, under their names."""
    lines = []
    for number, line in enumerate(tokens.split("\n")[:-1], 1):
        cells = {"ID": str(number)} | dict(zip(columns, line.rstrip("\r").split("\t"), strict=True))
        others = [f"{name}={x}" for name, x in cells.items() if name not in COLUMNS and x != "_"]
        cells["MISC"] = "|".join(x for x in (cells.get("MISC", "_"), *others) if x != "_") or "_"
        lines.append("\t".join(cells.get(name, "_") for name in COLUMNS) + "\n")
    return "".join(lines)


def split_at_spaces(text: str) -> str:
    """A sentence must have a token, so an empty text gets the empty form `_`."""
    words = enumerate(text.split() or ["_"], 1)
    return "".join(f"{number}\t{word}" + "\t_" * 8 + "\n" for number, word in words)


def text_of(tokens: str) -> str:
    """The text of a sentence with no `# text` comment."""
    words, covered = [], ""
    for line in tokens.split("\n")[:-1]:
        number, form, *_, misc = line.split("\t")
        if "." in number:  # an empty node
            continue
        if covered:  # a part of a multiword token
            covered = "" if number == covered else covered
            continue
        covered = number.partition("-")[2]
        words.append(form if "SpaceAfter=No" in misc else form + " ")
    return "" if words == ["_ "] else "".join(words).rstrip()
