"""The model folder: `config.json`, weights in safetensors, and a card."""

import json
import math
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, BinaryIO

import msgspec
import numpy as np
import safetensors.numpy

from illocute._util.atomic import staged
from illocute.data.scheme import BUNDLED, Scheme
from illocute.errors import IllocuteError
from illocute.models import confusions

FORMAT_VERSION = 2
CONFIG, WEIGHTS, CARD = "config.json", "model.safetensors", "README.md"


class Normalisation(msgspec.Struct, frozen=True):
    punctuation: bool = True
    """Whether the network sees punctuation. It must not, if its training texts had none."""


class _Versioned(msgspec.Struct):
    format_version: int


class Config(_Versioned, omit_defaults=True):
    kind: str
    scheme: Scheme
    normalisation: Normalisation
    checksums: dict[str, str]
    """The CRC-32 of each file but the config, the card and the confusions."""
    files_in: str = ""
    """If set, those files are in the folder of the bundled model with this name."""
    min_score: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.0
    """A text whose score is lower gets no label."""

    def folder_of_files(self, path: Path) -> Path:
        return BUNDLED / Path(self.files_in).name if self.files_in else path


def require_free(path: Path) -> None:
    """Refuse a path that a new model cannot be saved to without loss."""
    if path.exists() and not (path.is_dir() and not any(path.iterdir())):
        raise IllocuteError(f"{path}: already exists; choose another name or remove it first")
    if not path.absolute().parent.is_dir():
        raise IllocuteError(f"{path}: cannot write there: there is no folder {path.parent}")


def create(
    path: Path,
    config: Config,
    card: str,
    errors: confusions.Confusions | None,
    write_weights: Callable[[Path], None],
    checked: bool,
) -> None:
    require_free(path)
    try:
        with staged(path.absolute()) as draft:
            draft.mkdir()
            write_weights(draft)
            if checked:
                config.checksums = {name: checksum(file) for name, file in files(draft).items()}
            write_json(draft / CONFIG, config)
            (draft / CARD).write_text(card, "utf-8")
            if errors:
                (draft / confusions.FILE).write_bytes(errors.encoded(draft))
    except OSError as error:  # a full disk names no file, and the draft is gone
        error.filename = str(path)
        raise


def is_ours(path: Path) -> bool:
    """Hugging Face folders have a config.json too."""
    return (path / CONFIG).is_file() and b'"format_version"' in (path / CONFIG).read_bytes()


def read_config(path: Path) -> Config:
    """Read the config and check the folder against it, raising ValueError if it is damaged."""
    if not (path / CONFIG).is_file():
        raise IllocuteError(f"{path}: not a model folder: it has no {CONFIG}")
    try:
        content = (path / CONFIG).read_text("utf-8-sig")
        version = msgspec.json.decode(content, type=_Versioned).format_version
        if version > FORMAT_VERSION:
            raise IllocuteError(
                f"{path}: the model has format version {version}, and this release reads up to "
                f"version {FORMAT_VERSION}; upgrade illocute to use it"
            )
        config = msgspec.json.decode(content, type=Config)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise ValueError(f"{CONFIG}: {error}") from error
    present = files(config.folder_of_files(path))
    for name, expected in config.checksums.items():
        if name not in present:
            raise ValueError(f"{name} is missing")
        if checksum(present[name]) != expected:
            raise ValueError(f"{name} is cut short or has been changed: its checksum differs")
    return config


def part(path: Path, name: str) -> Path:
    """A folder that must be inside this one."""
    if not (path / name).exists():
        raise ValueError(f"{name} is missing")
    return path / name


def write_json(path: Path, value: object) -> None:
    path.write_bytes(msgspec.json.format(msgspec.json.encode(value)) + b"\n")


def read_card(path: Path) -> str:
    return (path / CARD).read_text("utf-8", "replace") if (path / CARD).is_file() else ""


def write_arrays(path: Path, arrays: dict[str, np.ndarray]) -> None:
    contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    (path / WEIGHTS).write_bytes(safetensors.numpy.save(contiguous))


def array_names(path: Path) -> list[str]:
    """Opening the file also checks that its header is sound."""
    try:
        with safetensors.safe_open(path / WEIGHTS, "numpy") as file:
            return file.keys()
    except safetensors.SafetensorError as error:
        raise ValueError(f"{WEIGHTS}: {error}") from error


def read_arrays(
    path: Path, layout: Mapping[str, tuple[type, str]], **sizes: int
) -> dict[str, np.ndarray]:
    """Read the arrays that `layout` gives a type and named axes for.

    Axes of the same name must have the same size, and a vocabulary's `keys` must be in order.
    Compiled code checks no bounds, so it relies on this.
    """
    names, arrays = array_names(path), {}
    with (path / WEIGHTS).open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        start = file.tell()
        for name, (dtype, axes) in layout.items():
            array = _array_in(file, start, header[name], dtype) if name in names else None
            if (
                array is None
                or array.ndim != len(axes.split())
                or array.size == 0
                or array.shape != tuple(map(sizes.setdefault, axes.split(), array.shape))
                or (array.dtype.kind == "f" and not np.isfinite(array).all())
                or (name == "keys" and (array[1:] <= array[:-1]).any())
            ):
                raise ValueError(
                    f"{WEIGHTS}: the array '{name}' is missing or does not fit the model"
                )
            arrays[name] = array
    return arrays


def _array_in(file: BinaryIO, start: int, entry: dict[str, Any], dtype: type) -> np.ndarray | None:
    """None if it is of another type. NumPy reads a large array far sooner than safetensors does."""
    kind = np.dtype(dtype)
    if entry["dtype"] != f"{kind.kind.upper()}{8 * kind.itemsize}":
        return None
    file.seek(start + entry["data_offsets"][0])
    return np.fromfile(file, kind, math.prod(entry["shape"])).reshape(entry["shape"])


def files(path: Path) -> dict[str, Path]:
    return {f.relative_to(path).as_posix(): f for f in sorted(path.rglob("*")) if f.is_file()}


def checksum(file: Path) -> str:
    crc = 0
    with file.open("rb") as stream:
        while data := stream.read(1 << 20):
            crc = zlib.crc32(data, crc)
    return f"{crc:08x}"
