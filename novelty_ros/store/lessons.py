"""The store's main class, which takes in lessons and gives out examples to fit a model to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from sqlite3 import Connection
from typing import Literal, NamedTuple

from novelty_ros.errors import NoveltyError
from novelty_ros.store import cutouts, history, pictures, scenes
from novelty_ros.store.database import Database
from novelty_ros.types.arrays import Floats
from novelty_ros.types.embeddings import BackgroundScene, Cutout, EmbeddingSpace, View
from novelty_ros.types.labels import BACKGROUND, checked_label, label_key


@dataclass(frozen=True)
class Lesson:
    """The result of teaching a label with one or more views."""

    id: int
    label: str
    """The label as it was first spelled."""
    added: int
    """The number of new views. If it is 0, `id` is the earlier lesson that holds the views."""
    aside: bool = False
    """Whether all the views were already stored, but are set aside."""


class Example(NamedTuple):
    """One labelled embedding."""

    label: str
    picture: bytes
    """The hash of the example's crop."""
    lesson: bytes
    """The smallest crop hash in the example's lesson. Unlike an id, it is the same in any store."""
    embedding: Floats
    cutout: Cutout | None = None
    number: int = 0
    """The id of its lesson, which says whether it came before or after a counterexample."""


class Store(Database):
    """The file of lessons, from which the model is derived."""

    def space(self) -> EmbeddingSpace | None:
        """Return the space of the embeddings, or None if there is no lesson, even an undone one."""
        with self.transaction() as db:
            return pictures.space(db) if db.execute("SELECT 1 FROM lessons").fetchone() else None

    def check_space(self, space: EmbeddingSpace) -> None:
        """Raise NoveltyError if embeddings from `space` cannot be compared with the stored ones."""
        if (stored := self.space()) not in (None, space):
            raise NoveltyError(
                f"the store {self.path} was made with another backbone, {stored}, not {space}; "
                "give that one as the backbone, or move the store over with `novelty store reembed`"
            )

    def adopt(self, space: EmbeddingSpace) -> None:
        """Prepare the store for pictures from `space`. Call this before adding any.

        Only lessons tie a store to a space. If it holds nothing but unknown groups from another
        space, those are deleted.
        """
        with self.transaction(writes=True) as db:
            self.check_space(space)
            if pictures.space(db) != space:
                db.execute("DELETE FROM unknowns")
                db.execute("DELETE FROM pictures")
                pictures.write_space(db, space)

    def add(
        self,
        label: str,
        views: Sequence[View],
        space: EmbeddingSpace,
        time: float,
        *,
        source: bytes | None = None,
        self_taught: bool = False,
    ) -> Lesson:
        """Write a lesson, and return once it is on disk. `time` is in seconds since 1970.

        A picture counts once for a label, however often it is taught. `source` is its file's path.
        """
        label = checked_label(label)
        with self.transaction(writes=True) as db:
            self.adopt(space)
            pictures.check_embeddings(db, views)
            label = history.stored_spelling(db, label) or label
            changes = db.total_changes
            picture_ids = dict.fromkeys(pictures.put(db, view) for view in views)
            earlier_lessons = [
                _find_lesson(db, picture, label, self_taught) for picture in picture_ids
            ]
            aside = [_is_aside(db, picture, label) for picture in picture_ids]
            if all(earlier_lessons):
                if db.total_changes > changes:  # A picture has got the cutout that it lacked.
                    history.record(db, time, "derive")
                return Lesson(max(earlier_lessons), label, added=0, aside=all(aside))
            mark = min(pictures.crop_hash(view.jpeg) for view in views)
            lesson = history.record(db, time, "adapt" if self_taught else "teach", label, mark=mark)
            row = lesson, label, label_key(label), self_taught, source
            db.execute("INSERT INTO lessons VALUES (?, ?, ?, 1, ?, ?)", row)
            rows = [
                (lesson, picture, -flag) for picture, flag in zip(picture_ids, aside, strict=True)
            ]
            db.executemany("INSERT INTO taught VALUES (?, ?, ?)", rows)
        return Lesson(lesson, label, added=earlier_lessons.count(0))

    def add_background(
        self,
        backgrounds: Sequence[BackgroundScene],
        space: EmbeddingSpace,
        time: float,
        *,
        source: bytes | None = None,
    ) -> Lesson:
        """Write a lesson that teaches whole pictures as background, apart from their boxes."""
        with self.transaction(writes=True) as db:
            self.adopt(space)
            earlier_lessons = [scenes.find_lesson(db, scene) for scene in backgrounds]
            if all(earlier_lessons):
                return Lesson(max(earlier_lessons), BACKGROUND, added=0)
            mark = min(pictures.crop_hash(scene.jpeg) for scene in backgrounds)
            lesson = history.record(db, time, "teach", BACKGROUND, mark=mark)
            row = lesson, BACKGROUND, BACKGROUND, source
            db.execute("INSERT INTO lessons VALUES (?, ?, ?, 1, 0, ?)", row)
            for scene in backgrounds:
                scenes.put(db, lesson, scene)
        return Lesson(lesson, BACKGROUND, added=earlier_lessons.count(0))

    def background_patches(self, after: int = 0) -> Iterator[Floats]:
        """Yield the patches of each background picture in the lessons with an id above `after`."""
        with self.transaction() as db:
            yield from scenes.patches_after(db, after)

    def examples(self, after: int = 0) -> Iterator[list[Example]]:
        """Yield the examples that people taught, in batches and in the order of teaching.

        Only lessons with an id above `after` are read.
        """
        return self._read("examples", after)

    def self_taught_examples(self) -> list[Example]:
        """Return the self-taught examples."""
        return [example for batch in self._read("guesses", 0) for example in batch]

    def _read(self, view: Literal["examples", "guesses"], after: int) -> Iterator[list[Example]]:
        with self.transaction() as db:
            rows = db.execute(
                f"SELECT {view}.label, hash, mark, lesson, pictures.embedding, pictures.checksum, "
                f"{cutouts.COLUMNS} FROM {view} CROSS JOIN history ON history.id = lesson "
                f"CROSS JOIN pictures ON pictures.id = {view}.picture {cutouts.JOIN} "
                "WHERE lesson > ? ORDER BY lesson",
                (after,),
            )
            while batch := rows.fetchmany(self.tuning.read_batch_size):
                yield [
                    Example(
                        label,
                        picture,
                        lesson,
                        pictures.decode_embedding(embedding, checksum),
                        cutouts.decode(cutout),
                        number,
                    )
                    for label, picture, lesson, number, embedding, checksum, *cutout in batch
                ]

    def crop(self, picture: bytes) -> bytes:
        """Return the JPEG whose hash is `picture`."""
        query = "SELECT id FROM pictures WHERE hash = ?"
        with self.transaction() as db:
            if not (row := db.execute(query, (picture,)).fetchone()):
                raise NoveltyError(f"a picture was erased from {self.path} while it was being read")
            return pictures.crop(db, row[0])

    def labels(self) -> dict[str, int]:
        """Return the number of examples of each known label. Background pictures count too."""
        with self.transaction() as db:
            labels = dict(db.execute("SELECT label, COUNT(*) FROM examples GROUP BY key"))
            if whole := scenes.count(db):
                labels[BACKGROUND] = labels.get(BACKGROUND, 0) + whole
        return labels

    def background_pictures(self) -> int:
        """Return the number of whole pictures that are taught as background."""
        with self.transaction() as db:
            return scenes.count(db)

    def forgotten(self) -> list[str]:
        """Return the labels that are no longer known, but whose pictures are kept."""
        query = "SELECT label FROM lessons GROUP BY key HAVING NOT MAX(counts AND NOT self_taught)"
        with self.transaction() as db:
            return [label for (label,) in db.execute(query)]

    def latest(self, most: int) -> list[history.Entry]:
        """Return up to `most` entries that can be undone, with the latest first."""
        with self.transaction() as db:
            return history.entries(db, f"{history.UNDOABLE} AND NOT undone", limit=most)

    def forget(self, label: str, time: float) -> history.Change:
        """Stop knowing a label. Its pictures are kept, so this can be undone."""
        with self.transaction(writes=True) as db:
            return history.forget(db, label, time)

    def rename(self, label: str, new_label: str, time: float) -> history.Change:
        """Rename a label. If the new label is already taught, the two are merged."""
        with self.transaction(writes=True) as db:
            return history.rename(db, label, new_label, time)

    def undo(self, first: int, time: float, last: int | None = None) -> str:
        """Undo the entry `first`, or those from `first` to `last`. Return a message."""
        with self.transaction(writes=True) as db:
            return history.undo(db, first, first if last is None else last, time)

    def undo_many(
        self, ranges: Sequence[tuple[int, int]], time: float, *, self_taught: bool = False
    ) -> list[str]:
        """Undo several ranges of ids in one transaction, and return a message for each.

        A range is (first, last), with both included. `self_taught` also undoes every self-taught
        lesson. If neither is given, undo the latest change that a person made.
        """
        with self.transaction(writes=True) as db:
            if not ranges and not self_taught:
                latest = history.latest_manual_id(db)
                ranges = [(latest, latest)]
            messages = [history.undo(db, first, last, time) for first, last in ranges]
            if self_taught:
                messages.append(history.undo_self_taught(db, time))
        return messages


def _find_lesson(db: Connection, picture: int, label: str, include_self_taught: bool) -> int:
    """Return the id of a lesson that teaches this picture as this label, or 0 if there is none."""
    row = db.execute(
        "SELECT id FROM taught CROSS JOIN lessons ON id = lesson "
        "WHERE picture = ? AND key = ? AND counts AND self_taught <= ?",
        (picture, label_key(label), include_self_taught),
    ).fetchone()
    return int(row[0]) if row else 0


def _is_aside(db: Connection, picture: int, label: str) -> bool:
    query = "SELECT aside FROM taught CROSS JOIN told ON id = lesson WHERE picture = ? AND key = ?"
    return any(aside for (aside,) in db.execute(query, (picture, label_key(label))))
