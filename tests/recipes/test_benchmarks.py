import importlib
import pkgutil

import pytest

import benchmarks


@pytest.mark.parametrize("name", [m.name for m in pkgutil.iter_modules(benchmarks.__path__)])
def test_benchmarks_import(name):
    try:
        module = importlib.import_module(f"benchmarks.{name}")
    except ModuleNotFoundError as error:
        if error.name not in ("fasttext", "ppi_py", "psutil", "sentencex"):
            raise
        pytest.skip("needs the bench extra")
    assert module.__doc__
