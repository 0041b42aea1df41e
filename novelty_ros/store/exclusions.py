"""Sets examples aside: they stay in the store, but are not learned until they are restored."""

from collections.abc import Sequence
from typing import NamedTuple

from novelty_ros.errors import NoveltyError
from novelty_ros.store import history
from novelty_ros.store.lessons import Example, Store
from novelty_ros.types.embeddings import EmbeddingSpace


class ExampleId(NamedTuple):
    """The ids of an example's lesson and picture. Users read and type the pair as 12/40."""

    lesson: int
    picture: int

    def __str__(self) -> str:
        return f"{self.lesson}/{self.picture}"


Origins = dict[tuple[str, bytes], tuple[ExampleId, bytes | None]]
"""The id and the source file of each example, by its label and the hash of its crop."""


def set_aside(
    store: Store, examples: Sequence[ExampleId], time: float, *, aside: bool = True
) -> int:
    """Set examples aside, or restore them if `aside` is False. Return how many changed."""
    with store.transaction(writes=True) as db:
        for example in examples:
            query = "SELECT 1 FROM taught WHERE lesson = ? AND picture = ?"
            if not db.execute(query, example).fetchone():
                raise NoveltyError(
                    f"there is no example {example}; `novelty store audit` lists some"
                )
        # The flag changes in every lesson that teaches this picture with this label.
        update = (
            "UPDATE taught SET aside = ?3 WHERE picture = ?2 AND aside != ?3 AND "
            "(SELECT key FROM lessons WHERE id = lesson) = (SELECT key FROM lessons WHERE id = ?1)"
        )
        changed = sum(db.execute(update, (*example, -aside)).rowcount > 0 for example in examples)
        if changed:
            history.record(db, time, "aside" if aside else "restore")
    return changed


def list_set_aside(store: Store) -> list[ExampleId]:
    """Return the examples that are set aside."""
    query = (
        "SELECT MIN(lesson), picture FROM taught JOIN lessons ON id = lesson "
        "WHERE aside AND counts GROUP BY picture, key"
    )
    with store.transaction() as db:
        return [ExampleId(*row) for row in db.execute(query)]


def read_examples_with_origins(
    store: Store,
) -> tuple[list[Example], EmbeddingSpace | None, Origins]:
    """Return the examples, their embedding space and their origins, from one transaction."""
    query = (
        "SELECT examples.label, hash, lesson, picture, source FROM examples "
        "CROSS JOIN lessons ON lessons.id = lesson CROSS JOIN pictures ON pictures.id = picture"
    )
    with store.transaction() as db:
        origins = {
            (label, digest): (ExampleId(lesson, picture), source)
            for label, digest, lesson, picture, source in db.execute(query)
        }
        return [example for batch in store.examples() for example in batch], store.space(), origins
