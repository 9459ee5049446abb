from pathlib import Path

import pytest

from illocute.data.packed import ASKS, PLAIN
from illocute.data.utterances import Utterances
from illocute.features.languages import is_foreign
from illocute.training.augmentation import splice

GERMAN = ["Mach die Tür zu!", "Das Gesetz wurde gestern von der Regierung beschlossen."]


@pytest.mark.parametrize(
    ("texts", "language", "foreign"),
    [
        (GERMAN, "sv", True),
        (GERMAN, "de-AT", False),
        (GERMAN, "mul", False),
        (["불 꺼 줘"], "en", True),
        (["Shut the door."], "ko", True),
        (["Netflix", "불 꺼 줘", "3", ":)"], "ko", False),
        (["Vad kostar bilen?", "Jag vet inte.", "If you say so."], "sv", False),
        ([], "sv", False),
    ],
)
def test_only_plainly_foreign_texts_count(texts, language, foreign):
    assert is_foreign(texts, language) is foreign


def test_the_command_says_so_once_and_names_multi(run):
    for name in ("a.txt", "b.txt"):
        Path(name).write_text("\n".join(GERMAN), "utf-8")
    result = run("tag", "a.txt", "b.txt", "-m", "sv")
    assert result.status == 0 and result.err.count("the model multi") == 1
    assert not run("tag", "-m", "sv", stdin=b"Vad kostar bilen?").err


def test_a_semicolon_asks_only_in_greek():
    endings = Utterances(["Πού είναι;", "Πού είναι\u037e", "x = 1;", ";"]).packed.endings
    assert endings.tolist() == [ASKS, ASKS, PLAIN, PLAIN]


def test_splices_cut_scripts_without_spaces_but_never_before_a_combining_mark():
    chinese = splice(["请把门关上", "今天天气很好"], 400, 0)
    assert any(text.startswith("请") and text.endswith("好") for text in chinese)
    thai = splice(["ปิดประตูด้วย", "วันนี้อากาศดี"], 80, 0)
    assert thai and not any(" " in text or text[0] in "ิูั้ี" for text in thai)
