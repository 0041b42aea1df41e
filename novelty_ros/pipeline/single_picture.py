"""Classification of a single picture, for the service, the command line and the Python API."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import TYPE_CHECKING

from novelty_ros.config.settings import PerceptionSettings
from novelty_ros.detection.zones import Zone
from novelty_ros.geometry.viewpoint import Viewpoint
from novelty_ros.io.frame import RecordedFrame
from novelty_ros.learning.model import Model, recognise
from novelty_ros.models.request import InferenceRequest
from novelty_ros.pipeline.camera import CameraPipeline, InferenceOutcome
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.embeddings import NO_CAMERA, EmbeddingSpace, Sighting
from novelty_ros.types.scene import Recognition, Regions, Scene, State

if TYPE_CHECKING:
    from novelty_ros.models.engine import InferenceEngine

WHOLE_PICTURE = PerceptionSettings(regions=Regions.FRAME)


class PictureTask:
    """One picture on its way through a `CameraPipeline` of its own, which has seen nothing else."""

    def __init__(
        self,
        picture: RecordedFrame,
        settings: PerceptionSettings,
        space: EmbeddingSpace,
        ids: Iterator[int],
        zones: Sequence[Zone] = (),
    ) -> None:
        """Decode the picture. Raises BrokenFrameError if it cannot be used."""
        if settings.regions is Regions.DETECTIONS:  # The external detector has not seen it.
            settings, zones = WHOLE_PICTURE, ()
        self._pipeline = CameraPipeline(NO_CAMERA, settings, space, ids, zones)
        self._pipeline.receive(picture)

    def request(self, model: Model | None) -> InferenceRequest:
        """Return the work for the engine. The model guides the search, and names what it finds."""
        self._pipeline.model = model
        return self._pipeline.request()

    def complete(
        self, request: InferenceRequest, outcome: InferenceOutcome
    ) -> tuple[Scene, Sighting]:
        """Return the picture's scene and views, given the engine's answer to the request."""
        scene, sighting = self._pipeline.complete(request, outcome)
        # With no ids marked unknown, the learner forms no group and so stores nothing of it.
        return scene, replace(sighting, unknown=frozenset())


def find_objects(
    image: Pixels,
    engine: "InferenceEngine",
    settings: PerceptionSettings,
    model: Model | None,
    ids: Iterator[int],
    viewpoint: Viewpoint = Viewpoint(),
    *,
    needs_crops: bool = True,
) -> tuple[Scene, Sighting]:
    """Return a picture's scene and views. The networks run in the caller's thread.

    Without `needs_crops` it is faster, but the views cannot be taught.
    """
    picture = RecordedFrame(0, 0, lambda: image, viewpoint)
    task = PictureTask(picture, settings, engine.backbone.space, ids)
    request = replace(task.request(model), needs_crops=needs_crops)
    return task.complete(request, lambda: engine.run([request])[0])


def classify_whole(
    image: Pixels, engine: "InferenceEngine", model: Model | None
) -> tuple[Recognition, str | None]:
    """Recognise a whole picture as one object. Also return why it is blind, if it is.

    A black or blown out picture is unknown, and has no novelty. Any other plain picture is
    recognised, since it may be a crop of a smooth object.
    """
    scene, sighting = find_objects(image, engine, WHOLE_PICTURE, model, count(1))
    if scene.why_unusable:
        return Recognition(State.UNKNOWN if model else State.UNTRAINED), scene.blind
    if scene.objects:
        return scene.objects[0].recognition, None
    # A scene leaves out background, but here that is the answer.
    return recognise(model, sighting.views[1].embedding), None
