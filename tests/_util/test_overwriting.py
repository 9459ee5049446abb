import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from illocute._util.overwriting import inputs_protected
from illocute.cli import main
from illocute.errors import IllocuteError
from illocute.formats.streams import open_output
from illocute.pipeline.tagging import tag_files
from tests.support.paths import STORED
from tests.support.voices import hummed


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def _inputs():
    shutil.copytree(STORED / "student-v1", "model")
    shutil.copy(STORED / "confusions-v1.json", "errors.json")
    rules = [{"speech_act": act, "blocks": []} for act in ("ask", "tell")]
    Path("rules.json").write_text(json.dumps({"language": "en", "rules": rules}))
    Path("a.csv").write_text("text,label\ncan you sing,ask\nyou can sing,tell\n")
    Path("b.csv").write_text("text\nyou can sing\n")
    Path("clips.csv").write_text(f"audio,label\n{hummed('a.wav', 'fall')},fall\n")
    Path("link.json").symlink_to("rules.json")
    os.link("b.csv", "hard.csv")


@pytest.mark.parametrize(
    "command",
    [
        "tag a.csv -m rules.json -o rules.json",
        "tag a.csv -m rules.json -o link.json",
        "tag a.csv -m model -o model/config.json",
        "tag a.csv -m model --to csv -o model/model.safetensors",
        "tag a.csv -m model --set-aside model/README.md -o out.csv",
        "tag a.csv b.csv -m model -o hard.csv",
        "tag a.csv b.csv -m model -o .",
        "tag clips.csv -m contour --to csv -o a.wav",
        "stats a.csv -m model --confusions errors.json -o errors.json",
        "evaluate a.csv -m model --html model/README.md",
        "evaluate a.csv -m model --save-confusions model/config.json",
        "corpus filter a.csv --not-in b.csv -o b.csv",
    ],
)
def test_no_command_replaces_what_it_reads(run, command):
    before = contents()
    result = run(*command.split())
    assert result.status == 1 and "would overwrite an input" in result.err
    assert contents() == before


@pytest.mark.parametrize("target", ["a.csv", "rules.json"])
def test_nor_does_it_add_to_one_by_redirection(monkeypatch, capsys, target):
    before = contents()
    with Path(target).open("a") as output, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", output)
        assert main(["tag", "a.csv", "-m", "rules.json"]) == 1
    assert "would overwrite an input" in capsys.readouterr().err and contents() == before


def test_any_file_that_is_opened_is_protected_until_the_run_ends():
    with pytest.raises(IllocuteError, match="overwrite"), inputs_protected(), open_output("a.csv"):
        text = Path("a.csv").read_text()
    assert Path("a.csv").read_text() == text
    with inputs_protected(), open_output("a.csv") as write:
        write(b"new")
    assert Path("a.csv").read_text() == "new"


def test_the_python_function_is_protected_too():
    with pytest.raises(IllocuteError, match="overwrite"):
        tag_files("model", "a.csv", "model/config.json")
