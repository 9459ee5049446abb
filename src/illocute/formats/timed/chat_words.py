"""Between a main tier of CHAT and ordinary text."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any

import pylangacq

from illocute.formats.corpus_xml.sentences import spelt_out
from illocute.formats.timed.non_speech import is_non_speech

AT_ONCE = 2_000
_MARK = "[\x15•·∙●␕]"
BULLET = re.compile(
    rf'(?:{_MARK}(?:%\w+:"[^"]*"_)?|(?<=[.?!\]]\s))(\d{{1,12}})_(\d{{1,12}})-?(?:{_MARK}|$)'
)
"""As CLAN saves one, as it prints one, or at the line's end with its marks lost in copying."""
_MISREAD = re.compile(
    r"&(?:\*|[{}][ln]=)[^\s<>]*+"  # another speaker's word; the start or end of a long event
    r"|(?<=[⌈⌉⌊⌋])\d|(?<=\S)\$[\w:]++|\[x \d{3,}\]"  # an overlap's number; a part of speech
    r"|[\x01\x02][\x01-\x08]|[↑↓⇗↗→↘⇘∞≋≈°∙⁎◉▁▔∆∇§∬☺♋Ϋ∲∮Ἡ⁇⤆⤇∾⁑〔〕ˈˌ]"
)
"""The codes that pylangacq would leave among the words."""
_MARKS = {"+...": "...", "+/.": "-", "+//.": "-", "„": ",", "‡": ","}
_UNSAID = re.compile(r"[&+]\S*|xxx|yyy|www")
_NO_WORD = re.compile(r"(?i:^(?:xxx?|yyy?|www?)$)|[0-9ΫἩˈˌ]")
_VARIANT = re.compile("[\uf900-\uffff]+")
"""Ligatures and forms of other widths, which CHAT's grammar does not take."""
_ASKS, _EXCLAIMS = "?؟\u037e፧", "!"


def parsed(content: str) -> Any:
    """Without the morphology, which we do not need and which is often misaligned."""
    return pylangacq.CHAT.from_strs(
        [content], parallel=False, mor_tier=None, gra_tier=None, strict=False
    )


def texts_of(mains: Sequence[str]) -> Iterator[str]:
    """What can be heard in each main tier."""
    for at in range(0, len(mains), AT_ONCE):
        plain = (_MISREAD.sub("", BULLET.sub(" ", main)) for main in mains[at : at + AT_ONCE])
        for utterance in parsed("".join(f"*A:\t{main}\n" for main in plain)).utterances():
            yield _text(utterance.audible or "")


def _text(audible: str) -> str:
    words = []
    for word in audible.split():
        word = _MARKS.get(word, word[-1] if word[0] == "+" and word[-1] in ".?!" else word)
        if not _UNSAID.fullmatch(word):
            word = re.sub(r"(?<=[^\W\d]):+|(?<=\w)~(?=\w)", "", word)
            words.append(re.sub(r"(?<=[^\d+_])[+_](?=\w)", " ", word))
    return spelt_out(words) if any(map(str.isalnum, "".join(words))) else ""


class _Kinds(dict[int, str]):
    """For `str.translate`: `w` for what can stand in a word of any script, and else itself."""

    def __missing__(self, code: int) -> str:
        c = chr(code)
        is_letter = unicodedata.category(c)[0] in "LMN" or c in "\u200c\u200d"
        return self.setdefault(code, "w" if is_letter else c)


_KINDS = _Kinds()
_TOKEN = re.compile(r"w+(?:['-]w+)*|(?<=w),(?= +w)")
_NUMBER = re.compile(r"(?<=[0-9])[.,:/](?=[0-9])")


def _plain(variants: str) -> str:
    return _VARIANT.sub("", unicodedata.normalize("NFKC", variants))


def main_tier(text: str) -> str:
    """Words and one terminator. A word that CHAT forbids, such as `3.5`, is `www [= 3.5]`."""
    text = "" if is_non_speech(text, captions=False) else text.replace("’", "'")
    text = _VARIANT.sub(lambda found: _plain(found[0]), text)
    kinds = _NUMBER.sub("0", text).translate(_KINDS)
    words = [text[slice(*found.span())] for found in _TOKEN.finditer(kinds)]
    words = [f"www [= {word}]" if _NO_WORD.search(word) else word for word in words]
    words = [w for at, w in enumerate(words) if w != "," or not words[at - 1].endswith("]")]
    marks = text[kinds.rfind("w") + 1 :]
    ending = next((end[0] for end in (_ASKS, _EXCLAIMS) if any(c in marks for c in end)), ".")
    return " ".join([*(words or ["0"]), "+..." if marks == "..." and words else ending])
