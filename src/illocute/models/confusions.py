"""How often a model gave each label to texts of each true label: an optional file in its folder."""

import zlib
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import msgspec

from illocute.data.scheme import spelling
from illocute.errors import IllocuteError

FILE, VERSION = "confusions.json", 1
_STAMPED = ("config.json", "gate.json", "rules.json")

Count = Annotated[int, msgspec.Meta(ge=0, lt=1 << 40)]


class _Header(msgspec.Struct):
    format_version: int


class Confusions(msgspec.Struct, kw_only=True):
    format_version: int = VERSION
    source: str = "labelled texts"
    """What the texts were."""
    model: str = ""
    """The `stamp` of the model that was measured, if that is known."""
    labels: list[str]
    counts: list[list[Count]]
    """A row for each true label and a column for each given one."""

    def __post_init__(self) -> None:
        distinct = len(set(map(spelling, self.labels)))
        sizes = {len(self.labels), distinct, len(self.counts), *map(len, self.counts)}
        if len(sizes) > 1:
            raise ValueError("'counts' needs one row and one column for each label")
        if not self.total:
            raise ValueError("'counts' has nothing but zeros")

    @property
    def total(self) -> int:
        return sum(map(sum, self.counts))

    def fits(self, model: Path) -> bool:
        return self.model in ("", stamp(model))

    def encoded(self, model: Path) -> bytes:
        """As a file about this saved model, with each row of counts on a line."""
        head = msgspec.structs.asdict(self) | {"model": stamp(model)}
        rows = ",\n".join(f"    {row}" for row in head.pop("counts"))
        fields = (b'  "%b": %b,\n' % (k.encode(), msgspec.json.encode(v)) for k, v in head.items())
        return b'{\n%b  "counts": [\n%b\n  ]\n}\n' % (b"".join(fields), rows.encode())

    @classmethod
    def read(cls, path: Path) -> "Confusions":
        try:
            content = path.read_text("utf-8-sig")
            if msgspec.json.decode(content, type=_Header).format_version > VERSION:
                raise IllocuteError(f"{path}: a newer format of confusions; upgrade illocute")
            return msgspec.json.decode(content, type=cls)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise IllocuteError(f"{path}: not a valid file of confusions: {error}") from error


def stamp(model: Path) -> str:
    """Changes with a model's rules, gates and configs, and these hold its weights' checksums."""
    files = [model] if model.is_file() else (f for f in model.rglob("*") if f.name in _STAMPED)
    return f"{sum(zlib.crc32(b''.join(f.read_bytes().split())) for f in files) % 2**32:08x}"


def kept_in(model: Path) -> Confusions | None:
    """A folder's own, if they are sound and the model has not been edited since."""
    with suppress(IllocuteError, OSError):
        if (found := Confusions.read(model / FILE)).fits(model):
            return found
    return None
