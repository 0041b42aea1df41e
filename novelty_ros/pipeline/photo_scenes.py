"""Find the objects in picture files and check rules on them, each picture by itself."""

from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

from novelty_ros.config.settings import LearnerSettings, MonitorSettings, PerceptionSettings
from novelty_ros.errors import as_broken_frame
from novelty_ros.learning.learner import Learner
from novelty_ros.models.steps import finish
from novelty_ros.pipeline.deriving import ready_for_search
from novelty_ros.pipeline.inspecting import DamageInspector
from novelty_ros.pipeline.loading import load_engine
from novelty_ros.pipeline.photos import decode_photos, naming_the_file
from novelty_ros.pipeline.single_picture import find_objects
from novelty_ros.progress import Reporter
from novelty_ros.rules.monitor import Monitor
from novelty_ros.rules.rule import Rule
from novelty_ros.store.lessons import Store
from novelty_ros.store.opening import open_for_reading
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.scene import Scene
from novelty_ros.types.verdict import Verdict


class InspectedPhoto(NamedTuple):
    """A picture file with its scene, and a verdict for each rule."""

    path: Path
    image: Pixels
    scene: Scene
    verdicts: list[Verdict]


class PhotoInspector:
    """Gives the scene and the verdicts of a picture. No picture affects the result of another."""

    def __init__(
        self,
        store: Store,
        rules: Sequence[Rule],
        perception: PerceptionSettings,
        learner: LearnerSettings,
        reporter: Reporter = Reporter(),
    ) -> None:
        """Load the networks and the model. The store is not needed after that."""
        self.monitor = Monitor(rules, MonitorSettings().timeout)
        self._settings = perception
        self._engine = load_engine(perception, store)
        self._damage = DamageInspector(self._engine)
        with ready_for_search(store, self._engine, reporter) as ready:
            self._model = Learner(ready, learner).model

    def scene(self, path: Path, image: Pixels, *, damage: bool = False) -> Scene:
        """Return the scene of a decoded picture file. Its objects are numbered from 1.

        They are inspected for damage with `damage`, or if a rule needs that.
        """
        with naming_the_file(path), as_broken_frame():
            scene, _ = find_objects(
                image, self._engine, self._settings, self._model, count(1), needs_crops=False
            )
            if damage or any(rule.needs_damage for rule in self.monitor.rules):
                return finish(self._damage.inspect_scene(scene, image, self._model))
            return scene

    def inspect(self, path: Path, image: Pixels) -> InspectedPhoto:
        """Return the scene of a decoded picture file, with the verdicts on it."""
        scene = self.scene(path, image, damage=True)
        return InspectedPhoto(path, image, scene, self.monitor.check_stateless(scene))


def inspect_photos(
    paths: Sequence[Path],
    store_path: Path,
    rules: Sequence[Rule],
    perception: PerceptionSettings,
    learner: LearnerSettings,
    reporter: Reporter,
) -> Iterator[InspectedPhoto]:
    """Yield the result for each picture that can be read. The store is not changed."""
    with open_for_reading(store_path, reporter) as store:
        inspector = PhotoInspector(store, rules, perception, learner, reporter)
    for _, path, image in decode_photos(paths, reporter):
        yield inspector.inspect(path, image)
