"""One live camera's inspections for damage, which run in steps between the frames' inferences."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial

from novelty_ros.learning.model import Model
from novelty_ros.models.steps import advance
from novelty_ros.pipeline.damage_watch import DamageWatch, Demand, PendingInspection
from novelty_ros.pipeline.inspecting import DamageInspector
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.inspection import Inspection
from novelty_ros.types.scene import Scene


class LiveDamage:
    """Adds the results to a camera's scenes. A scene that waits for them is held back here."""

    def __init__(self) -> None:
        self.demand: Callable[[], Demand] = lambda: Demand.NOBODY
        """Tells who needs the results now."""
        self._watch = DamageWatch()
        self._running: PendingInspection | None = None
        self._held: Callable[[Scene], None] | None = None
        self._is_photo = False

    def start_frame(self, *, is_photo: bool) -> None:
        """Note that the next frame has arrived. No earlier scene may wait any longer."""
        self._release()
        self._is_photo = is_photo

    def add_scene(
        self, scene: Scene, image: Pixels, model: Model | None, publish: Callable[[Scene], None]
    ) -> None:
        """Call `publish` with the scene and its results, now or when a rule's results are in."""
        self._release()
        if not (demand := self.demand()):
            self._watch.skip(scene)
            publish(scene)
            return
        self._watch.update(scene, image, model, is_photo=self._is_photo)
        self._held = publish
        if demand < Demand.RULE or not self._watch.delays_scene:
            self._release()

    def take_steps(
        self, inspector: DamageInspector, count: int
    ) -> Callable[[], Inspection | None] | None:
        """Return the next steps for the worker, if any. Their outcome goes to `complete`."""
        if not (self._running and self._running.is_needed()):
            self._running = self._watch.take_inspection(inspector)
        return partial(advance, self._running.steps, count) if self._running else None

    def complete(self, outcome: Future[Inspection | None]) -> None:
        """Take the outcome of the steps that `take_steps` gave."""
        if self._running and (inspection := outcome.result()):
            self._running.complete(inspection)
            self._running = None
            if not self._watch.delays_scene:
                self._release()

    def _release(self) -> None:
        publish, self._held = self._held, None
        if publish:
            publish(self._watch.scene())
