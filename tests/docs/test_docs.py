import re
from pathlib import Path

import pytest

import illocute
from illocute.data.scheme import Scheme
from tests.support.parses import ASKS, record
from tests.support.paths import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def blocks(language):
    pattern = re.compile(rf"```{language}\n(.*?)```", re.DOTALL)
    return [block for page in PAGES for block in pattern.findall(page.read_text("utf-8"))]


@pytest.mark.parametrize("code", blocks("python"), ids=lambda code: str(len(code)))
def test_python_examples_run(code):
    names = {}
    exec(code, names)
    assert "assert " in code or names["model"].labels


def test_scheme_example_loads():
    scheme, _ = blocks("json")
    Path("scheme.json").write_text(scheme)
    assert Scheme.load("scheme.json").find("Q") == 0


def test_rule_file_example_loads():
    _, rules = blocks("json")
    Path("rules.json").write_text(rules, "utf-8")
    assert illocute.load("rules.json").tag([record(ASKS)]).labels == ["question"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
