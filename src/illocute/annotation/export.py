"""A project's labels as a corpus file, or as examples to train on."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from illocute._util.overwriting import inputs_protected
from illocute._util.paths import relative
from illocute._util.storage import folded
from illocute.annotation.adjudication import Decision, adjudicate, by_labeller
from illocute.annotation.project import Project
from illocute.annotation.records import retired_name, value_of, with_label, write_entries
from illocute.annotation.sources import protect_sources
from illocute.data.fields import AUDIO, AUDIO_FOLDER, DIALOGUE, SENTIMENT, TOKENS
from illocute.errors import IllocuteError, warn
from illocute.formats.base import Entry
from illocute.formats.catalogue import named
from illocute.formats.examples import Context, Examples
from illocute.formats.fields import ANTECEDENT, LABEL, TEXT, TEXT_NAMES, as_text, find_field
from illocute.formats.names import STANDARD
from illocute.pipeline.outputs import output_format_for, refuse_to_overwrite

ENOUGH_RANDOM = 50
TIED_ANTECEDENTS = "Items with tied antecedents have none until they are settled: {:,}."
_RECORD = msgspec.json.Decoder(float_hook=lambda digits: msgspec.Raw(digits.encode()))
_UNLABELLED = Decision(None, None)


class Exported(NamedTuple):
    records: int
    labelled: int
    ties: int
    extras: int
    """The labels of Other and Unsure that were left out."""
    tied_antecedents: int
    lost_antecedents: int
    """Those for which the format has no room."""

    @property
    def remarks(self) -> list[str]:
        """A sentence for each thing that the file lacks."""
        sentences = {
            "Items with tied labels have none until they are settled: {:,}.": self.ties,
            TIED_ANTECEDENTS: self.tied_antecedents,
            "Antecedents left out, since this format cannot hold them: {:,}. "
            "Write CSV or JSON Lines to keep them.": self.lost_antecedents,
            "Labels of Other or Unsure left out: {:,}.": self.extras,
        }
        return [text.format(count) for text, count in sentences.items() if count]


@inputs_protected()
def export(
    project: Project,
    target: str,
    output_format: str | None = None,
    *,
    labeller: str | None = None,
    extras: bool = False,
    random: bool | None = None,
    whole: bool = False,
    folder: Path | None = None,
) -> Exported:
    """Write the items with their final labels, or with those of one `labeller`.

    Final labels are for training, and so lack Other and Unsure unless these `extras` are wanted.
    `random` keeps only the random share, or only the rest. If `whole`, or if labels have
    antecedents, the unlabelled records are written too. The paths of recordings start at `folder`,
    by default the output's.
    """
    protect_sources(project, target)
    refuse_to_overwrite([str(project.path)], target)
    formats, scheme = set(project.settings.formats), project.scheme
    output_format = output_format or output_format_for(target, formats)
    decisions = _decisions(project, labeller)
    if random is not None:
        share = project.random_items()
        decisions = {item: found for item, found in decisions.items() if (item in share) == random}
    wanted = set(project.choices if extras or labeller else scheme.names)
    labels = {item: found for item, found in decisions.items() if found.label in wanted}
    if not labels:
        raise IllocuteError(f"{project.path}: there are no labels to export yet")
    folder = folder or (Path() if target == STANDARD else Path(target).resolve().parent)
    folder = (
        project.path.parent if named(output_format).timed else folder
    )  # its writer relinks them
    entries = _entries(project, labels, whole or any(scheme.dependent), folder.resolve())
    columns = [*_added(project), *filter(None, map(retired_name, project.settings.fields)), LABEL]
    columns += [ANTECEDENT] * any(scheme.dependent)
    count = write_entries(entries, columns, target, output_format, formats, scheme)
    ties = sum(found.label is None for found in decisions.values())
    tied = sum(found.antecedent_tied for found in labels.values())
    backs = sum(bool(found.antecedent) for found in labels.values())
    lost = 0 if named(output_format).holds_antecedents else backs
    return Exported(count, len(labels), ties, len(decisions) - len(labels) - ties, tied, lost)


def examples(
    project: Project, in_context: bool = False, raw: bool = False
) -> tuple[Examples, Examples | None]:
    """The chosen examples, and the random share to validate on; if that is small, all and None.

    If `raw`, they come without the corpus's parses and sentiment.
    """
    scheme, decisions = project.scheme, _decisions(project, None)
    rows = sorted(item for item, found in decisions.items() if found.label in scheme.names)
    labels = np.array([scheme.names.index(decisions[item].label) for item in rows])
    if len(set(labels)) < 2:
        raise IllocuteError(f"{project.path}: a model needs examples of at least two labels")
    details = list(project.turns(rows))
    for turn, (item, name, written) in zip(
        details, project.rows("item, id, json", rows), strict=True
    ):
        turn.id, turn.line, record = name, item, {} if raw else _RECORD.decode(written)
        turn.tokens, turn.sentiment = as_text(record.get(TOKENS)), value_of(record, SENTIMENT)
    if in_context and (tied := sum(decisions[item].antecedent_tied for item in rows)):
        warn(TIED_ANTECEDENTS.format(tied))
    backs = np.array([decisions[item].antecedent or 0 for item in rows])
    context = Context(list(project.turns()), np.array(rows), backs) if in_context else None
    found = Examples(scheme, [turn.text for turn in details], labels, 0, details, context)
    random = np.isin(rows, list(project.random_items()))
    if min(random.sum(), (~random).sum()) < ENOUGH_RANDOM:
        return found, None
    return found.select(~random), found.select(random)


def _decisions(project: Project, labeller: str | None) -> dict[int, Decision]:
    if labeller is None:
        return {item: adjudicate(votes) for item, votes in project.votes().items()}
    given = [voice for votes in project.votes().values() for voice in by_labeller(votes).items()]
    own = {vote.item: adjudicate([vote]) for who, vote in given if folded(who) == folded(labeller)}
    if not own:
        names = ", ".join(sorted({who for who, _ in given})) or "none"
        raise IllocuteError(f"{project.path}: no labels by '{labeller}'; the labellers are {names}")
    return own


def _added(project: Project) -> list[str]:
    """The fields that the corpus lacks, and without which its items could not be told or read."""
    several = project.value("SELECT dialogue FROM items ORDER BY item DESC LIMIT 1") > 0
    needed = {"id": ["id"], TEXT: TEXT_NAMES} | ({DIALOGUE: [DIALOGUE]} if several else {})
    return [
        name for name, any_of in needed.items() if not find_field(project.settings.fields, any_of)
    ]


def _entries(
    project: Project, labels: Mapping[int, Decision], whole: bool, folder: Path
) -> Iterator[Entry]:
    added, fields = _added(project), project.settings.fields
    path_field, folder_field = (find_field(fields, [name]) for name in (AUDIO, AUDIO_FOLDER))
    rows = project.rows("item, id, text, dialogue, audio, json", None if whole else labels)
    for item, name, text, dialogue, audio, written in rows:
        known = {"id": name, TEXT: text, DIALOGUE: str(dialogue + 1)}
        record = {field: known[field] for field in added} | _RECORD.decode(written)
        if audio and path_field:
            record[path_field] = relative(project.path_of(audio), folder)
            record.pop(folder_field or AUDIO_FOLDER, None)
        label, back, *_ = labels.get(item, _UNLABELLED)
        yield Entry(str(project.path), item + 1, text, with_label(record, label, back))
