"""What the page is told about items and labels."""

from typing import Any

from illocute._util.storage import folded
from illocute.annotation.adjudication import adjudicate, by_labeller
from illocute.annotation.assignment import ROUND, Assigner
from illocute.annotation.project import SETTLE, Project, Vote
from illocute.data.normalisation import MAX_CHARACTERS
from illocute.errors import IllocuteError
from illocute.features.context import FARTHEST

AHEAD, PAGE, SHORT = 2, 50, 400
View = dict[str, Any]


def _cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit // 2]} […] {text[-limit // 2 :]}"


def _shown(votes: list[Vote]) -> list[View]:
    return [
        {"labeller": who, "label": vote.label, "antecedent": vote.antecedent}
        for who, vote in by_labeller(votes).items()
    ]


def task(
    assigner: Assigner, labeller: str, mode: str, item: int, suggestion: str | None = None
) -> View:
    """An item in its context. Only someone who settles it sees the others' labels."""
    project = assigner.project
    if not 0 <= item < project.settings.size:
        raise IllocuteError(f"there is no item {item}")
    around = project.query(
        "SELECT ?1 - item, speaker, text FROM items WHERE item BETWEEN ?1 - ?2 AND ?1 + ?3 "
        "AND dialogue = (SELECT dialogue FROM items WHERE item = ?1) ORDER BY item",
        *(item, FARTHEST, AHEAD),
    )
    ((name, audio, start, end),) = project.rows("id, audio, start, end", [item])
    place = project.value("SELECT place FROM pool WHERE item = ?", item)
    votes = project.votes(several=True).get(item, []) if mode == SETTLE else []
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
            if text.strip() or not back
        ],
        "audio": audio and {"start": start, "end": end},
        "random": place is not None and place < project.settings.reserved,
        "suggestion": suggestion,
        "standing": assigner.standing(labeller, mode, item),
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
    return {"done": done, "round": labels, "latest": assigner.latest(labeller, mode)}


def own_labels(project: Project, labeller: str, search: str, label: str, offset: int) -> View:
    """One page, the newest first. An empty `label` is any, and "-" stands for the skipped items."""
    rows = project.query(
        "SELECT item, mode, id, text, label, count(*) OVER () "
        "FROM labels CROSS JOIN items USING (item) "
        "WHERE labeller = ?1 AND mode != ?2 AND ?3 IN ('', coalesce(label, '-')) "
        "AND (?4 = '' OR folded(id) = ?4 OR instr(folded(text), ?4)) "
        "ORDER BY number DESC LIMIT ?5 OFFSET ?6",
        *(labeller, SETTLE, label, folded(search), PAGE, offset),
    )
    return {
        "total": rows[0][-1] if rows else 0,
        "rows": [
            {"item": item, "mode": mode, "id": name[:80], "text": _cut(text, SHORT), "label": given}
            for item, mode, name, text, given, _ in rows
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
                "settled": None if found[item].disputed else found[item].label,
            }
            for item in page
        ],
    }
