"""Finding a model by name or path, and loading it as its kind."""

import os
import pkgutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from illocute.data.scheme import BUNDLED
from illocute.errors import IllocuteError
from illocute.models import confusions, folder
from illocute.models.base import Model, Preprocessors

DEFAULT_MODEL = "multi"

# Named, not imported: an encoder brings PyTorch with it.
KINDS = {
    "student": "illocute.models.students.student:Student",
    "encoder": "illocute.models.encoders.encoder:Encoder",
    "kernel": "illocute.models.encoders.kernel:KernelEncoder",
    "linear": "illocute.models.students.linear:LinearModel",
    "dialogue": "illocute.models.students.dialogue:DialogueModel",
    "hierarchical": "illocute.models.students.hierarchical:Hierarchical",
    "char-bilstm": "illocute.models.korean_paper.text:CharacterLstm",
    "char-cnn": "illocute.models.korean_paper.text:CharacterCnn",
    "speech": "illocute.models.korean_paper.multimodal:Speech",
    "multimodal": "illocute.models.korean_paper.multimodal:MultiModal",
    "prosody": "illocute.models.acoustic.prosody:Prosody",
    "rules": "illocute.models.rule_based.rules:Rules",
    "cascade": "illocute.models.cascade:Cascade",
    "contour": "illocute.models.acoustic.contour:Contour",
    "intonation": "illocute.models.acoustic.intonation:Intonation",
}


def bundled() -> dict[str, Path]:
    return dict(sorted((f.parent.name, f.parent) for f in BUNDLED.glob(f"*/{folder.CONFIG}")))


def default_for(language: str) -> str:
    """The bundled model that is named after a language, or else the multilingual one."""
    return language if language in bundled() else DEFAULT_MODEL


def locate(model: str | os.PathLike[str]) -> Path:
    path, shipped = Path(model).expanduser(), bundled()
    if isinstance(model, str) and model in shipped:
        if (path / folder.CONFIG).is_file() and not path.samefile(shipped[model]):
            raise IllocuteError(
                f"{model}: both a bundled model and a model folder here have this name; "
                f"write ./{model} for the folder, or {shipped[model]} for the bundled model"
            )
        return shipped[model]
    if not path.exists():
        raise IllocuteError(
            f"{model}: unknown model; give a model folder, a rule file or a bundled name: "
            + ", ".join(shipped)
        )
    return path


def load(model: str | os.PathLike[str], preprocessors: Preprocessors | None = None) -> Model:
    preprocessors = preprocessors or Preprocessors()
    if _is_rule_file(path := locate(model)):
        return pkgutil.resolve_name(KINDS["rules"]).of_file(path, preprocessors)
    with _opened(model) as (path, config):
        if config.kind not in KINDS:
            raise IllocuteError(
                f"{path}: unknown model kind '{config.kind}'; this release has {', '.join(KINDS)}"
            )
        kind = pkgutil.resolve_name(KINDS[config.kind])
        loaded: Model = kind.read(config.folder_of_files(path), config, preprocessors)
        loaded.card, loaded.confusions = folder.read_card(path), confusions.kept_in(path)
        loaded.min_score = config.min_score
    return loaded


class Description(msgspec.Struct):
    name: str
    kind: str
    labels: tuple[str, ...]
    size: int
    """In bytes."""
    card: str


def describe(model: str | os.PathLike[str]) -> Description:
    """What a model is, without loading its weights."""
    if _is_rule_file(path := locate(model)):
        rules = load(path)
        return Description(path.name, rules.kind, rules.labels, path.stat().st_size, rules.card)
    with _opened(model) as (path, config):
        files = folder.files(config.folder_of_files(path))
        size = sum(file.stat().st_size for file in files.values())
        return Description(
            path.name, config.kind, config.scheme.names, size, folder.read_card(path)
        )


def fingerprint(model: str | os.PathLike[str]) -> list[str]:
    """Checksums that change if the model's answers could."""
    path = locate(model)
    files = [path] if path.is_file() else folder.files(path).values()
    return [
        folder.checksum(file) for file in files if file.name not in (folder.CARD, confusions.FILE)
    ]


def _is_rule_file(path: Path) -> bool:
    return path.is_file() and path.suffix.lower() == ".json" and path.name != folder.CONFIG


@contextmanager
def _opened(model: str | os.PathLike[str]) -> Iterator[tuple[Path, folder.Config]]:
    path = locate(model)
    try:
        yield path, folder.read_config(path)
    except (ValueError, OSError) as error:
        raise IllocuteError(f"{path}: damaged model folder: {error}") from error
