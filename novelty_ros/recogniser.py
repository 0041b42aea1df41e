"""Teaching and recognition in a few lines of Python, with no ROS."""

import time
from functools import cached_property
from itertools import count
from os import PathLike
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from novelty_ros.config.documents import expand_path
from novelty_ros.config.settings import LearnerSettings, PerceptionSettings
from novelty_ros.errors import NoveltyError
from novelty_ros.io.decoding import decode_file
from novelty_ros.io.decoding.pixel_formats import MAX_PHOTO_PIXELS, check_size
from novelty_ros.io.frame import Frame
from novelty_ros.learning.learner import Learner
from novelty_ros.learning.model import Model, recognise
from novelty_ros.learning.validation import validate_views
from novelty_ros.models.backbone import Backbone
from novelty_ros.models.detector import Detector
from novelty_ros.models.engine import InferenceEngine
from novelty_ros.pipeline.camera import CameraPipeline
from novelty_ros.store.lessons import Store
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.embeddings import View
from novelty_ros.types.labels import checked_label
from novelty_ros.types.scene import Recognition, SceneObject

Picture = str | PathLike[str] | Pixels
"""A file, or RGB pixels."""

OF_PERCEPTION = {"backbone", "detector", "device"}
OF_LEARNER = {"false_alarm_rate", "scorer", "kernel"}


class Recogniser:
    """It shares its store with the nodes and the `novelty` command, even while they run.

    Bad input raises NoveltyError, and changes nothing.
    """

    def __init__(self, store: str | PathLike[str], **parameters: Any) -> None:
        """`parameters` are those of the nodes' that bear on a single picture."""
        if strays := parameters.keys() - OF_PERCEPTION - OF_LEARNER:
            known = ", ".join(sorted(OF_PERCEPTION | OF_LEARNER))
            raise NoveltyError(f"there is no parameter {min(strays)!r} here, only {known}")
        self._settings = PerceptionSettings.checked(_among(OF_PERCEPTION, parameters))
        learning = LearnerSettings.checked(_among(OF_LEARNER, parameters))
        self._backbone = Backbone(self._settings.backbone, self._settings.device)
        self._learner = Learner(Store(expand_path(store)), learning)
        self._learner.store.check_space(self._backbone.space)
        self._ids = count(1)
        self._found: WeakKeyDictionary[SceneObject, View] = WeakKeyDictionary()

    def __enter__(self) -> "Recogniser":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._learner.store.close()

    def teach(self, label: str, example: Picture | SceneObject, *, force: bool = False) -> int:
        """Learn a whole picture, or an object that `find` gave. Returns the lesson's number."""
        label, space, view = checked_label(label), self._backbone.space, self._view_of(example)
        self._learner.catch_up()
        vetted = validate_views(label, [view], space, self._learner, force=force)
        return self._learner.teach(label, vetted.views, space, time.time()).id

    def classify(self, picture: Picture) -> Recognition:
        """Of the whole picture."""
        return recognise(self._model(), self._backbone.embed_whole(_pixels(picture)))

    def find(self, picture: Picture) -> list[SceneObject]:
        """Each object that is not background. The first call loads the detector."""
        pipeline = CameraPipeline("", self._settings, self._backbone.space, self._ids)
        pipeline.model = self._model()
        pipeline.step(Frame(0, _pixels(picture)))
        request = pipeline.request()
        scene, sighting = pipeline.complete(request, *self._engine.run([request]))
        if scene.blind:
            raise NoveltyError(f"nothing can be told, since {scene.blind}")
        self._found.update({found: sighting.views[found.id] for found in scene.objects})
        return list(scene.objects)

    @cached_property
    def _engine(self) -> InferenceEngine:
        return InferenceEngine(
            self._backbone, Detector(self._settings.detector, self._settings.device)
        )

    def _model(self) -> Model | None:
        self._learner.catch_up()
        self._learner.store.check_space(self._backbone.space)
        if self._learner.uncalibrated:
            self._learner.calibrate()
        return self._learner.model

    def _view_of(self, example: Picture | SceneObject) -> View:
        if not isinstance(example, SceneObject):
            return InferenceEngine(self._backbone).examples(_pixels(example))[0]
        if example not in self._found:
            raise NoveltyError("that object was not found by this recogniser")
        return self._found[example]


def _among(names: set[str], parameters: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in parameters.items() if name in names}


def _pixels(picture: Picture) -> Pixels:
    if isinstance(picture, str | PathLike):
        return decode_file(expand_path(picture))
    pixels = np.asarray(picture)
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] != 3:
        raise NoveltyError(
            f"the picture is {pixels.dtype}, {pixels.shape}; give a file's name, "
            "or RGB pixels as uint8, (height, width, 3)"
        )
    check_size(pixels.shape[1], pixels.shape[0], MAX_PHOTO_PIXELS)
    return np.ascontiguousarray(pixels)
