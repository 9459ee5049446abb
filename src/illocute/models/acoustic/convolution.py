"""The convolution over pitch curves that the kind `prosody` is built of."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def convolve(
    states: np.ndarray, weights: np.ndarray, bias: np.ndarray, stride: int, padding: int = 0
) -> np.ndarray:
    """As `torch.conv1d`, of (channels, time) by (outputs, channels, width).

    Leading axes, for recordings or for an ensemble's members, are broadcast.
    """
    if padding:
        states = np.pad(states, [(0, 0)] * (states.ndim - 1) + [(padding, padding)])
    windows = sliding_window_view(states, weights.shape[-1], -1)[..., ::stride, :].swapaxes(-1, -2)
    columns = windows.reshape(*windows.shape[:-3], -1, windows.shape[-1])
    return weights.reshape(*weights.shape[:-2], -1) @ columns + bias[..., None]
