"""Rebuild the profiles by which a text in the wrong language is noticed."""

import argparse
from collections import Counter, defaultdict
from itertools import chain
from pathlib import Path

from illocute.features.characters import wording
from illocute.features.languages import PROFILES, Profile, script_of
from illocute.models.folder import write_json
from recipes.data.multi import sources

WORDS, SCRIPT_SHARE = 600, 0.1


def profile(texts: list[str]) -> Profile:
    words = Counter(word for text in texts for word in set(wording(text).split()))
    scripts = Counter(script_of(letter) for word in words for letter in word if letter.isalpha())
    usual = [name for name, count in scripts.items() if count > SCRIPT_SHARE * scripts.total()]
    common = (word for word, _ in words.most_common(WORDS) if not word.isdecimal())
    return Profile(sorted(usual), " ".join(sorted(common)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that 'illocute data all' fills")
    parser.add_argument("-o", "--output", type=Path, default=PROFILES)
    given, texts = parser.parse_args(), defaultdict(list)
    pools = (sources.subtitles, sources.tatoeba, sources.ntrex)
    for language, text, _ in chain.from_iterable(pool(given.data) for pool in pools):
        texts[language].append(text)
    write_json(given.output, {language: profile(texts[language]) for language in sorted(texts)})


if __name__ == "__main__":
    main()
