import json
import shutil
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from illocute.data.packed import code_points_of
from illocute.errors import IllocuteError
from illocute.features.gap_rules import CUT, JUDGE
from illocute.models import folder
from illocute.models.students.segmenter import Segmenter, bundled_segmenter

STORED = Path(__file__).parents[1] / "stored"

# A bar stands where a text is to be cut.
PROSE = """
"The shop is shut. |Can we go home? |I am cold."
"Is it far?" Tom asked.
'Is it far?' she said.
"Is it far?" |Nobody knew the way.
We met in 's-Gravenhage. |Were you there? |Call me. |It was the ''best'' day.
Who? |I wasn't expecting anyone.
Kim? |Are you sure?
Yes. |She said it was urgent.
Dr. Smith met Mrs. Jones at 3 p.m. on Jan. 5 in Rome. |They talked.
J. K. Rowling lives near St. Andrews, and I think she likes it there but I do not know.
The U.S. Army bought pens, paper, etc. and left. |It cost $3.50, i.e. nothing.
He lives in the U.S. |She does not.
See https://example.org/a.b?Q=1!x or mail a.b@example.org. |Version 2.0.1 is out.
Well, yes, I think so; what do you think, is it true?
I was... not sure (really!) about it. |(Nobody was.) |So we left.
Great! :D |See you soon 😀 |Bring the dog.
I ❤️ this town.
Vi ses kl. 5 i morgon. |Ta t.ex. bussen. |Det kostar ca. 30 kr.
Vad betyder t.ex. det här ordet?
Hon log. |”Kommer du?” frågade hon. |Jag vet inte.
Am 3. Oktober kommt z. B. Prof. Weber. |„Wirklich?“, fragte sie. |„Ja.“ |Dann ging er.
Il a dit : « Viens ici ! » |Tu viens ? |« Oui. »
Hola, Sra. García. |¿Cómo está? |¡Qué bien!
— Ты придёшь? — спросил он. |— Да, т. е. завтра.
Τι κάνεις; |Είμαι καλά.
هل أنت بخير؟ |نعم، أنا بخير.
आप कैसे हैं? |मैं ठीक हूँ। |डॉ. शर्मा घर पर हैं।
你好吗？|我很好。|“我们走吧。”|他有3.5元。
「行きますか？」と彼は聞いた。|はい、行きます。
오늘 뭐 먹을까?😀 |나 배고파요
날씨 좋네요~✨ |산책 갈까요?⚽
비가 온다.|우산 있어?|빨리 와.
좋아❤️ |정말\u200b 좋다. |너는?
""".strip().split("\n")
BARE = """
밥 먹었어 |나는 아직 안 먹었어 |같이 먹을래
the shop is closed |what do you want to do
ich habe hunger |was gibt es zu essen
สวัสดีครับ |คุณชื่ออะไร
我很累|你想吃什么
please turn off the lights in the kitchen
""".strip().split("\n")
TALK = """
okay |so that's the plan |do you have any questions
okay. |so that's the plan. |do you have any questions?
""".strip().split("\n")


def cut(text, talk=False):
    return bundled_segmenter().split([text], talk).texts


def check(marked, talk=False):
    assert cut(marked.replace("|", ""), talk) == [part.strip() for part in marked.split("|")]


@pytest.mark.parametrize("marked", PROSE + BARE)
def test_sentences(marked):
    check(marked)
    if not any("가" <= character <= "힣" for character in marked):
        check(unicodedata.normalize("NFD", marked))


@pytest.mark.parametrize("marked", TALK + PROSE[:17])
def test_talk_is_cut_into_acts_and_prose_still_into_sentences(marked):
    check(marked, True)


def test_a_hesitation_opens_a_written_sentence_to_cuts_in_talk_alone():
    said = "Okay, so um that's the plan, do you have any questions?"
    codes = code_points_of([said, said.replace(" um", "")])
    for talk, judged in ((True, [10, 0]), (False, [0, 0])):
        words, rulings, _ = bundled_segmenter().judge(*codes, talk)
        assert np.add.reduceat(rulings == JUDGE, words.offsets[:-1]).tolist() == judged


@pytest.mark.parametrize(
    "marked",
    [
        "숙제를 끝냈어 |이제 놀러 가자",
        "어제 도착했어요 |내일 다시 떠나요",
        "처음 뵙겠습니다 |잘 부탁드립니다",
        "숙제 끝냈어 안 끝냈어",
        "벌써 끝냈어 숙제를",
        "그 빵 맛있어 보여서 샀지",
        "이 길이 아니다 싶으면 돌아와",
        "영어 단어 몇 개 외웠니",
        "나는 “다 끝냈어” 하고 말했다",
        "숙제를 끝냈어 이제 놀러 가자.",
    ],
)
def test_a_final_ending_cuts_korean_that_has_no_marks(marked):
    text = marked.replace("|", "")
    words, rulings, _ = bundled_segmenter().judge(*code_points_of([text]), False)
    assert words.cuts[rulings == CUT].tolist() == [at for at, x in enumerate(marked) if x == "|"]


def test_a_blank_line_always_cuts_and_a_wrapped_line_never():
    assert cut("A title\n\nand more") == ["A title", "and more"]
    wrapped = "This line is long enough to have been wrapped, I think\nWe said."
    assert cut(wrapped) == [wrapped]
    assert cut("Hi Tom\nCan you come?") == ["Hi Tom", "Can you come?"]


@given(
    st.lists(st.text("aB я1.?!;:)\"'“«-—\n\u0301\u200b😀好。ก가\ud800", max_size=30), max_size=4),
    st.booleans(),
)
def test_only_spaces_are_lost(texts, talk):
    parts = bundled_segmenter().split(texts, talk)
    assert sorted(set(parts.rows)) == list(range(len(texts)))
    kept = [""] * len(texts)
    for part, row, start, end in zip(*parts, strict=True):
        assert part == texts[row][start:end] == part.strip()
        assert part or not texts[row].strip()
        kept[row] += part
    assert ["".join(text.split()) for text in kept] == ["".join(text.split()) for text in texts]
    assert parts.texts == [part for text in texts for part in cut(text, talk)]


@pytest.mark.parametrize("talk", [False, True])
def test_a_long_text_is_cut_alike_throughout(talk):
    said = ["it is late.", "what do you want to do?", "i am tired."]
    assert cut(" ".join(said * 2000), talk) == said * 2000


def test_a_stored_segmenter_gives_the_scores_it_gave():
    stored = json.loads((STORED / "segmenter-v1.json").read_text("utf-8"))
    segmenter = Segmenter.read(STORED / "segmenter-v1")
    for talk, scores in zip((False, True), stored["scores"], strict=True):
        found = segmenter.judge(*code_points_of(stored["texts"]), talk)[2]
        assert np.allclose(found, scores, atol=1e-3)


@pytest.mark.parametrize(
    "name, change",
    [
        ("format_version", lambda x: x + 1),
        ("keys", lambda x: x[1:]),
        ("talk_keys", lambda x: x[1:]),
        ("talk_hidden", lambda x: x[1:]),
        ("characters", lambda x: x | 31),
        ("listed_kinds", lambda x: x + 9),
    ],
)
def test_a_damaged_segmenter_is_refused(name, change):
    path = Path(shutil.copytree(STORED / "segmenter-v1", "copy"))
    arrays = Segmenter.read(path).arrays
    folder.write_arrays(path, arrays | {name: change(arrays[name])})
    with pytest.raises(IllocuteError, match="cannot read the segmenter"):
        Segmenter.read(path)


def test_talk_is_not_cut_after_a_middle_initial():
    check("We asked James D. Conrey about it. |He had read Susan B. Anthony.", talk=True)
