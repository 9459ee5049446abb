"""Tell what an utterance does: assert, ask, order or exclaim."""

import os
from typing import TYPE_CHECKING

from illocute.errors import IllocuteError

if TYPE_CHECKING:
    from illocute.models.base import Model

__all__ = ["IllocuteError", "load"]
__version__ = "0.1.0"


def load(model: str | os.PathLike[str]) -> "Model":
    """Load a bundled model by its name, or a model folder by its path. Nothing is downloaded."""
    from illocute.models import loader

    return loader.load(model)
