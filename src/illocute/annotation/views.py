"""What the page is told about items and labels."""

from typing import Any

import msgspec

from illocute._util.storage import folded
from illocute.annotation.adjudication import adjudicate, by_labeller
from illocute.annotation.assignment import ROUND, Assigner
from illocute.annotation.project import SETTLE, Project, Vote
from illocute.annotation.records import AUDIT_RECORD, PREVIOUS, value_of
from illocute.data.fields import DIALOGUE, SPEAKER
from illocute.data.normalisation import MAX_CHARACTERS
from illocute.errors import IllocuteError
from illocute.evaluation.agreement import majority
from illocute.features.context import FARTHEST
from illocute.formats.fields import find_field

AHEAD, PAGE, SHORT, EXCERPT = 2, 50, 400, 80
UNORDERED = {"csv", "tsv", "jsonl", "json", "xlsx", "xls", "ods", "parquet", "3i4k"}
"""The formats in which a record need not have anything to do with the next."""
View = dict[str, Any]


def _cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit // 2]} […] {text[-limit // 2 :]}"


def _shown(votes: list[Vote]) -> list[View]:
    return [
        {"labeller": who, "label": vote.label, "antecedent": vote.antecedent}
        for who, vote in by_labeller(votes).items()
    ]


def about(project: Project) -> View:
    return {
        "name": ", ".join(project.settings.corpus),
        "identity": project.identity,
        "labellers": list(project.labellers()),
        "scheme": project.scheme,
        "choices": project.choices,
        "round": ROUND,
        "connected": _is_connected(project),
    }


def _is_connected(project: Project) -> bool:
    """Whether the records around an item are known to be its context."""
    settings = project.settings
    return bool(
        not set(settings.formats) <= UNORDERED
        or any(project.scheme.dependent)
        or find_field(settings.fields, [DIALOGUE, SPEAKER, AUDIT_RECORD])
        or settings.made_with.keys() & {"dialogue_column", "speaker_column"}
    )


def task(
    assigner: Assigner, labeller: str, mode: str, item: int, suggestion: str | None = None
) -> View:
    """An item in its context. Only someone who settles it sees the others' labels."""
    project = assigner.project
    if not 0 <= item < project.settings.size:
        raise IllocuteError(f"there is no item {item}")
    votes = project.votes(several=True).get(item, []) if mode == SETTLE else []
    standing = assigner.standing(labeller, mode, item)
    voted = [v.antecedent for v in by_labeller(votes).values() if v.antecedent]
    chosen = [*voted, standing.antecedent or 0, 0]
    is_sample = find_field(project.settings.fields, [AUDIT_RECORD])
    around = project.query(
        "SELECT ?1 - item, speaker, text FROM items "
        "WHERE item IN (SELECT ?1 - value FROM json_each(?2)) "
        "AND dialogue = (SELECT dialogue FROM items WHERE item = ?1) ORDER BY item",
        *(item, str([0] if is_sample else [*range(-AHEAD, FARTHEST + 1), *chosen])),
    )
    around = [turn for turn in around if turn[2].strip() or turn[0] in chosen]
    nearest = min((back for back, *_ in around if back > 0), default=None)
    ((name, audio, record),) = project.rows("id, audio, json", [item])
    previous = value_of(msgspec.json.decode(record), PREVIOUS) if is_sample else ""
    place = project.value("SELECT place FROM pool WHERE item = ?", item)
    return {
        "item": item,
        "id": name[:80],
        "turns": [
            {
                "back": back,
                "speaker": who[:80],
                "text": _cut(text, SHORT if back else MAX_CHARACTERS),
            }
            for back, who, text in around
        ],
        "previous": _cut(previous, SHORT),
        "audio": bool(audio),
        "random": place is not None and place < project.settings.reserved,
        "suggestion": suggestion,
        "standing": standing,
        "antecedent": standing.antecedent or (majority(voted) if voted else nearest),
        "votes": _shown(votes),
    }


def progress(assigner: Assigner, labeller: str, mode: str) -> View:
    done = assigner.done(labeller, mode)
    recent = assigner.project.query(
        "SELECT label FROM labels WHERE labeller = ? AND mode = ? AND label NOT NULL "
        "ORDER BY number DESC LIMIT ?",
        *(labeller, mode, done % ROUND or ROUND),
    )
    labels = [label for (label,) in reversed(recent)]
    return {"done": done, "round": labels, **last_change(assigner, labeller)}


def last_change(assigner: Assigner, labeller: str) -> View:
    """What Undo would take back, and its text."""
    latest = assigner.latest(labeller)
    return {"latest": latest, "latest_text": latest and excerpt(assigner.project, latest.item)}


def excerpt(project: Project, item: int) -> str:
    ((name, text),) = project.rows("id, text", [item])
    return _cut(text or name, EXCERPT)


def own_labels(project: Project, labeller: str, search: str, label: str, offset: int) -> View:
    """One page, the newest first. An empty `label` is any, and "-" stands for the skipped items."""
    rows = project.query(
        "SELECT item, mode, id, text, label, antecedent, count(*) OVER () "
        "FROM labels CROSS JOIN items USING (item) "
        "WHERE labeller = ?1 AND mode != ?2 AND ?3 IN ('', coalesce(label, '-')) "
        "AND (?4 = '' OR folded(id) = ?4 OR instr(folded(text), ?4)) "
        "ORDER BY number DESC LIMIT ?5 OFFSET ?6",
        *(labeller, SETTLE, label, folded(search), PAGE, offset),
    )
    return {
        "total": rows[0][-1] if rows else 0,
        "rows": [
            {
                "item": item,
                "mode": mode,
                "id": name[:80],
                "text": _cut(text, SHORT),
                "label": given,
                "antecedent": back and {"back": back, "text": excerpt(project, item - back)},
            }
            for item, mode, name, text, given, back, _ in rows
        ],
    }


def disputes(project: Project, offset: int) -> View:
    """One page of the items whose votes differ, the open ones first."""
    votes = project.votes(several=True)
    found = {
        i: adjudicate(own)
        for i, own in votes.items()
        if len({(v.label, v.antecedent) for v in own}) > 1
    }
    page = sorted(found, key=lambda item: (not found[item].disputed, item))[offset:][:PAGE]
    texts = dict(project.rows("item, text", page))
    return {
        "total": len(found),
        "open": sum(result.disputed for result in found.values()),
        "rows": [
            {
                "item": item,
                "text": _cut(texts[item], SHORT),
                "votes": _shown(votes[item]),
                "settled": None if found[item].disputed else found[item]._asdict(),
            }
            for item in page
        ],
    }
