"""The inline runner, which replay and the Python API use."""

from typing import TYPE_CHECKING, NamedTuple

from novelty_ros.io.frame import RecordedFrame
from novelty_ros.pipeline.camera import CameraPipeline
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.embeddings import Sighting
from novelty_ros.types.scene import Scene

if TYPE_CHECKING:
    from novelty_ros.models.engine import InferenceEngine


class Perceived(NamedTuple):
    """What perception has made of one frame."""

    scene: Scene
    sighting: Sighting | None
    """The views of the objects. None if the networks did not run on this frame."""
    image: Pixels


class InlineRunner:
    """Runs the networks in the caller's thread, so results do not depend on the machine's load."""

    def __init__(self, pipeline: CameraPipeline, engine: "InferenceEngine") -> None:
        self.pipeline, self.engine = pipeline, engine

    def process(self, recorded: RecordedFrame, *, force: bool = False) -> Perceived:
        """Perceive the next frame. With `force`, it is examined even if it shows nothing new.

        Raises BrokenFrameError if the frame has to be skipped.
        """
        frame, _ = self.pipeline.receive(recorded)
        if force or self.pipeline.needs_inference():
            request = self.pipeline.request()
            examined = self.pipeline.complete(request, lambda: self.engine.run([request])[0])
            return Perceived(*examined, frame.image)
        scene = self.pipeline.scene()
        assert scene is not None
        return Perceived(scene, None, frame.image)
