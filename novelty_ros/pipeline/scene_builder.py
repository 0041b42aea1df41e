"""Turns one camera's tracks into a scene."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from novelty_ros.config.settings import PerceptionSettings
from novelty_ros.detection.zones import Zone
from novelty_ros.io.frame import Frame
from novelty_ros.pipeline.cuts import Transition
from novelty_ros.pipeline.track_classifier import TrackClassifier
from novelty_ros.tracking.scheduling.scheduler import InferenceScheduler
from novelty_ros.tracking.track import Track
from novelty_ros.tracking.tracker import Tracker
from novelty_ros.types.box import Box
from novelty_ros.types.labels import BACKGROUND
from novelty_ros.types.scene import Blindness, Recognition, Regions, Scene, SceneObject, State


@dataclass(frozen=True)
class SceneBuilder:
    """Describes the tracks in view as scene objects. It changes no track."""

    _camera: str
    _settings: PerceptionSettings
    _zones: Sequence[Zone]
    _tracker: Tracker
    _scheduler: InferenceScheduler
    _classifier: TrackClassifier

    def build(
        self,
        frame: Frame,
        blind: Blindness | None,
        examination: int,
        classes: tuple[str, ...],
        last_transition: Mapping[Transition, int],
    ) -> Scene:
        """Return the scene of the frame that the tracks are at."""
        model = self._classifier.model
        objects: list[SceneObject] = []
        background: list[SceneObject] = []
        newcomers = self._tracker.newcomers()
        for track in self._tracker.in_view:
            if (
                track.confirmed
                and (found := self._object(track, frame, newcomers)).recognition.label != BACKGROUND
            ):
                (objects if is_object(track) else background).append(found)
        # A label counts as taught once the classifier that names these objects has it.
        naming = model and (model.cutouts if self._settings.regions is Regions.OBJECTS else model)
        recognitions = [found.recognition for found in objects]
        if naming:
            galleries = {track.id: track.gallery for track in self._tracker.in_view}
            recognitions = self._classifier.recognise_together(
                recognitions, [galleries[found.id] for found in objects], naming
            )
        return Scene(
            frame.stamp,
            self._camera,
            self._settings.regions,
            tuple(replace(o, recognition=r) for o, r in zip(objects, recognitions, strict=True)),
            taught=naming.labels if naming else (),
            zones=tuple((zone.name, zone.shape) for zone in self._zones),
            fixed_frame=self._settings.fixed_frame,
            attributes=naming.attribute_labels if naming else (),
            examination=examination,
            has_background=bool(model and model.has_background),
            blind=blind.why if blind else None,
            may_be_empty=bool(blind and blind.may_be_empty),
            background_objects=tuple(found for found in background if found.detected),
            picture=Box.around(frame.image),
            classes=classes,
            last_abrupt_change=last_transition[Transition.ABRUPT],
            last_cut=last_transition[Transition.CUT],
        )

    def _object(self, track: Track, frame: Frame, newcomers: set[int]) -> SceneObject:
        detection = track.last.detection
        # A box whose object was swapped or taken must not keep its label until the next inference.
        swapped = self._scheduler.has_lost_known_object(track) or (
            self._scheduler.changed_suddenly(track) and track.has_changed_colour(frame.image)
        )
        moves = self._settings.regions.has_object_boxes
        velocity, speed_error = track.pixel_velocity() if moves else (None, 0.0)
        return SceneObject(
            track.id,
            detection.box,
            Recognition(State.PENDING) if swapped else self._classifier.recognise(track.gallery),
            detection.detected,
            velocity,
            examined=None if swapped else track.gallery.stamp,
            zone=detection.zone,
            location=track.location(),
            pixel_speed_error=speed_error,
            jump=track.jump() if moves else None,
            mask=detection.current_mask,
            is_new=track.id in newcomers,
        )


def is_object(track: Track) -> bool:
    """Return whether a track is confirmed, and is not a part of the background."""
    return track.confirmed and not track.last.detection.in_background
