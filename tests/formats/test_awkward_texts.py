"""Any text goes through a table or a corpus format and back, or the format's limit is named."""

import json
import unicodedata
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, example, given, settings
from hypothesis import strategies as st

from tests.support.specimens import column, put, records

AWKWARD = [*"'=+-@ \t\n\r\",;|#<>&_\\1\ufeff\0", "text", "_x0041_", "&amp;", "क्या", "น้ำ", "👩‍👧"]
TEXT = st.lists(st.sampled_from(AWKWARD) | st.characters(codec="utf-8"), max_size=7).map("".join)
EXACT = ["parquet", "xlsx"]


@pytest.mark.parametrize("alone", [True, False])
@pytest.mark.parametrize("suffix", [*EXACT, "csv", "tsv", "conllu", "xml", "vrt"])
@settings(
    max_examples=40,
    phases=[Phase.explicit, Phase.generate],
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(texts=st.lists(TEXT, min_size=1, max_size=3))
@example(texts=["- Vad?", "-Ja", "+1 på den", "@anna", "=1+1", "'=redan", "-5", "'-5", "''"])
@example(texts=["कितना है?", "ปิดประตู", "3.5", "كم السعر؟"])
@example(texts=["a, b", "a; b", "a|b", "a\tb", ""])
def test_any_text_comes_back(run, suffix, alone, texts):
    rows = [{"text": t} if alone else {"n": n, "text": t} for n, t in enumerate(texts)]
    if alone and suffix == "xlsx" and not all(map(str.strip, texts)):
        return  # an empty row of a sheet is no record
    Path(target := f"out.{suffix}").unlink(missing_ok=True)
    result = run("convert", put("in.jsonl", "\n".join(map(json.dumps, rows))), "-o", target)
    if result.err:
        assert suffix not in EXACT and suffix in result.err.lower().replace("-", "")
        assert any(map(has_more_than_words, texts)) or suffix == "vrt"
    else:
        assert column(records(run, target), "text") == texts


def has_more_than_words(text):
    controls = any(unicodedata.category(c) in ("Cc", "Cf", "Cn") for c in text)
    return controls or text != " ".join(text.split())
