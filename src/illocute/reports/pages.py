"""Reports as figures, and as single HTML files with no script and nothing to fetch."""

import re
from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePath
from typing import TYPE_CHECKING, TypeVar

import jinja2
from markupsafe import Markup

from illocute.errors import IllocuteError
from illocute.evaluation.comparison import ModelComparison
from illocute.evaluation.metrics import Evaluation
from illocute.evaluation.report import TITLES, headline, with_interval
from illocute.reports import concordance, mistakes, tables
from illocute.reports.results import CorpusReport

if TYPE_CHECKING:
    from illocute.reports.charts.rendering import Chart

MOST_LISTED = 200
"""Groups in a page's table."""

T = TypeVar("T")


def _data_address(data: bytes, kind: str) -> str:
    return f"data:{kind};base64,{b64encode(data).decode()}"


def _svg(chart: "Chart") -> tuple[Markup, str]:
    """As an element of the page, and as the address of a file to save."""
    from illocute.reports.charts.rendering import rendered

    file = rendered(chart, "svg")
    element = file[file.index(b"<svg") :].decode()
    element = re.sub(r' xmlns(:xlink)?="[^"]*"', "", element, count=2)
    return Markup(element), _data_address(file, "image/svg+xml")


def _render(template: str, files: Iterable[str], **values: object) -> str:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("illocute.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"f": format, "svg": _svg, "data_address": _data_address}
    names = list(dict.fromkeys(PurePath(file).name for file in files))
    named = ", ".join(names[:3]) + f" and {len(names) - 3:,} more" * (len(names) > 3)
    return pages.get_template(template).render(values, files=named)


def without_paths(by_model: Mapping[str, T]) -> dict[str, T]:
    """Each model under the last part of its name, with a number if that is not its own."""
    names = [PurePath(name).name or "model" for name in by_model]
    own = (f"{x} [{at}]" if names.count(x) > 1 else x for at, x in enumerate(names, 1))
    return dict(zip(own, by_model.values(), strict=True))


def stats_page(report: CorpusReport, parts: Sequence[str]) -> str:
    from illocute.reports.charts.corpus import charts
    from illocute.reports.charts.parts import largest

    listed = largest([group.total for group in report.groups], MOST_LISTED)
    return _render(
        "stats.html",
        report.files,
        report=report,
        parts=parts,
        tables=tables,
        charts=charts(report),
        listed=[report.groups[at] for at in listed],
        most_rows=MOST_LISTED * len(report.labels),
    )


def stats_figure(report: CorpusReport, part: str, form: str) -> tuple[bytes, str]:
    """The main chart of a part, and its caption."""
    from illocute.reports.charts.corpus import charts
    from illocute.reports.charts.rendering import rendered

    if not (found := charts(report).get(part)):
        raise IllocuteError(f"there is no chart of the {part}; write a table or a page")
    return rendered(found[-1], form), f"{found[-1].title}. {found[-1].caption}"


def evaluation_page(found: ModelComparison) -> str:
    from illocute.reports.charts.evaluation import charts

    results, said = without_paths(found.models), without_paths(found.predictions)
    short, examples = dict(zip(found.models, results, strict=True)), found.examples
    return _render(
        "evaluation.html",
        (turn.file for turn in examples.utterances),
        results=results,
        short=short,
        charts=charts(results),
        errors={name: mistakes.surest_errors(name, said, examples) for name in said},
        longest=mistakes.LONGEST_TEXT,
        differences=found.differences,
        titles=TITLES,
        headline=headline,
        with_interval=with_interval,
    )


def evaluation_figure(results: Mapping[str, Evaluation], chart: str, form: str) -> bytes:
    from illocute.reports.charts.evaluation import charts
    from illocute.reports.charts.rendering import rendered

    return rendered(charts(without_paths(results))[chart], form)


def concordance_page(files: Sequence[str], note: str, hits: Sequence[concordance.Hit]) -> str:
    return _render("concordance.html", files, note=note, hits=hits, place=concordance.place)
