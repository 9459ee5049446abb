from pathlib import Path

import pytest

from illocute import IllocuteError
from illocute.data.scheme import Scheme


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        (b'{"name": "s"\n "labels": []}', "line 2, column 2: this is not JSON: a comma or"),
        (b'{"name": "s",}', "comma"),
        (b'{"name": "\xe5"}', "the file must be saved as UTF-8"),
        (b'["a", "b"]', "the file must be an object in { } with the keys name, labels,"),
        (b'{"labels": []}', "the file needs the key 'name'"),
        (b'{"labels": ["a"]}', "entry 1 of 'labels' must be an object in { } with the keys name,"),
        (
            b'{"labels": [{"name": "a"}, {"description": ""}]}',
            "entry 2 of 'labels' has the unknown key 'description'; the keys are name, definition",
        ),
        (
            b'{"labels": [{"name": "a", "aliases": "b"}]}',
            "'aliases' of entry 1 of 'labels' must be a list in [ ], not a text in quotes",
        ),
        (b'{"question_mark": {"a": 1}}', "'question_mark' must be a text in quotes"),
        (b'{"name": "s", "labels": []}', "a scheme needs at least two labels"),
    ],
)
def test_a_schemes_faults_are_told_in_plain_words(written, cause):
    Path("s.json").write_bytes(written)
    with pytest.raises(IllocuteError) as raised:
        Scheme.load("s.json")
    assert cause in str(raised.value) and "`" not in str(raised.value)
