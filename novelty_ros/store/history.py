"""All that was done to a store, in order, and taking it back.

To undo an entry is to strike it out, and to work out each lesson's label again from the rest. So
the result is what it would have been had that entry never been made.
"""

import secrets
from collections import defaultdict
from difflib import get_close_matches
from sqlite3 import Connection, DatabaseError
from typing import NamedTuple

from novelty_ros.errors import NoveltyError
from novelty_ros.types.labels import checked_label, label_key

UNDOABLE = "act IN ('teach', 'adapt', 'forget', 'rename')"
LESSONS = "teach", "adapt"
WELL_FORMED = (
    "typeof(label) IN ('text', 'null') AND typeof(new_label) IN ('text', 'null') "
    "AND typeof(mark) = 'blob' AND time BETWEEN 0 AND 1e10"
)
LARGEST_ID = 2**63 - 1


class Entry(NamedTuple):
    id: int
    time: float
    act: str
    label: str | None
    new_label: str | None
    undone: bool
    mark: bytes

    def __str__(self) -> str:
        """Such as: lesson 7 (rename 'mgu' to 'mug')."""
        onto = f" to {self.new_label!r}" if self.new_label else ""
        return f"lesson {self.id} ({self.act} {self.label!r}{onto})"


class Change(NamedTuple):
    lesson: int
    """What undoes it."""
    message: str


def record(
    db: Connection,
    time: float,
    act: str,
    label: str | None = None,
    new_label: str | None = None,
    mark: bytes = b"",
) -> int:
    row = time, act, label, new_label, mark or secrets.token_bytes(8)
    number = db.execute("INSERT INTO history VALUES (NULL, ?, ?, ?, ?, 0, ?)", row).lastrowid
    assert number is not None
    return number


def entries(db: Connection, where: str, *values: object, most: int = -1) -> list[Entry]:
    """The latest first."""
    query = f"SELECT * FROM history WHERE {where} ORDER BY id DESC LIMIT {most}"
    return [Entry(*row) for row in db.execute(query, values)]


def latest(db: Connection) -> Entry | None:
    return next(iter(entries(db, "1", most=1)), None)


def acts_since(db: Connection, entry: Entry | None) -> set[str]:
    """If the entry itself is gone, as when a backup is copied over the file, that is an erasing."""
    same = "id = ? AND time = ? AND label IS ? AND mark = ?"
    if entry and not entries(db, same, entry.id, entry.time, entry.label, entry.mark):
        return {"erase"}
    query = "SELECT DISTINCT act FROM history WHERE id > ?"
    return {act for (act,) in db.execute(query, (entry.id if entry else 0,))}


def spelling(db: Connection, label: str) -> str | None:
    """As the store has it. None if it is not a taught label."""
    query = "SELECT label FROM lessons WHERE key = ? AND counts = 1 LIMIT 1"
    row = db.execute(query, (label_key(label),)).fetchone()
    return str(row[0]) if row else None


def forget(db: Connection, label: str, time: float) -> Change:
    label = checked_label(label)
    if not (taught := spelling(db, label)):
        done = _done_already(db, "forget", label, "")
        return Change(done.id, f"had already forgotten {done.label!r} (lesson {done.id})")
    number = record(db, time, "forget", taught)
    _relabel(db)
    return Change(number, f"forgot {taught!r} (lesson {number})")


def rename(db: Connection, label: str, new_label: str, time: float) -> Change:
    label, new_label = checked_label(label), checked_label(new_label)
    if not (taught := spelling(db, label)) or taught == new_label:
        done = _done_already(db, "rename", label, new_label)
        return Change(done.id, f"had already renamed {done.label!r} (lesson {done.id})")
    onto = spelling(db, new_label) if label_key(label) != label_key(new_label) else None
    number = record(db, time, "rename", taught, onto or new_label)
    _relabel(db)
    said = f"merged {taught!r} into {onto!r}" if onto else f"renamed {taught!r} to {new_label!r}"
    return Change(number, f"{said} (lesson {number})")


def undo(db: Connection, first: int, last: int, time: float) -> str:
    """Take back each lesson, forgetting or renaming from one number to the other."""
    between = min(first, LARGEST_ID), min(last, LARGEST_ID)
    if not (named := entries(db, f"{UNDOABLE} AND id BETWEEN ? AND ?", *between)):
        newest = entries(db, f"{UNDOABLE} AND NOT undone", most=1)
        hint = f"the latest is {newest[0]}" if newest else "there is nothing to undo"
        asked = f"lesson {first}" if first == last else f"lesson from {first} to {last}"
        raise NoveltyError(f"{f'there is no {asked}' if last else 'name the lesson'}; {hint}")
    if not (standing := [entry for entry in named if not entry.undone]):
        return f"had already undone {named[0] if len(named) == 1 else 'those lessons'}"
    return _strike_out(db, standing, time)


def undo_self_taught(db: Connection, time: float) -> str:
    standing = entries(db, "act = 'adapt' AND NOT undone")
    return _strike_out(db, standing, time) if standing else "nothing is self-taught"


def _strike_out(db: Connection, standing: list[Entry], time: float) -> str:
    db.executemany("UPDATE history SET undone = 1 WHERE id = ?", [(e.id,) for e in standing])
    record(db, time, "undo")
    _relabel(db)
    if len(standing) == 1:
        return f"undid {standing[0]}"
    labels = sorted({repr(entry.label) for entry in standing})
    return (
        f"undid {len(standing)} lessons, of {', '.join(labels[:10])}{', ...' * (len(labels) > 10)}"
    )


def no_such_label(db: Connection, label: str) -> NoveltyError:
    query = "SELECT DISTINCT label FROM lessons WHERE counts"
    taught = [label for (label,) in db.execute(query)]
    alike = get_close_matches(label, taught, n=1)
    hint = f"did you mean {alike[0]!r}?" if alike else "`list` shows what is"
    return NoveltyError(f"{label!r} is not a taught label; {hint}")


def _done_already(db: Connection, act: str, label: str, new_label: str) -> Entry:
    """So that a call whose reply was lost can be repeated."""
    for entry in entries(db, "act IN ('forget', 'rename') AND NOT undone"):
        if label_key(entry.label or "") == label_key(label):
            if (entry.act, label_key(entry.new_label or "")) == (act, label_key(new_label)):
                return entry
            break
    if spelling(db, label):
        raise NoveltyError(f"it is already called {new_label!r}")
    raise no_such_label(db, label)


def check(db: Connection) -> None:
    """A label has no checksum, but it stands twice: in the history, and in what that made."""
    if entries(db, f"NOT ({WELL_FORMED})", most=1):
        raise DatabaseError("its history is damaged")
    derived = {row for row in _outcome(db) if row[2]}
    if derived != set(db.execute("SELECT label, key, counts, id FROM lessons WHERE counts")):
        raise DatabaseError("a lesson's label is damaged")
    marks = (
        "SELECT 1 FROM lessons JOIN history USING (id) WHERE self_taught IS NOT (act = 'adapt') "
        "OR typeof(source) NOT IN ('blob', 'null') "
        "UNION ALL SELECT 1 FROM taught WHERE aside IS NOT 0 AND aside IS NOT -1"
    )
    if db.execute(marks).fetchone():
        raise DatabaseError("a lesson's marks show that it is damaged")


def _relabel(db: Connection) -> None:
    db.executemany(
        "UPDATE lessons SET label = ?1, key = ?2, counts = ?3 "
        "WHERE id = ?4 AND (label, counts) != (?1, ?3)",
        _outcome(db),
    )


def _outcome(db: Connection) -> list[tuple[str, str, bool, int]]:
    """Each lesson's row. Undone ones follow their label's renamings, so that erasing finds them."""
    lessons: dict[str, list[Entry]] = defaultdict(list)
    spellings: dict[str, str] = {}
    rows = []
    for entry in reversed(entries(db, f"{UNDOABLE} AND (act IN {LESSONS} OR NOT undone)")):
        key = label_key(label := entry.label or "")
        if entry.act in LESSONS:
            lessons[key].append(entry)
            if not entry.undone:
                spellings.setdefault(key, label)
            continue
        moved, stood = lessons.pop(key, []), spellings.pop(key, None)
        if entry.new_label:
            lessons[label_key(entry.new_label)] += moved
            if stood:
                spellings.setdefault(label_key(entry.new_label), entry.new_label)
        else:
            rows += [(label, key, False, lesson.id) for lesson in moved]
    for key, ours in lessons.items():
        rows += [(spellings.get(key, key), key, not lesson.undone, lesson.id) for lesson in ours]
    return rows
