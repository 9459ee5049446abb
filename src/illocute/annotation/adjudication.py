"""From everybody's votes to an item's final label, and to the labellers' agreement."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec

from illocute.annotation.project import AGAIN, CHECK, LABEL, SETTLE, Project, Vote
from illocute.evaluation.agreement import Agreement, Rated, agree, majority


class Decision(NamedTuple):
    label: str | None
    """None for a tie."""
    antecedent: int | None
    disputed: bool = False
    """Whether the votes differ, in label or antecedent, and nobody has settled it."""
    antecedent_tied: bool = False


def adjudicate(votes: Sequence[Vote]) -> Decision:
    """A settlement decides, or else the majority. A later vote against it reopens the dispute."""
    if len(votes) == 1:
        return Decision(votes[0].label, votes[0].antecedent)
    for settled in (vote for vote in votes if vote.mode == SETTLE):
        later = {(v.label, v.antecedent) for v in votes if v.revision >= settled.revision}
        return Decision(settled.label, settled.antecedent, len(later) > 1)
    label = majority(vote.label for vote in votes)
    backs = [vote.antecedent for vote in votes if vote.label == label and vote.antecedent]
    back, disputed = majority(backs), len({(vote.label, vote.antecedent) for vote in votes}) > 1
    return Decision(label, back, disputed, bool(backs) and back is None)


def final_labels(project: Project) -> dict[int, str]:
    """In the order of first labelling, without the ties."""
    found = ((item, adjudicate(votes).label) for item, votes in project.votes().items())
    return {item: label for item, label in found if label}


def by_labeller(votes: Sequence[Vote]) -> dict[str, Vote]:
    """An item's votes by who gave them. Someone who labelled it twice counts as two."""
    first = {vote.labeller for vote in votes if vote.mode == LABEL}
    return {
        vote.labeller + AGAIN * (vote.mode == CHECK and vote.labeller in first): vote
        for vote in votes
        if vote.mode != SETTLE
    }


def rated(project: Project, usable: bool = False) -> tuple[list[str], list[Rated]]:
    """The labellers and the items, for `agree`. If `usable`, Other and Unsure count as missing."""
    given = {item: by_labeller(votes) for item, votes in project.votes().items()}
    names = sorted({name for own in given.values() if len(own) > 1 for name in own})
    names = names or sorted(project.labellers())
    counted = set(project.scheme.names if usable else project.choices)
    items = []
    for item, name, text in project.rows("item, id, text", given):
        labels = {who: vote.label for who, vote in given[item].items() if vote.label in counted}
        items.append(Rated(name, text, list(map(labels.get, names))))
    return names, items


def agreement(project: Project, usable: bool = False, seed: int = 0) -> Agreement:
    """Where two people share an item, their checks of themselves count only among the pairs."""
    names, items = rated(project, usable)
    everyone = agree(names, items, seed)
    between = [
        p for p in everyone.pairs if not (p.first.endswith(AGAIN) or p.second.endswith(AGAIN))
    ]
    people = sorted({name for pair in between for name in (pair.first, pair.second)})
    if people in ([], names):
        return everyone
    columns = list(map(names.index, people))
    items = [Rated(item.id, item.text, [item.labels[at] for at in columns]) for item in items]
    kept = {name: getattr(everyone, name) for name in ("labellers", "pairs", "disagreements")}
    return msgspec.structs.replace(agree(people, items, seed), **kept)


def status(project: Project) -> dict[str, Any]:
    decisions = list(map(adjudicate, project.votes().values()))
    counts = Counter(found.label for found in decisions)
    return {
        "records": project.settings.size,
        "candidates": project.settings.candidates,
        "labelled": len(decisions),
        "disputed": sum(found.disputed for found in decisions),
        "labels": {name: counts[name] for name in project.choices},
        "labellers": project.labellers(),
    }
