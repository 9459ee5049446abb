"""What charts share: names that fit, panels with a row for each name, and shaded matrices."""

import math
import textwrap
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from illocute.data.normalisation import evenly_spelt
from illocute.reports.charts.rendering import COLOURS, INK, MARKERS, WIDTH
from illocute.reports.tables import printable

LINE, MOST_LINES = 30, 3
"""Of a name, in narrow characters."""
LINE_HEIGHT, CHARACTER_WIDTH = 0.135, 0.062
"""Inches."""
MOST_NUMBERED = 14
"""A matrix with more labels has no room for numbers in its cells."""
_SHADES = LinearSegmentedColormap.from_list("shades", ["#ffffff", COLOURS[0]])


def largest(sizes: Sequence[int], most: int) -> list[int]:
    """Their places, in order."""
    return sorted(np.argsort(np.negative(sizes), stable=True)[:most].tolist())


def selection(drawn: int, count: int, which: str) -> str:
    """What a caption says if not all are drawn."""
    return f" Of {count:,}, the {drawn} {which} are drawn." * (drawn < count)


def fitted(names: Sequence[str], line: int = LINE) -> list[str]:
    """Wrapped. Those that are too long keep their start, and the part where they differ."""
    names = [printable(evenly_spelt(name)) for name in names]
    lines = [int(line * len(name) / _width(name)) if name else line for name in names]
    long = {name for name, own in zip(names, lines, strict=True) if len(name) > own * MOST_LINES}
    same = takewhile(lambda letters: len(set(letters)) == 1, zip(*long, strict=False))
    shared = len(list(same))
    for at, (name, own) in enumerate(zip(names, lines, strict=True)):
        if name in long:
            rest = name[max(min(shared - own // 2, len(name) - 2 * own), own) :]
            rest = rest if len(rest) <= 2 * own else f"{rest[:own]}…{rest[-own:]}"
            names[at] = f"{name[: own - 1]}…{rest}"
    counts = Counter(names)
    names = [f"{x} [{at}]" if counts[x] > 1 else x for at, x in enumerate(names, 1)]
    return list(map(textwrap.fill, names, lines))


def _width(text: str) -> float:
    return sum(1.7 if unicodedata.east_asian_width(x) in "WF" else 1 for x in text)


def _longest(names: Sequence[str]) -> float:
    return CHARACTER_WIDTH * max(_width(line) for name in names for line in name.split("\n"))


def panels(
    titles: Sequence[str], columns: int, height: float, **shared: bool
) -> tuple[Figure, list[Axes]]:
    """`height` is that of each, in inches, with its title and its axis."""
    rows = math.ceil(len(titles) / columns)
    columns = math.ceil(len(titles) / rows)
    figure = Figure((WIDTH, rows * height + 0.45))
    grid = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)  # type: ignore[call-overload]
    for axes, title in zip(grid, fitted(titles, 66 // columns), strict=False):
        axes.set_title(title)
        axes.tick_params(labelbottom=True)
    for axes in grid[len(titles) :]:
        axes.set_axis_off()
    return figure, grid[: len(titles)]


def row_panels(
    titles: Sequence[str], names: Sequence[str], series: int = 1
) -> tuple[Figure, list[Axes]]:
    """Each has a row for each fitted name, and all have one scale."""
    lines = max(name.count("\n") + 1 for name in names)
    row = max(LINE_HEIGHT * lines + 0.08, 0.12 * series + 0.08)
    columns = max(int((WIDTH - _longest(names)) / 1.05), 1)
    figure, grid = panels(titles, min(columns, 5), len(names) * row + 0.5, sharex=True, sharey=True)
    for axes in grid:
        axes.set_yticks(range(len(names)), names)
        axes.set_ylim(len(names) - 0.5, -0.5)
        axes.tick_params("y", length=0)
        axes.grid(axis="x")
    return figure, grid


def in_percent(axes: Axes, axis: str, suffix: str = "%", most: int = 4) -> None:
    own = axes.xaxis if axis == "x" else axes.yaxis
    own.set_major_locator(MaxNLocator(most, steps=[1, 2, 2.5, 5, 10]))
    own.set_major_formatter(FuncFormatter(lambda x, _: f"{round(100 * x, 6):g}{suffix}"))


def series_style(at: int) -> dict[str, Any]:
    at %= len(COLOURS)
    return {"color": COLOURS[at], "marker": MARKERS[at], "markersize": 3.5, "clip_on": False}


def dots(axes: Axes, series: Sequence[np.ndarray]) -> None:
    """Each series has a row of value, low and high for each row of the axes."""
    for at, rows in enumerate(series):
        places = np.arange(len(rows)) + (at - (len(series) - 1) / 2) * 0.7 / len(series)
        style = series_style(at)
        axes.hlines(places, rows[:, 1], rows[:, 2], color=style["color"], linewidth=1.2)
        axes.plot(rows[:, 0], places, linestyle="", **style)


def legend(figure: Figure, handles: Sequence, names: Sequence[str]) -> None:
    names = fitted(names, 40)
    columns = max(min(len(names), int(WIDTH / (_longest(names) + 0.6))), 1)
    lines = math.ceil(len(names) / columns) * max(name.count("\n") + 1 for name in names)
    figure.set_figheight(figure.get_figheight() + lines * LINE_HEIGHT)
    figure.legend(handles, names, loc="outside upper center", ncols=columns)


def matrices(
    counts: Mapping[str, np.ndarray], labels: Sequence[str], axes_names: tuple[str, str]
) -> Figure:
    """Each row as shares of its sum. Columns past the labels count in that, but are not drawn."""
    size, names = len(labels), fitted(labels)
    columns = 2 if size <= 8 and len(counts) > 1 else 1
    side = min((WIDTH - _longest(names) - 0.9) / columns, 0.55 * size)
    figure, grid = panels(list(counts), columns, side + 0.75 * _longest(names) + 0.6, sharey=True)
    if size <= 8 and columns == 1:
        figure.set_figwidth(side + _longest(names) + 0.9)
    font = min(8, 60 * side / size)
    for axes, matrix in zip(grid, counts.values(), strict=True):
        shares = (matrix / matrix.sum(1, keepdims=True).clip(1))[:, :size]
        edges = np.arange(size + 1) - 0.5
        mesh = axes.pcolormesh(edges, edges, shares, cmap=_SHADES, vmin=0, vmax=1)
        turned = 40 if size <= MOST_NUMBERED else 90
        slant: dict[str, Any] = {"ha": "right", "va": "center", "rotation_mode": "anchor"}
        axes.set_xticks(range(size), names, fontsize=font, rotation=turned, **slant)
        axes.set_yticks(range(size), names, fontsize=font)
        axes.set(ylim=(size - 0.5, -0.5), xlabel=axes_names[1])
        axes.tick_params("x", pad=6)
        axes.spines[:].set_visible(True)
        for row, column in np.argwhere(shares) if size <= MOST_NUMBERED else ():
            share = shares[row, column]
            text = "<1%" if share < 0.005 else f"{share:.0%}"
            colour = "white" if share > 0.6 else INK
            axes.text(column, row, text, ha="center", va="center", color=colour, fontsize=7)
    for axes in grid[::columns]:
        axes.set_ylabel(axes_names[0])
    if size > MOST_NUMBERED:
        bar = figure.colorbar(mesh, ax=grid, format=lambda x, _: f"{x:.0%}", shrink=0.4)
        bar.solids.set_rasterized(False)  # type: ignore[union-attr]
    return figure
