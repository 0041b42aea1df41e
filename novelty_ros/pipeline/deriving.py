"""Give a store's pictures the cutouts that the search needs, where they have none yet."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from novelty_ros.config.settings import PerceptionSettings
from novelty_ros.pipeline.loading import load_engine
from novelty_ros.progress import Reporter
from novelty_ros.store import underived
from novelty_ros.store.lessons import Store
from novelty_ros.store.opening import open_existing

if TYPE_CHECKING:
    from novelty_ros.models.engine import InferenceEngine


def derive_missing(
    store: Store, engine: "InferenceEngine", date: Callable[[], float], reporter: Reporter
) -> None:
    """Outline each picture that has no cutout. This does nothing if the engine has no search."""
    if (lessons := engine.lessons) and (items := underived.find(store)):
        for item in reporter.progress(items, "Outlining the stored pictures", len(items)):
            if source := underived.read(store, item):
                derived = lessons.derive(source)
                with store.transaction(writes=True):
                    store.check_space(engine.backbone.space)  # It may have been re-embedded.
                    underived.complete(store, item, source, *derived, date())


def upgrade_store(
    path: Path, settings: PerceptionSettings, date: Callable[[], float], reporter: Reporter
) -> int:
    """Migrate a store and store the cutouts that it lacks. Return how many pictures lacked any."""
    with open_existing(path) as store:
        if count := len(underived.find(store)):
            derive_missing(store, load_engine(settings, store), date, reporter)
    return count


@contextmanager
def ready_for_search(
    store: Store, engine: "InferenceEngine", reporter: Reporter
) -> Iterator[Store]:
    """Yield a store with all its cutouts. If a read-only one lacks some, that is a copy of it."""
    with ExitStack() as stack:
        if store.read_only and engine.lessons and (count := len(underived.find(store))):
            reporter.say(
                f"{count} pictures of {store.path} have no outline yet; "
                "`novelty store upgrade` stores them, so that the next start is faster"
            )
            copy = Path(stack.enter_context(TemporaryDirectory(prefix="novelty-")), "store.db")
            store.copy_to(copy)
            store = stack.enter_context(closing(Store(copy)))
        derive_missing(store, engine, lambda: 0, reporter)
        yield store
