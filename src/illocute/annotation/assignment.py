"""Assigns items to labellers, and saves their answers. Nothing here waits for a model."""

import threading
import time
from collections.abc import Mapping
from typing import Annotated

import msgspec

from illocute._util.storage import folded
from illocute.annotation import history
from illocute.annotation.adjudication import adjudicate
from illocute.annotation.project import (
    CHECK,
    LABEL,
    RANDOM_SHARE,
    SERVER_TABLES,
    SETTLE,
    Project,
    valid_name,
)
from illocute.errors import IllocuteError

ROUND = 50
HOLD_SECONDS = 1800
"""How long an item on somebody's screen is kept from the others."""


_Number = Annotated[int, msgspec.Meta(ge=0, lt=1 << 62)]


class Conflict(IllocuteError):
    """The label has changed since the page that wants to change it last saw it."""


class Submission(msgspec.Struct, forbid_unknown_fields=True):
    item: _Number
    label: str | None
    """None skips the item."""
    antecedent: int | None = None
    revision: _Number = 0
    """That of the label which this one replaces."""


class Assigner:
    def __init__(self, project: Project) -> None:
        self.project, self._lock = project, threading.Lock()
        self.changed = threading.Event()
        """Set by each change of a label."""
        self._proposed: dict[int, str | None] = {}
        for statement in SERVER_TABLES:
            project.query(statement)

    def name(self, written: str) -> str:
        """A labeller's name as the project spells it."""
        name = valid_name(written)
        known = (known for (known,) in self.project.query("SELECT DISTINCT labeller FROM labels"))
        return next((other for other in known if folded(other) == folded(name)), name)

    def propose(self, items: Mapping[int, str | None]) -> None:
        """Replace the items that wait for a label, the best first, each with a suggestion."""
        with self._lock:
            self._proposed = dict(items)

    @property
    def waiting(self) -> int:
        return len(self._proposed)

    def next(self, labeller: str, mode: str, after: int = -1) -> tuple[int, str | None] | None:
        """An item and a suggestion for it. Disputes come in the corpus's order, from `after` on."""
        if mode == LABEL:
            with self._lock, self.project.transaction():
                return self._to_label(labeller)
        if mode == CHECK:
            item = self._to_check(labeller)
        else:
            votes = self.project.votes(several=True)
            disputed = (item for item in votes if adjudicate(votes[item]).disputed)
            item = min(disputed, key=lambda item: (item <= after, item), default=None)
        return None if item is None else (item, None)

    def _to_label(self, labeller: str) -> tuple[int, str | None] | None:
        sql = "DELETE FROM holds WHERE labeller = ? RETURNING item, suggestion"
        own = self.project.query(sql, folded(labeller))
        held = self.project.query("SELECT item FROM holds WHERE until > ?", time.time())
        held = [item for (item,) in held]
        found = own[0] if own and self._is_free(own[0][0]) else None
        if not found or found[0] in held:
            settings, done = self.project.settings, self.done(labeller, LABEL)
            share, rest = (0, settings.reserved), (settings.reserved, settings.candidates)
            due = int((done + 1) * RANDOM_SHARE) > int(done * RANDOM_SHARE)
            found = (
                (self._drawn(*share, held) if due else None)
                or self._proposal(held)
                or self._drawn(*rest, held)
                or self._drawn(*share, held)
            )
        if found:
            item, suggestion = found
            found = item, suggestion if suggestion in self.project.choices else None
            self._hold(labeller, *found)
        return found

    def _hold(self, labeller: str, item: int, suggestion: str | None = None) -> None:
        row = folded(labeller), item, suggestion, time.time() + HOLD_SECONDS
        self.project.query("REPLACE INTO holds VALUES (?, ?, ?, ?)", *row)

    def _proposal(self, held: list[int]) -> tuple[int, str | None] | None:
        for item in list(self._proposed):
            suggestion = self._proposed.pop(item)
            if item not in held and self._is_free(item):
                return item, suggestion
        return None

    def _is_free(self, item: int) -> bool:
        return not self.project.value("SELECT 1 FROM labels WHERE item = ?", item)

    def _drawn(self, first: int, end: int, held: list[int]) -> tuple[int, None] | None:
        item = self.project.value(
            "SELECT item FROM pool WHERE place >= ? AND place < ? "
            "AND item NOT IN (SELECT item FROM labels) "
            "AND item NOT IN (SELECT value FROM json_each(?)) ORDER BY place LIMIT 1",
            *(first, end, str(held)),
        )
        return None if item is None else (item, None)

    def _to_check(self, labeller: str) -> int | None:
        """Others' items first and one's own last round last, shuffled alike for everybody."""
        fresh = self.project.value(
            "SELECT number FROM labels WHERE labeller = ? AND mode = ? "
            "ORDER BY number DESC LIMIT 1 OFFSET ?",
            *(labeller, LABEL, ROUND),
        )
        return self.project.value(
            "SELECT item FROM labels WHERE mode = ?1 AND label NOT NULL "
            "AND item NOT IN (SELECT item FROM labels WHERE labeller = ?3 AND mode != ?1) "
            "GROUP BY item ORDER BY max((labeller = ?3) * (1 + (number > ?2))), "
            "(item + 1) * 2654435761 % 4294967296 LIMIT 1",
            *(LABEL, fresh or 0, labeller),
        )

    def done(self, labeller: str, mode: str) -> int:
        sql = "SELECT count(label) FROM labels WHERE labeller = ? AND mode = ?"
        return self.project.value(sql, labeller, mode)

    def standing(self, labeller: str, mode: str, item: int) -> Submission:
        """What an answer would replace: one's own label, or anybody's settlement."""
        rows = self.project.query(
            "SELECT label, antecedent, revision FROM labels "
            "WHERE item = ? AND mode = ? AND (labeller = ? OR ?)",
            *(item, mode, labeller, mode == SETTLE),
        )
        return Submission(item, *(rows[0] if rows else [None]))

    def answer(self, labeller: str, mode: str, answer: Submission) -> None:
        """When this returns, the label is on the disk."""
        item, label, back = answer.item, answer.label, self._antecedent(answer)
        if label is None and mode == SETTLE:
            raise IllocuteError("a settlement needs a label")
        with self.project.transaction():
            old = self.standing(labeller, mode, item)
            if old.revision != answer.revision:
                if old.revision and (old.label, old.antecedent) == (label, back):
                    return  # sent again, since the reply was lost
                state = f"labelled '{old.label}'" if old.label else "changed"
                raise Conflict(f"this item was {state} in another tab or by someone else")
            history.save(
                self.project, history.Change(item, mode, labeller, label, back, old.revision)
            )
        self.changed.set()

    def _antecedent(self, answer: Submission) -> int | None:
        """Check an answer. Only a label that has an antecedent keeps one."""
        project, (item, label, back, _) = self.project, msgspec.structs.astuple(answer)
        if not 0 <= item < project.settings.size:
            raise IllocuteError(f"there is no item {item}")
        if label is not None and label not in project.choices:
            raise IllocuteError(
                f"unknown label '{label[:60]}'; choose from {', '.join(project.choices)}"
            )
        index = project.scheme.find(label or "")
        if back is None or index is None or not project.scheme.dependent[index]:
            return None
        sql = "SELECT count(DISTINCT dialogue) FROM items WHERE item IN (?, ?)"
        if not 0 < back <= item or project.value(sql, item, item - back) != 1:
            raise IllocuteError("the antecedent must be an earlier turn of the same dialogue")
        return back

    def latest(self, labeller: str) -> Submission | None:
        """What `undo` would take back."""
        last = history.last_change(self.project, labeller)
        return last and Submission(last.item, last.label, last.antecedent, last.revision)

    def undo(
        self, labeller: str, answer: Submission
    ) -> tuple[history.Change, history.Change | None]:
        """Take back one's last change, if that is `answer`. Return it, and what stands again."""
        with self.project.transaction():
            last = history.last_change(self.project, labeller)
            if not last or (last.item, last.revision) != (answer.item, answer.revision):
                raise Conflict("the labels were changed in another tab or by someone else")
            former = history.take_back(self.project, last)
            if last.mode == LABEL and not former:
                self._hold(labeller, last.item)
        self.changed.set()
        return last, former
