import doctest
import inspect
from pathlib import Path

import pytest

import illocute
from tests.docs import reference

FUNCTIONS = [name for name in illocute.__all__ if name.islower()]


def test_the_page_is_current():
    assert reference.PAGE.read_text("utf-8") == reference.page(), "python -m tests.docs.reference"


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.usefixtures("short_training")
def test_each_function_is_described_whole_and_its_example_runs(name):
    function = getattr(illocute, name)
    _, sections = reference.parts(function)
    described = [argument.lstrip("*") for argument in reference.arguments(sections["Args"])]
    assert described == list(inspect.signature(function).parameters) and sections["Returns"]
    names = {"illocute": illocute, "Path": Path}
    example = doctest.DocTestParser().get_doctest(sections["Example"], names, name, None, 0)
    failed, tried = doctest.DocTestRunner().run(example)
    assert tried and not failed
