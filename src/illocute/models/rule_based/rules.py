"""The rule classifier: the first rule that fits a sentence's synt-blocks, then its sentiment."""

from pathlib import Path
from typing import Self

import numpy as np

from illocute.data.packed import BLANK
from illocute.data.predictions import Predictions
from illocute.data.scheme import Scheme
from illocute.data.utterances import Utterances
from illocute.errors import IllocuteError, InputError
from illocute.features.blocks import Sequences, first_match
from illocute.models.base import Model, Preprocessors
from illocute.models.folder import Config, Normalisation
from illocute.models.rule_based.analysis import Analyser, is_neutral
from illocute.models.rule_based.rule_file import RuleFile

RULES = "rules.json"
LEAD = 0.01
"""A rule's label is the likeliest by at least this much, however low the rule's score."""


class Rules(Model):
    kind = "rules"
    editable = reads_details = True

    def __init__(self, scheme: Scheme, content: RuleFile, preprocessors: Preprocessors) -> None:
        super().__init__(scheme, Normalisation())
        self.content, rules = content, content.rules
        self._analyser = Analyser(scheme.language, content.words, preprocessors)
        self._patterns = Sequences.of([rule.blocks for rule in rules])
        self._strict = np.array([rule.strict for rule in rules], bool)
        # One more entry each, for when no rule fits. Its score is halfway up from chance.
        named = [*(rule.speech_act for rule in rules), content.default or self.labels[0]]
        self._columns = np.array(scheme.columns(named))
        chance = 1 / len(self.labels)
        self._scores = np.clip(
            [*(rule.score for rule in rules), (1 + chance) / 2], chance + LEAD, 1
        )
        self._with_sentiment = np.array(scheme.targets(scheme.sentiment))

    def predict(self, batch: Utterances, explain: bool = False) -> Predictions:
        sentences = batch.details
        sequences = self._analyser.blocks(sentences)
        fired = first_match(sequences, self._patterns, self._strict)
        columns, scores = self._columns[fired], self._scores[fired]

        movable = (self._with_sentiment[columns] != columns) & (batch.packed.endings != BLANK)
        rows = movable.nonzero()[0].tolist()
        sentiments = zip(
            rows, self._analyser.sentiments([sentences[row] for row in rows]), strict=True
        )
        charged = {row: sentiment for row, sentiment in sentiments if not is_neutral(sentiment)}
        columns[list(charged)] = self._with_sentiment[columns[list(charged)]]

        own = np.arange(len(self.labels)) == columns[:, None]
        shares = np.where(own, scores[:, None], (1 - scores[:, None]) / (len(self.labels) - 1))
        with np.errstate(divide="ignore"):
            predictions = self.decide(batch, np.log(shares, dtype=np.float32))
        if explain:
            found = zip(sequences.named(), fired.tolist(), predictions.labels, strict=True)
            predictions.explanations = [
                label and self._explanation(blocks, rule, charged.get(row), label)
                for row, (blocks, rule, label) in enumerate(found)
            ]
        return predictions

    def _explanation(
        self, blocks: tuple[str, ...], fired: int, sentiment: str | None, final: str
    ) -> str:
        label, rules = self.labels[self._columns[fired]], self.content.rules
        rule = f"rule {fired + 1} [{' '.join(rules[fired].blocks)}]" if fired < len(rules) else ""
        steps = [f"blocks [{' '.join(blocks)}]", f"{rule or 'no rule, so the default'}: {label}"]
        if sentiment:
            label = self.scheme.sentiment[label]
            steps.append(f"sentiment {sentiment}: {label}")
        return "; ".join(steps + [f"final question mark: {final}"] * (final != label))

    def write(self, path: Path) -> None:
        self.content.write(path / RULES)

    @classmethod
    def read(cls, path: Path, config: Config, preprocessors: Preprocessors) -> Self:
        return cls.of_file(path / RULES, preprocessors, config.scheme)

    @classmethod
    def of_file(
        cls, path: Path, preprocessors: Preprocessors, scheme: Scheme | None = None
    ) -> Self:
        try:
            content = RuleFile.read(path)
            model = cls(content.scheme(path.stem, scheme), content, preprocessors)
        except InputError:
            raise
        except (ValueError, IllocuteError) as error:
            raise IllocuteError(f"{path}: {error}") from error
        model.card = f"# {path.stem}\n\n{len(content.rules):,} rules over synt-blocks.\n"
        return model
