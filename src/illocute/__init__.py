"""Tell what an utterance does: assert, ask, order or exclaim."""

from typing import TYPE_CHECKING

from illocute.api import convert, evaluate, load, read, tag, train
from illocute.errors import IllocuteError

__all__ = ["IllocuteError", "convert", "evaluate", "load", "read", "tag", "tag_files", "train"]
__version__ = "0.1.0"

if TYPE_CHECKING:
    from illocute.pipeline.tagging import tag_files
else:

    def __getattr__(name):
        if name != "tag_files":
            raise AttributeError(f"module 'illocute' has no attribute '{name}'")
        from illocute.pipeline.tagging import tag_files

        return tag_files

    def __dir__():
        return sorted({*globals(), *__all__})
