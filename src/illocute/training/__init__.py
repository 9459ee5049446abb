"""Fitting teachers and students: the only part of the package that needs PyTorch to learn."""

from illocute.errors import needs_extra

with needs_extra("train", "Training"):
    import tokenizers  # noqa: F401
    import torch  # noqa: F401
