"""The work that the learner asks of perception, which alone has the frames and the networks.

Live, the queries and answers are messages. Replay and the Python API call `prepare` themselves.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, NoReturn

from novelty_ros.config.tuning.teaching import PointingTuning
from novelty_ros.errors import NoveltyError
from novelty_ros.geometry.lengths import with_length
from novelty_ros.io.decoding import decode_compressed
from novelty_ros.learning.patch_bank import NO_PATCHES
from novelty_ros.store.underived import Source
from novelty_ros.types.arrays import Floats, Pixels
from novelty_ros.types.box import Box, Point
from novelty_ros.types.embeddings import BackgroundScene, Cutout, EmbeddingSpace, View
from novelty_ros.types.scene import Scene, SceneObject, State

if TYPE_CHECKING:
    from novelty_ros.models.engine import InferenceEngine


class NoAnswerError(NoveltyError):
    """Perception has not answered in time. It may answer the same query later."""


@dataclass(frozen=True)
class PlaceQuery:
    """Which object is at a point or in a box of a frame?"""

    place: Point | Box
    stamp: int | None = None
    """The frame's stamp. None means the newest frame."""
    found_only: bool = False
    """Whether it must be an object of the frame's scene. If not, a new one may be outlined."""


@dataclass(frozen=True)
class BackgroundQuery:
    """What does the newest frame look like, apart from its known objects?"""

    size: float
    """The size of the smallest label, as a `Cutout.size`."""


@dataclass(frozen=True)
class PictureQuery:
    """Which object is at a place in this encoded picture or, with no place, is its main one?"""

    picture: bytes
    place: Point | Box | None = None


FrameQuery = PlaceQuery | BackgroundQuery | PictureQuery
Query = FrameQuery | Source
"""A `Source` asks for the cutouts and patches of a stored picture."""


class Answer(NamedTuple):
    """Perception's answer. Which fields it has depends on the query."""

    space: EmbeddingSpace
    found: tuple[int, int] | None = None
    """The id of the scene's object at the place, and the stamp of its latest view."""
    view: View | None = None
    """Or else, the view of the object that was outlined there."""
    background: BackgroundScene | None = None
    cutouts: tuple[Cutout, ...] = ()
    """The cutout of a stored crop, or of each box of a stored background picture."""
    patches: Floats = NO_PATCHES
    """The patches of a stored background picture."""


class SeenFrame(NamedTuple):
    """A frame, with the scene that the teacher was shown for it, if there was one."""

    image: Pixels
    scene: Scene | None = None


Work = Callable[[], Answer]
"""Runs the networks, so live it is called on the worker's thread."""


def prepare(
    query: FrameQuery,
    frame: SeenFrame,
    engine: "InferenceEngine",
    tuning: PointingTuning = PointingTuning(),
) -> Answer | Work:
    """Return the answer if it needs no network, or else the work that gives it.

    This and the work raise NoveltyError to refuse.
    """
    objects = frame.scene.objects if frame.scene else ()
    if isinstance(query, PictureQuery):
        return partial(_outline_in_picture, query, objects, engine, tuning)
    if frame.scene and frame.scene.blind:
        raise NoveltyError(f"that frame cannot be learned from, since {frame.scene.blind}")
    if isinstance(query, BackgroundQuery):
        if not engine.lessons:
            raise NoveltyError(
                "a whole scene can be background only with `regions: objects`; "
                "teach all that is in view as background instead"
            )
        # A pending object may yet turn out to be known.
        kept = [o for o in objects if o.recognition.state in (State.KNOWN, State.PENDING)]
        return partial(_describe_background, engine, frame.image, kept, query.size)

    place = _inside(query.place, Box.around(frame.image), tuning)
    objects = tuple(found for found in objects if found.examined is not None)
    if isinstance(place, Box):
        around = [o for o in objects if o.box.iou(place) > tuning.min_found_iou]
        nearest = max(around, key=lambda found: found.box.iou(place), default=None)
    else:
        around = [o for o in objects if o.box.contains_centre_of(Box(*place, 0, 0))]
        pixel = Box(int(place.x), int(place.y), 1, 1)
        under = [o for o in around if not o.mask or o.mask.within(pixel).any()]
        nearest = min(under or around, key=lambda found: found.box.area, default=None)
        if nearest and under:
            return _naming(nearest, engine)
    if query.found_only:
        return _naming(nearest or _refuse(place, objects), engine)

    def outline() -> Answer:
        if view := _view_at(engine, frame.image, place, objects, tuning):
            return Answer(engine.backbone.space, view=view)
        return _naming(nearest or _refuse(place, objects, "; give the object's box"), engine)

    return outline


def answer_now(query: FrameQuery, frame: SeenFrame, engine: "InferenceEngine") -> Answer:
    """Answer a query in the caller's thread."""
    prepared = prepare(query, frame, engine)
    return prepared if isinstance(prepared, Answer) else prepared()


def derive(source: Source, engine: "InferenceEngine") -> Answer:
    """Return the cutouts and patches of a stored picture."""
    if not engine.lessons:
        raise NoveltyError("stored pictures are outlined only with `regions: objects`")
    cutouts, patches = engine.lessons.derive(source)
    return Answer(engine.backbone.space, cutouts=tuple(cutouts), patches=patches)


def describe_objects(objects: tuple[SceneObject, ...]) -> str:
    """Return a phrase that tells a teacher where the objects of a frame are."""
    places = [f"{o.name} at {[round(value) for value in o.box.centre]}" for o in objects]
    return f"the frame has {', '.join(places) or 'none'}"


def _inside(place: Point | Box, frame: Box, tuning: PointingTuning) -> Point | Box:
    """Return the place, cut to the frame. Raise NoveltyError if it lies outside, or is tiny."""
    given = f"[{', '.join(f'{value:g}' for value in place)}]"
    size = f"the frame of {frame.width:g} by {frame.height:g} pixels"
    if isinstance(place, Point):
        if not frame.contains_centre_of(Box(*place, 0, 0)):
            raise NoveltyError(f"the point {given} is outside {size}")
        return place
    overhangs = -place.left, -place.top, place.right - frame.right, place.bottom - frame.bottom
    if max(overhangs) > tuning.edge_tolerance_px:
        raise NoveltyError(
            f"the box {given} reaches outside {size}; give its left, top, width and height"
        )
    if min((box := place.intersection(frame))[2:]) < tuning.min_box_side_px:
        raise NoveltyError(f"the box {given} has a side under {tuning.min_box_side_px:g} pixels")
    return box


def _naming(found: SceneObject, engine: "InferenceEngine") -> Answer:
    return Answer(engine.backbone.space, found=(found.id, found.examined or 0))


def _refuse(place: Point | Box, objects: tuple[SceneObject, ...], advice: str = "") -> NoReturn:
    where = "in that box" if isinstance(place, Box) else "at that point"
    raise NoveltyError(f"no object is {where}; {describe_objects(objects)}{advice}")


def _view_at(
    engine: "InferenceEngine",
    image: Pixels,
    place: Point | Box,
    in_view: tuple[SceneObject, ...],
    tuning: PointingTuning,
) -> View | None:
    """Return the view of the object at a place. With no search, only a box can give one.

    A picture has no depth, so the object gets its metres from one `in_view` with the same outline.
    """
    if not engine.lessons:
        return engine.backbone.views(image, [place])[0] if isinstance(place, Box) else None
    if not (pointed := engine.lessons.pointed(image, place)):
        return None
    mask, view = pointed
    for found in in_view:
        is_comparable = found.mask and found.mask.image_shape == mask.image_shape
        if is_comparable and found.box.iou(mask.box) > tuning.min_unmoved_iou:
            return with_length(view, mask, image, found.location.box_3d)
    return view


def _outline_in_picture(
    query: PictureQuery,
    in_view: tuple[SceneObject, ...],
    engine: "InferenceEngine",
    tuning: PointingTuning,
) -> Answer:
    image = decode_compressed(query.picture)
    if query.place:
        place = _inside(query.place, Box.around(image), tuning)
        view = _view_at(engine, image, place, in_view, tuning)
    else:
        view = engine.example(image)
    if not view:
        where = "at that point" if query.place else "in that picture"
        raise NoveltyError(f"no object was found {where}; give the object's box")
    return Answer(engine.backbone.space, view=view)


def _describe_background(
    engine: "InferenceEngine", image: Pixels, kept: list[SceneObject], size: float
) -> Answer:
    assert engine.lessons
    _, scene = engine.lessons.labelled(image, [], ignored=[o.box for o in kept], size=size)
    if not len(scene.patches):
        raise NoveltyError("known objects cover the whole frame, so it shows no background")
    labels = tuple(found.recognition.label for found in kept)  # An erasure finds them by these.
    return Answer(engine.backbone.space, background=replace(scene, labels=labels))
