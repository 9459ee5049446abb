"""The log of every change of a label, and undoing changes by it."""

from typing import NamedTuple

from illocute.annotation.project import SETTLE, Project, choice_for
from illocute.errors import IllocuteError

GIVEN, REMOVED, RESTORED = 0, 1, 2
"""In the column `undo`: no undo, one that left no label, or one that brought the former back."""


class Change(NamedTuple):
    item: int
    mode: str
    labeller: str
    label: str | None
    antecedent: int | None
    revision: int


def last_change(project: Project, labeller: str) -> Change | None:
    """Someone's newest label, correction or settlement that still stands, if made on the page."""
    rows = project.query(
        f"SELECT {', '.join(Change._fields)} FROM labels WHERE labeller = ?1 "
        "AND revision = (SELECT max(revision) FROM labels WHERE labeller = ?1) "
        "AND (SELECT time FROM history WHERE revision = labels.revision) NOT NULL",
        labeller,
    )
    return Change(*rows[0]) if rows else None


def save(project: Project, change: Change) -> None:
    """Put a label in place of the one with the change's revision. Call it in a transaction."""
    _replace(project, change, change._replace(revision=_log(project, change, GIVEN)))


def take_back(project: Project, change: Change) -> Change | None:
    """Undo a change, and return the label that stands again, if any. Call it in a transaction."""
    if former := _former(project, change):
        _replace(project, change, former)
    else:
        sql = "DELETE FROM labels WHERE item = ? AND revision = ?"
        project.query(sql, change.item, change.revision)
    _log(project, change, RESTORED if former else REMOVED)
    return former


def _former(project: Project, change: Change) -> Change | None:
    """What a change replaced: its labeller's own label, or anybody's settlement."""
    stack: list[Change] = []
    for undo, *fields in project.query(
        f"SELECT undo, {', '.join(Change._fields)} FROM history WHERE item = ? AND mode = ? "
        "AND (labeller = ? OR ?) AND revision < ? ORDER BY revision",
        *(change.item, change.mode, change.labeller, change.mode == SETTLE, change.revision),
    ):
        stack = {GIVEN: [*stack, Change(*fields)], REMOVED: [], RESTORED: stack[:-1]}[undo]
    if not stack or (written := stack[-1].label) is None:
        return stack[-1] if stack else None
    if (label := choice_for(written, project.scheme)) is None:
        raise IllocuteError(f"the label before it, '{written}', is no longer in the scheme")
    return stack[-1]._replace(label=label)


def _replace(project: Project, old: Change, new: Change) -> None:
    """The new label keeps the old one's place in the order of first giving."""
    project.query(
        "REPLACE INTO labels VALUES "
        "((SELECT number FROM labels WHERE item = ? AND revision = ?), ?, ?, ?, ?, ?, ?)",
        *(old.item, old.revision, *new),
    )


def _log(project: Project, change: Change, undo: int) -> int:
    return project.value(
        "INSERT INTO history (item, mode, labeller, label, antecedent, undo) "
        "VALUES (?, ?, ?, ?, ?, ?) RETURNING revision",
        *(*change[:-1], undo),
    )
