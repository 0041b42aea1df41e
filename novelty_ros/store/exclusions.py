"""Examples that are kept, but do not count until they are restored."""

from collections.abc import Sequence
from typing import NamedTuple

from novelty_ros.errors import NoveltyError
from novelty_ros.store import history
from novelty_ros.store.lessons import Store


class Place(NamedTuple):
    """Of an example. People read and type it as 12/40."""

    lesson: int
    picture: int

    def __str__(self) -> str:
        return f"{self.lesson}/{self.picture}"


def set_aside(store: Store, places: Sequence[Place], time: float, *, aside: bool = True) -> int:
    """Or restore them. Counts those that this changed."""
    with store.transaction(writes=True) as db:
        for place in places:
            query = "SELECT 1 FROM taught WHERE lesson = ? AND picture = ?"
            if not db.execute(query, place).fetchone():
                raise NoveltyError(f"there is no example {place}; `novelty store audit` lists some")
        # In every lesson that has that picture for that label.
        update = (
            "UPDATE taught SET aside = ?3 WHERE picture = ?2 AND aside != ?3 AND "
            "(SELECT key FROM lessons WHERE id = lesson) = (SELECT key FROM lessons WHERE id = ?1)"
        )
        if changed := sum(db.execute(update, (*place, -aside)).rowcount > 0 for place in places):
            history.record(db, time, "aside" if aside else "restore")
    return changed


def lying_aside(store: Store) -> list[Place]:
    query = (
        "SELECT MIN(lesson), picture FROM taught JOIN lessons ON id = lesson "
        "WHERE aside AND counts GROUP BY picture, key"
    )
    with store.transaction() as db:
        return [Place(*row) for row in db.execute(query)]


def origins(store: Store) -> dict[tuple[str, bytes], tuple[Place, bytes | None]]:
    """By an example's label and hash: its place, and the file that it was learned from."""
    query = (
        "SELECT examples.label, hash, lesson, picture, source FROM examples "
        "CROSS JOIN lessons ON lessons.id = lesson CROSS JOIN pictures ON pictures.id = picture"
    )
    with store.transaction() as db:
        return {
            (label, digest): (Place(lesson, picture), source)
            for label, digest, lesson, picture, source in db.execute(query)
        }
