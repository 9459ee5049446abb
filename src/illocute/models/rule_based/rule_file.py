"""The file in which people read and edit rules."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec.structs import replace

from illocute.data.scheme import Scheme, spelling
from illocute.features.blocks import BLOCKS, BlockLemmas
from illocute.formats.streams import Source

MAX_BYTES = 4 << 20


class Rule(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    speech_act: str
    blocks: tuple[str, ...]
    strict: bool = False
    """Whether a sentence must have these blocks and no others."""
    score: Annotated[float, msgspec.Meta(gt=0, le=1)] = 1.0
    """How often the rule is right."""
    comment: str = ""


class RuleFile(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True, kw_only=True):
    language: str | None = None
    default: str | None = None
    sentiment: dict[str, str] | None = None
    words: BlockLemmas | None = None
    rules: list[Rule]

    @classmethod
    def read(cls, path: Path) -> "RuleFile":
        """Raises ValueError with the place and the cause."""
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"a rule file can be up to {MAX_BYTES >> 20} MiB")
        text = "".join(chunk.text() for chunk in Source(str(path)).chunks())
        try:
            content = msgspec.convert(json.loads(text), cls)  # json's errors name the line
        except (json.JSONDecodeError, msgspec.ValidationError, RecursionError) as error:
            raise ValueError(f"not a rule file: {error}") from error
        content.rules = [_checked(rule, n) for n, rule in enumerate(content.rules, 1)]
        return content

    def write(self, path: Path) -> None:
        """One rule on each line, so that rules are easy to move, delete and compare."""
        fields = msgspec.to_builtins(self)
        rules = ",\n".join(f"    {_one_line(rule)}" for rule in fields.pop("rules"))
        lines = [f'  "{name}": {_one_line(value)},' for name, value in fields.items()]
        path.write_text("\n".join(["{", *lines, '  "rules": [', rules, "  ]", "}", ""]), "utf-8")

    def scheme(self, name: str, given: Scheme | None) -> Scheme:
        """The given scheme, else a bundled one that has the rules' labels, else just those."""
        labels = [label for _, label in self._labels()]
        scheme = given or Scheme.knowing(labels, self.language)
        if not (scheme or self.language or self.words):
            # Such a file must be meant for a bundled scheme, so look for a misspelt label.
            scheme = Scheme.nearest(labels)
        scheme = scheme or Scheme.infer(name, labels)
        for place, label in self._labels():
            if scheme.find(label) is None:
                raise ValueError(
                    f"{place}: unknown label '{label}'; the labels are {', '.join(scheme.names)}"
                )
        moves = scheme.sentiment if self.sentiment is None else self.sentiment
        keys, values = (
            [scheme.names[column] for column in scheme.columns(names)]
            for names in (moves, moves.values())
        )
        return replace(
            scheme,
            language=self.language or scheme.language,
            sentiment=dict(zip(keys, values, strict=True)),
        )

    def _labels(self) -> Iterator[tuple[str, str]]:
        if self.default is not None:
            yield "default", self.default
        for move in (self.sentiment or {}).items():
            yield from (("sentiment", label) for label in move)
        yield from ((f"rule {n}", rule.speech_act) for n, rule in enumerate(self.rules, 1))


def _checked(rule: Rule, number: int) -> Rule:
    blocks = tuple(spelling(name).upper() for name in rule.blocks)
    for name, written in zip(blocks, rule.blocks, strict=True):
        if name not in BLOCKS:
            raise ValueError(
                f"rule {number}: unknown block '{written}'; the blocks are {', '.join(BLOCKS)}"
            )
    return replace(rule, blocks=blocks)


def _one_line(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(value), indent=0).decode()
