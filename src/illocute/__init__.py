"""Tell what an utterance does: assert, ask, order or exclaim."""

import os
from typing import TYPE_CHECKING

from illocute.errors import IllocuteError

if TYPE_CHECKING:
    from illocute.models.base import Model

__all__ = ["IllocuteError", "load"]
__version__ = "0.1.0"


def load(
    model: str | os.PathLike[str], *, parser: str | None = None, sentiment: str | None = None
) -> "Model":
    """Load a bundled model by its name, or a model folder or a rule file by its path.

    Rules that meet raw text use `parser`, a spaCy pipeline, and `sentiment`, a model of ours or
    from Hugging Face. Only that last one is ever downloaded.
    """
    from illocute.models import base, loader

    return loader.load(model, base.Preprocessors(parser, sentiment))
