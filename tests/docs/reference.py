"""Write docs/reference.md from the docstrings of the public names."""

import inspect
import re
from textwrap import dedent

import illocute
from tests.support.paths import ROOT

PAGE = ROOT / "docs" / "reference.md"
HEAD = """# Python reference

The names at the top of the package. [Python](python.md) shows them at work, with models and
predictions. The examples assume `import illocute` and `from pathlib import Path`.

<!-- Made from the docstrings by `python -m tests.docs.reference`. -->
"""


def parts(value):
    """A docstring's summary, and its sections by their titles."""
    summary, *rest = re.split(r"^(Args|Returns|Example):\n", inspect.getdoc(value), flags=re.M)
    sections = zip(rest[::2], rest[1::2], strict=True)
    return summary.strip(), {title: dedent(text).strip() for title, text in sections}


def arguments(section):
    entries = re.split(r"\n(?! )", section)
    return dict(" ".join(entry.split()).split(": ", 1) for entry in entries)


def entry(name):
    value = getattr(illocute, name)
    summary, sections = parts(value)
    blocks = [f"## `illocute.{name}`", summary]
    if "Args" in sections:
        parameters, rows = inspect.signature(value).parameters, []
        for argument, meaning in arguments(sections["Args"]).items():
            default = parameters[argument.lstrip("*")].default
            default = "" if default is inspect.Parameter.empty else f"`{default!r}`"
            rows.append(f"| `{argument}` | {default} | {meaning} |")
        blocks.append("\n".join(["| parameter | default | meaning |", "|---|---|---|", *rows]))
    if "Returns" in sections:
        blocks.append(f"**Returns.** {sections['Returns']}")
    if "Example" in sections:
        blocks.append(f"```pycon\n{sections['Example']}\n```")
    return "\n\n".join(blocks)


def page():
    names = sorted(illocute.__all__, key=lambda name: (name[0].isupper(), name))
    return "\n".join([HEAD, *(entry(name) + "\n" for name in names)])


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
