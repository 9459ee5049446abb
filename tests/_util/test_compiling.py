import runpy
from pathlib import Path


def test_a_cache_from_another_release_is_made_anew(monkeypatch):
    monkeypatch.setattr("numba.config.CACHE_DIR", "")
    source = Path("loops.py").absolute()
    source.write_text(
        "from illocute._util.compiling import cached\nf = cached()(lambda x: x + 1)\n"
    )
    assert runpy.run_path(str(source))["f"](1) == 2
    (index,) = Path("__pycache__").glob("*.nbi")
    content = index.read_bytes()
    assert b"numba.core" in content
    index.write_bytes(content.replace(b"numba.core", b"numba.gone"))
    assert runpy.run_path(str(source))["f"](1) == 2 and b"numba.gone" not in index.read_bytes()
