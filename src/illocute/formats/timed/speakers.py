"""Telling a speaker's name from other words before a colon, in transcripts and subtitles."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from illocute.data.scheme import spelling
from illocute.errors import warn

CLOCK = r"\d++:\d[\d:.,]*+"
DATE = r"\d{1,4}[./-] ?\d{1,2}(?:[./-] ?\d{1,4})?\.?"
HALF_DAY = r"(?:\s?[AaPp][Mm]\b)?+"
TIME = rf"\[[\d:.,]++\]|[\[(]{CLOCK}{HALF_DAY}(?:[ ]*+[-–>]++[ ]*+{CLOCK})?[\])]"
NAME = rf"""(?:(?![\[(]{CLOCK})[^\s:：?!;"*？！，。]{{1,40}}+\s*+){{1,8}}+|\?{{1,3}}"""
NAMED = rf"\**+(?P<speaker>{NAME})(?:{TIME})?+\**+(?!(?<=\d):\d\d|://|:\\)[:：](?:\*\*(?=\s))?+"
"""What may be a name, and a colon that is not that of a time, an address or a path."""
DIRECTION_MARKS = dict.fromkeys([0x200E, 0x200F, *range(0x202A, 0x202F), *range(0x2066, 0x206A)])
USUAL = 1 / 3
"""Where this share of the lines have a name, one that stands only once is believed too."""
NEARLY_ALL = 0.8

_LEAD_INS = re.compile(
    r"""(?:\w+_)?(?:notes?|example|warning|reminder|update|tip|news|thing|items?|list)(?:_\d+)?
    |n\.?b\.?|p\.?p?\.?s\.?|e\.g\.|i\.e\.|re|fyi|btw|todo|edit|caution|attention|important|hint
    |remember|summary|subject|topic|title|date|time|location|duration|agenda|source|link|url
    |error|result|problem|reason|conclusion|attendees|participants|speakers|(?:step|part)_\d+
    |(?:ok|okay|yes|no|well|so|now|also|but|and|or|look|listen|please|first|second|third|next|then
      |again|anyway|however|plus|besides|instead|meanwhile|sorry|wait|right|oh|hey|yeah|namely
      |\w\w+(?:al|ous|ive|ful|ent|ant|st|te|ed|ing|ab|ib|nd|nk|ar|ad|ef|mp|rt|ct)ly)(?:,.*)?
    |\w{3,}(?:ligen|weise|lich|amente|ellement|eusement)|übrigens|vraiment|bref|alors|donc|bueno|pues
    |obs|notera|anm|anmärkning|exempel|varning|viktigt|tips|datum|plats|okej|alltså|nej|huom|merk
    |hinweis|achtung|anmerkung|beispiel|wichtig|remarque|exemple|nota|ejemplo|aviso|ojo|atención
    |importante|esempio|attenzione|exemplo|atenção|opmerking|let_op|uwaga|przykład|poznámka
    |примечание|внимание|например|пример|важно|σημείωση|ملاحظة|مثال|הערה|नोट|หมายเหตุ
    |참고|주의|예|예시|메모|공지|注|注意|备注|備註|備考|例|例如|比如|提示|メモ|.+[说說问問是]|[他她我].*道""",
    re.VERBOSE,
)
"""Words that introduce what follows them, as `spelling` gives them."""
_HEADWORDS = re.compile(
    r"""(?:question|answer|translation|correction|quote|rule|fact|idea|plan|goal|aim|task|action
    |decision|solution|option|status|context|background|comment|disclaimer|spoiler|breaking|bonus
    |lesson|chapter|episode|scene|section|point|number|total|price|address|phone|e_?mail|password
    |verdict|outcome|cause|effect|moral|motto|theme|headline|caption|label|sign|cost|score|method
    |purpose|issue|catch|downside|upside|pros?|cons?|takeaway|bottom_line|forecast|weather|evidence
    |proof|truth|secret|trick|advice|target|deadline|budget|menu|recipe|symptoms?|damage
    |[a-z]{4,}(?:tion|sion|ment|sis|ology)s?
    |fråga|svar|regel|beslut|frage|antwort|fazit|réponse|pregunta|respuesta|вопрос|ответ|질문|결론)
    (?:_\d+)?""",
    re.VERBOSE,
)
"""Nouns that mostly head a remark, but can mark the turns of an interview."""
_OF_A_CLAUSE = re.compile(
    r"\b(?:i|you|he|she|it|we|they|is|are|was|were|this|that|said|says|asked|follows|following"
    r"|jag|han|hon|vi|det|är|sa|säger|ich|ist|sagte|est|dit|es|dijo)\b",
    re.IGNORECASE,
)
_IN_A_NAME = re.compile(
    r"van|von|de[lnr]?|d[aiou]s?|l[ae]|a[fl]|bin|ibn|te[nr]|y|of|the|and|med\.|(?:al|el|d)\W.+"
    r"|(?:wo)?man|boy|girl|child|speaker|voice|one|two|three|[a-z]|i[A-Z].+"
)
"""Words in lower case that a name or a role can have."""


def bare(name: str) -> str:
    """A name without brackets around it, and without the marks that only set its direction."""
    name = " ".join(name.translate(DIRECTION_MARKS).split())
    return name[1:-1].strip() if re.fullmatch(r"\[[^\]]+\]|<[^>]+>", name) else name


def _words(name: str) -> list[str]:
    """Those that make the name, without a remark such as `(she/her)`."""
    return re.sub(r"(?<=.)[(\[（].*", "", name).split()


def looks_like_a_name(name: str) -> bool:
    """Whether it is written as names are. In a script without capitals, any few words are."""
    words = _words(name)
    return (
        0 < len(words) <= (4 if name.upper() == name.lower() else 6)
        and not _LEAD_INS.fullmatch(spelling(name))
        and any(unicodedata.category(c)[0] in "LN" or c == "?" for c in name)
        and (
            all(not word[0].islower() or _IN_A_NAME.fullmatch(word) for word in words)
            or len(words) == 1
            or (len(words) == 2 and name.islower() and not _OF_A_CLAUSE.search(name))
        )
    )


def name_and_text(found: re.Match[str] | None) -> tuple[str, str] | None:
    """For a line that a pattern with a `speaker` was tried on."""
    return (found["speaker"], found.string[found.end() :]) if found else None


class Speakers:
    """Judges the names of one file, by their form and by how often they stand in a sample of it."""

    def __init__(self, sample: Sequence[tuple[str, str] | None], expected: bool = False) -> None:
        """`sample` has for each line what may be a name, and the text after it.

        `expected`: most lines should have a name.
        """
        found = [(name, text.lstrip()[:1]) for name, text in filter(None, sample)]
        keys = [spelling(bare(name)) for name, _ in found]
        self._counts = Counter(keys)
        names = Counter(name for name, _ in found)
        named = sum(n for name, n in names.items() if looks_like_a_name(name))
        regulars = [name for name, count in names.items() if count > 1 and looks_like_a_name(name)]
        is_prose = not (regulars or any(sample[:3])) and named < USUAL**2 * len(sample)
        self._usual = (expected and not is_prose) or named >= USUAL * len(sample)
        self._all_named = named > 1 and len(found) == len(sample)
        initials = dict(zip(keys, (initial for _, initial in found), strict=True))
        regular = [x for key, (_, x) in zip(keys, found, strict=True) if self._counts[key] > 1]
        capitals = sum(map(str.isupper, regular)) >= max(NEARLY_ALL * len(regular), 2)
        self._begin_a_sentence = {key for key, initial in initials.items() if initial.isupper()}
        self._run_on = {key for key, initial in initials.items() if capitals and initial.islower()}
        self._has_regulars = len(regulars) > 1
        self._in_capitals = self._has_regulars and all(map(str.isupper, regulars))
        self._doubted: list[str] = []
        self._known: set[str] = set()
        self._names: dict[str, str] = {}

    def name_in(self, written: str, label: str = "") -> str | None:
        """The speaker's name, or None if these words belong to the text.

        On a line with a `label`, tagging has put a name, so one that stands once is believed.
        """
        if written not in self._names and self._is_name(written.strip(), bool(label)):
            self._names[written] = bare(written)
            self._known.add(spelling(bare(written)))
        return self._names.get(written)

    def report(self, file: str) -> None:
        if self._doubted:
            names = ", ".join(map(repr, self._doubted[:10]))
            warn(f"{file}: taken for speakers, though each stands only once: {names}")

    def _is_name(self, written: str, is_labelled: bool) -> bool:
        name = bare(written)
        key = spelling(name)
        count = self._counts[key]
        is_regular = key.endswith(("ly", "lich")) and count > max(2, self._counts.total() / 20)
        # Charly and Ehrlich only end as adverbs do.
        if key in self._known or (_LEAD_INS.fullmatch(key) and not is_regular):
            return key in self._known
        recurs = is_labelled or count > 1
        if _HEADWORDS.fullmatch(key) and self._counts.total() > 2:
            return recurs
        if not looks_like_a_name(name) or "," in "".join(_words(name)):
            stands_as_one = self._all_named and key in self._begin_a_sentence
            return self._usual and (recurs or stands_as_one) and not _OF_A_CLAUSE.search(name)
        caseless = name.upper() == name.lower()
        in_capitals = "".join(_words(name)).isupper()
        if recurs or written.startswith("[") or in_capitals or (caseless and name.isalpha()):
            return True
        if not (self._usual and name.isalpha()):
            return self._usual
        if key in self._run_on or self._in_capitals:
            return False
        self._doubted += [name] * (self._has_regulars and count == 1)
        return True
