"""From a chart to SVG, PDF or PNG, in one style and with fonts that have its letters."""

import io
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, NamedTuple

import matplotlib.style
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

from illocute.errors import IllocuteError

WIDTH = 7.0
"""Inches: the width of a journal's page."""
INK, SOFT, PALE = "#1e2423", "#646c6a", "#a9cfca"
COLOURS = ("#1f625c", "#c2571a", "#4a56b8", "#8a7300", "#a03c78", "#555555")
MARKERS = "osD^vP"
"""They tell series apart in black and white."""
FONT = "DejaVu Sans"
_STYLE = {
    "text.parse_math": False,  # a user's "$5 or $6" is no formula
    "svg.fonttype": "none",
    "svg.hashsalt": "illocute",
    "font.size": 8,
    "axes.titlesize": 9,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.edgecolor": SOFT,
    "grid.color": "#e1dfd8",
    "figure.labelsize": 8,
    "figure.constrained_layout.use": True,
    "figure.constrained_layout.wspace": 0.04,
    "legend.frameon": False,
    "savefig.dpi": 300,
}
_UNDATED: dict[str, dict[str, Any]] = {
    "svg": dict.fromkeys(("Creator", "Date", "Format", "Type")),
    "pdf": {"CreationDate": None},
    "png": {},
}


class Chart(NamedTuple):
    title: str
    caption: str
    draw: Callable[[], Figure]


def rendered(chart: Chart, form: str) -> bytes:
    """An SVG keeps its text as text, for the viewer's fonts. The others need this machine's."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Glyph \d+ .*missing|Matplotlib currently does not")
        figure = chart.draw()
        if form != "svg" and (more := _fonts_for(x.get_text() for x in figure.findobj(Text))):
            # Publishers prefer TrueType in a PDF, but not every font can be embedded as that.
            matplotlib.rcParams.update({"font.family": [FONT, *more], "axes.titleweight": 400})
            figure = chart.draw()
        else:
            matplotlib.rcParams["pdf.fonttype"] = 42
        figure.savefig(written := io.BytesIO(), format=form, metadata=_UNDATED[form])
    return written.getvalue()


def _fonts_for(texts: Iterable[str]) -> list[str]:
    """Installed families with the letters that our own font lacks."""
    letters = {ord(x) for text in texts for x in text if x.isprintable()}
    missing = letters - FT2Font(font_manager.findfont(FONT)).get_charmap().keys()
    families = []
    for path in sorted(font_manager.findSystemFonts() if missing else (), key=_preference):
        with suppress(RuntimeError, OSError):  # a font that Matplotlib cannot use
            font = FT2Font(path)
            if font.scalable and (found := missing & font.get_charmap().keys()):
                font_manager.fontManager.addfont(path)
                families.append(font.family_name)
                missing -= found
        if not missing:
            break
    if missing:
        raise IllocuteError(
            f"no installed font has '{''.join(map(chr, sorted(missing)[:10]))}'; install one for "
            "that script, such as a Noto font, or write SVG or HTML, which use the viewer's fonts"
        )
    return families


def _preference(path: str) -> tuple[bool, bool, str]:
    return "sans" not in path.lower(), "regular" not in path.lower(), path
