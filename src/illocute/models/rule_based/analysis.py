"""The parse and the sentiment of a sentence: from its record, or else from a parser and a model."""

import threading
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import msgspec

from illocute.data.fields import SENTIMENT
from illocute.data.scheme import BUNDLED, spelling
from illocute.data.utterances import Utterance
from illocute.errors import IllocuteError
from illocute.features.blocks import BlockFinder, BlockLemmas, Sequences
from illocute.models import folder, loader
from illocute.models.base import Preprocessors

NEUTRAL = {"neutral", "neu"}


class Language(msgspec.Struct):
    words: BlockLemmas | None = None
    parser: str | None = None
    sentiment: str | None = None


def languages() -> dict[str, Language]:
    files = sorted((BUNDLED / "languages").glob("*.json"))
    return {file.stem: msgspec.json.decode(file.read_bytes(), type=Language) for file in files}


def is_neutral(sentiment: str) -> bool:
    return sentiment == "neutral" or spelling(sentiment) in NEUTRAL


class Analyser:
    """Loads a preprocessor only when a record lacks what it gives. Threads take turns to use it."""

    def __init__(
        self, language: str, words: BlockLemmas | None, preprocessors: Preprocessors
    ) -> None:
        known = languages().get(language.lower(), Language())
        words = words or known.words
        if words is None:
            raise IllocuteError(
                f"there are no word lists for the language '{language}'; "
                f"name one of {', '.join(languages())} with --language or as a rule file's "
                "'language', or give a rule file its own 'words'"
            )
        self.language, self.words = language, words
        self._preprocessors = Preprocessors(
            preprocessors.parser or known.parser, preprocessors.sentiment or known.sentiment
        )
        self._finder, self._turn = BlockFinder(words), threading.Lock()

    def complete(self, sentences: Sequence[Utterance], sentiment: bool) -> list[Utterance]:
        """Copies with all that rules need, for sentences that will be looked at many times."""
        sentiments = self.sentiments(sentences) if sentiment else [s.sentiment for s in sentences]
        return [
            msgspec.structs.replace(sentence, tokens=tokens, sentiment=label)
            for sentence, tokens, label in zip(
                sentences, self._parsed(sentences)[1], sentiments, strict=True
            )
        ]

    def blocks(self, sentences: Sequence[Utterance]) -> Sequences:
        return self._parsed(sentences)[0]

    def _parsed(self, sentences: Sequence[Utterance]) -> tuple[Sequences, list[str]]:
        tokens = [sentence.tokens for sentence in sentences]
        sequences, unparsed = self._finder.find(sentences, tokens)
        unparsed = [row for row in unparsed if sentences[row].text.strip()]
        if not unparsed:
            return sequences, tokens
        if not self._preprocessors.parser:
            raise sentences[unparsed[0]].error("it has no parse; name a spaCy model with --parser")
        with self._turn:
            parses = self._parse([sentences[row].text for row in unparsed])
        for row, lines in zip(unparsed, parses, strict=True):
            tokens[row] = lines
        return self._finder.find(sentences, tokens)[0], tokens

    def sentiments(self, sentences: Sequence[Utterance]) -> list[str]:
        found = [sentence.sentiment.strip() for sentence in sentences]
        missing = [row for row, label in enumerate(found) if label in ("", "_")]
        if not missing:
            return found
        if not self._preprocessors.sentiment:
            cause = f"it has no {SENTIMENT}; name a sentiment model with --sentiment"
            raise sentences[missing[0]].error(cause)
        with self._turn:
            labels = self._classify_sentiment([sentences[row].text for row in missing])
        for row, label in zip(missing, labels, strict=True):
            found[row] = label or "neutral"
        return found

    @cached_property
    def _parse(self) -> Callable[[list[str]], list[str]]:
        from illocute.models.rule_based.parser import Parser

        return Parser(str(self._preprocessors.parser)).parse

    @cached_property
    def _classify_sentiment(self) -> Callable[[list[str]], Sequence[str | None]]:
        name = str(self._preprocessors.sentiment)
        path = Path(name).expanduser()
        on_the_hub = not path.exists() and name.count("/") == 1 and name[0] not in "./~"
        if on_the_hub or (path.is_dir() and not folder.is_ours(path)):
            from illocute.models.encoders.encoder_network import ClassifierNetwork

            network = ClassifierNetwork(name if on_the_hub else str(path))
            _require_neutral(name, network.names)
            return network.labels
        model = loader.load(name)
        _require_neutral(name, model.labels)
        return lambda texts: model.tag(texts, threads=1).labels


def _require_neutral(name: str, labels: Sequence[str]) -> None:
    if not any(map(is_neutral, labels)):
        raise IllocuteError(
            f"{name}: a sentiment model needs a neutral class, or the sentiment step would change "
            f"every text; this one has {', '.join(labels)}"
        )
