"""Take a store's lessons elsewhere: into another store, to another backbone, or out to folders.

Each works in short transactions, so that a running learner is never shut out for long.
"""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from novelty_ros.errors import BusyStoreError, NoveltyError
from novelty_ros.progress import Progress, no_progress
from novelty_ros.store import history, pictures
from novelty_ros.store.database import Database
from novelty_ros.store.lessons import Lesson, Store
from novelty_ros.types.arrays import Floats
from novelty_ros.types.embeddings import EmbeddingSpace
from novelty_ros.types.labels import checked_label, folder_name

LESSONS_AT_ONCE = 100
SHOWN = "SELECT picture FROM taught WHERE lesson = ? AND NOT aside"


def merge(store: Store, other: Store) -> Iterator[Lesson]:
    """Teach the store what people taught the other, and yield each lesson once it is on disk."""
    if (space := other.space()) is None:
        return
    store.check_space(space)
    query = "SELECT id, told.label, time, source FROM told JOIN history USING (id)"
    with other.transaction() as theirs:
        lessons = sorted(theirs.execute(query))
    for start in range(0, len(lessons), LESSONS_AT_ONCE):
        batch = []
        with other.transaction() as theirs:
            other.check_space(space)
            for lesson, label, time, source in lessons[start : start + LESSONS_AT_ONCE]:
                shown = theirs.execute(SHOWN, (lesson,))
                if views := [pictures.get(theirs, picture) for (picture,) in shown]:
                    batch.append((label, views, time, source))
        with store.transaction(writes=True):
            added = [
                store.add(label, views, space, time, source=source)
                for label, views, time, source in batch
            ]
        yield from added


def reembed(
    store: Store,
    space: EmbeddingSpace,
    embed: Callable[[bytes], Floats],
    time: float,
    progress: Progress = no_progress,
) -> int:
    """Embed every crop anew, and count them. Nothing changes until all have been."""
    with store.transaction() as db:
        db.execute("CREATE TEMP TABLE fresh (id INTEGER PRIMARY KEY, embedding, checksum)")
    while True:  # Pictures may be added meanwhile.
        with store.transaction(writes=True) as db:
            query = "SELECT id FROM pictures WHERE id NOT IN (SELECT id FROM fresh)"
            if not (left := [picture for (picture,) in db.execute(query)]):
                count = db.execute(
                    "UPDATE pictures SET (embedding, checksum) = "
                    "(SELECT embedding, checksum FROM fresh WHERE fresh.id = pictures.id)"
                ).rowcount
                db.execute("DROP TABLE fresh")
                pictures.set_space(db, space)
                history.record(db, time, "reembed")
                return count
        for picture in progress(left, "Embedding", len(left)):
            with store.transaction() as db:
                if not db.execute("SELECT 1 FROM pictures WHERE id = ?", (picture,)).fetchone():
                    continue
                jpeg = pictures.crop(db, picture)
            row = picture, *pictures.packed(embed(jpeg))
            with store.transaction() as db:
                db.execute("INSERT INTO fresh VALUES (?, ?, ?)", row)


def export(path: Path, folder: Path) -> Iterator[Path | NoveltyError]:
    """Write each example to folder/LABEL/HASH.jpg. What is damaged does not stop the rest."""
    lost: list[NoveltyError] = []
    with closing(Database(path, read_only=True, lenient=True)) as store:
        written = set()
        for label, jpeg in _readable_examples(store, lost):
            file = folder / folder_name(label) / f"{pictures.crop_hash(jpeg).hex()[:16]}.jpg"
            if file not in written:
                for parent in (folder, file.parent):
                    parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                file.write_bytes(jpeg)
                written.add(file)
                yield file
    if not lost:  # A list that is cut off can simply read as shorter.
        with _if_damaged(lost, "whatever the damaged part held"):
            Store(path, read_only=True).close()
    yield from lost


def _readable_examples(store: Database, lost: list[NoveltyError]) -> Iterator[tuple[str, bytes]]:
    """Through no index, since any of them may be what is damaged."""
    shown: list[tuple[bytes, int]] = []
    with _if_damaged(lost, "the lessons in a damaged list"), store.transaction() as db:
        shown += db.execute(
            "SELECT CAST(label AS BLOB), picture FROM lessons NOT INDEXED "
            "CROSS JOIN taught ON lesson = id WHERE counts AND NOT (self_taught OR aside)"
        )
    for name, picture in shown:
        label = (name or b"").decode(errors="replace")
        with _if_damaged(lost, f"a damaged picture of {label!r}"):
            with store.transaction() as db:
                jpeg = pictures.crop(db, picture)
            yield checked_label(label), jpeg


@contextmanager
def _if_damaged(lost: list[NoveltyError], what: str) -> Iterator[None]:
    """Count that as lost, and go on."""
    try:
        yield
    except BusyStoreError:
        raise
    except NoveltyError:
        lost.append(NoveltyError(what))
