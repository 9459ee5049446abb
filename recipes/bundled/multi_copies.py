"""Changed copies of a text that keep its act, so that they need no teacher."""

import random
import re
from collections import defaultdict
from collections.abc import Iterable

from illocute.training.augmentation import spaced_words
from recipes.data.multi.corpus import Item

VERB_LAST, PARTICLE_LAST = {"fa", "hi", "ja", "ko", "tr"}, {"th", "vi", "zh"}
UNMARKED_SHARE, DRESSED_SHARE, MOST_KEPT = 0.08, 0.08, 20_000
_FINAL_MARKS = re.compile(r"\s*[.!?。！？؟।;…]*$")
_CLAUSE = re.compile(r"""[^,،、，.!?"“«:]{2,70}[,،、，](?!\d)""")
_DRESS = (
    *("- {}", "• {}", "1. {}", "(2) {}", '"{}"', "«{}»", "({})", "... {}", "{}..", "{} :)"),
    *("{} 😂", "{} 🙏", "{} ❤", "👉 {}", "@{w} {}", "@{w}_1 {}", "{} #{w}", "{} [1]"),
    *("{} https://{w}.org/a1", "{w}: {}"),
)
"""What surrounds a sentence in posts, lists and quotations."""


def retyped(text: str, other: str, rng: random.Random) -> str:
    """Now and then without its final mark, or dressed as in a post, with a word of the other."""
    if rng.random() < UNMARKED_SHARE:
        text = _FINAL_MARKS.sub("", text)
    if rng.random() < DRESSED_SHARE:
        return rng.choice(_DRESS).format(text, w=rng.choice(re.findall(r"\w{1,12}", other) or "x"))
    return text


class Lengthener:
    """Most orders in the pools are short, and most statements long. A model must not go by that."""

    def __init__(self, statements: Iterable[Item]) -> None:
        self._long, self._clauses = defaultdict(list), defaultdict(list)
        for item in statements:
            if len(item.text.encode()) > 40 and len(self._long[item.language]) < MOST_KEPT:
                self._long[item.language].append(_FINAL_MARKS.sub("", item.text))
            if clause := _CLAUSE.match(item.text):
                self._clauses[item.language].append(clause[0])

    def lengthened(self, item: Item, asks: bool, rng: random.Random) -> str:
        """After a statement's first clause, or with a part of one on the side without its verb."""
        language, text, chance = item.language, item.text.lstrip("¿¡- "), rng.random()
        if not self._long[language]:
            return item.text
        words = spaced_words(rng.choice(self._long[language]))
        count = rng.randint(2, 16)
        if chance < 0.35 or (asks and language in PARTICLE_LAST):
            clause = rng.choice(self._clauses[language] or ["".join(words[:4])]).strip()
            text = f"{clause} {text}"
            if chance > 0.15 or asks:
                return text
        if language in VERB_LAST:
            return f"{''.join(words[: min(count, len(words) - 1)])} {text}".strip()
        at = _FINAL_MARKS.search(text).start()
        tail = "," + "".join(words[:count]) if chance > 0.85 else "".join(words[1:][-count:])
        return text[:at] + tail + text[at:]
