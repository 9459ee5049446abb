from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from illocute.formats.catalogue import FORMATS

SAMPLES = {
    "text": "Vad då?\n\nGå hem.\n",
    "jsonl": '{"id":1,"text":"Vad då?"}\n{"text":"Gå.","speech_act":"a","b":[{}]}\n',
    "csv": 'text,speech_act\n"Vad, då?",question\nGå hem.,directive\n',
    "tsv": 'id\ttext\n1\t"Vad" då?\n2\tGå hem.\n',
    "conllu": "# text = Vad\n# speech_act = a\n1\tVad" + "\t_" * 8 + "\n\n1\tGå" + "\t_" * 8 + "\n",
    "3i4k": "1\tVad då?\n2\tGå hem.",
}
JUNK = st.sampled_from([*map(str.encode, '\n\r\t ",;{}#\\=\x0c\u2028'), b"", b"\xe5", b"\\ud800"])
EDITS = st.lists(st.tuples(st.integers(0, 70), st.integers(0, 9), JUNK), max_size=5)


@pytest.mark.parametrize("name", SAMPLES)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(edits=EDITS, target=st.sampled_from([n for n in FORMATS if not FORMATS[n].structured]))
def test_a_result_or_a_message_with_the_place(run, name, edits, target):
    content = SAMPLES[name].encode()
    for at, cut, junk in edits:
        content = content[:at] + junk + content[at + cut :]
    Path("in").write_bytes(content)
    result = run("tag", "in", "-m", "sv", "--format", name, "--to", target)
    assert result.status == 0 or result.err.splitlines()[-1].startswith("illocute: in, line ")
