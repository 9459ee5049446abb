"""Tell what an utterance does: assert, ask, order or exclaim."""

from typing import TYPE_CHECKING

from illocute.api import compare, convert, evaluate, load, read, split, tag, train
from illocute.errors import IllocuteError

__all__ = [
    "IllocuteError",
    "LanguageModel",
    "compare",
    "convert",
    "evaluate",
    "load",
    "read",
    "split",
    "tag",
    "tag_files",
    "train",
]
__version__ = "0.2.0"

if TYPE_CHECKING:
    from illocute.pipeline.tagging import tag_files
    from illocute.training.language_model import LanguageModel
else:
    _LATE = {"tag_files": "pipeline.tagging", "LanguageModel": "training.language_model"}

    def __getattr__(name):
        if name not in _LATE:
            raise AttributeError(f"module 'illocute' has no attribute '{name}'")
        from importlib import import_module

        return getattr(import_module(f"illocute.{_LATE[name]}"), name)

    def __dir__():
        return sorted({*globals(), *__all__})
