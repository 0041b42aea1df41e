"""Whether a flask that is taught from one second of a clip stays known, and keeps its id."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import cv2
import numpy as np

from benchmarks.datasets import clips
from benchmarks.datasets.clips import BOX, FLASK
from benchmarks.replaying import Replayed, learn_folder, replay
from benchmarks.suite import Run, Suite
from benchmarks.tables import Column, Measurements, Row, Table
from novelty_ros.types.box import Box
from novelty_ros.types.scene import Regions, SceneObject, State

HSV_RANGES = {FLASK: ((0, 0, 0), (180, 255, 40)), BOX: ((15, 130, 130), (35, 255, 255))}
"""The clips have no labels, but only the flask is black, and only the box is yellow."""

FRAMES = Table(
    "frames",
    Column("taught", "{taught}"),
    Column("check", "{check}"),
    Column("frames", "{passed:d} of {frames:d}"),
)
CONFUSIONS = Table(
    "confusions", Column("most frames in which another box is called a flask", "{frames:d}")
)


def measure(run: Run) -> Measurements:
    """Teach the flask in three ways, and replay the clips."""
    rest = slice(clips.taught_frames(run), None)
    flask_clip, box_clip = clips.path_of(run, FLASK), clips.path_of(run, BOX)
    store = learn_folder(run, clips.flask_photos(run, every=1), Regions.FRAME)
    flask, box = (
        [
            f.scene.objects[0].recognition.state
            for f in replay(run, clip, store=store, regions=Regions.FRAME)
        ]
        for clip in (flask_clip, box_clip)
    )
    taught = "27 whole frames"
    rows = [
        _row(
            taught, "The rest of cup.mp4, whole, is known", (s is State.KNOWN for s in flask[rest])
        ),
        _row(taught, "box.mp4, whole, is unknown", (state is State.UNKNOWN for state in box)),
    ]
    confusions = []
    for taught, regions in [
        ("5 whole frames", Regions.FRAME),
        ("5 frames' main object", Regions.OBJECTS),
    ]:
        store = learn_folder(run, clips.flask_photos(run), regions)
        frames = replay(run, flask_clip, store=store)
        flasks = list(_subjects(run, FLASK, frames))
        known = (bool(found and found.recognition.label) for found in flasks[rest])
        rows.append(_row(taught, "The flask's box is known in the rest of cup.mp4", known))
        confusions.append(sum(map(_has_other_label, frames[rest], flasks[rest])))
    boxes = list(_subjects(run, BOX, replay(run, box_clip, store=store)))
    rows.append(_row(taught, "The flask has one id", _has_commonest_id(flasks)))
    rows.append(_row(taught, "The box has one id", _has_commonest_id(boxes)))
    return {FRAMES: rows, CONFUSIONS: [(max(confusions),)]}


def _row(taught: str, check: str, passed: Iterable[bool]) -> Row:
    frames = list(passed)
    return taught, check, sum(frames), len(frames)


def _subjects(run: Run, clip: str, frames: Sequence[Replayed]) -> Iterator[SceneObject | None]:
    """Yield each frame's object that is the flask or the box, or None if it was not found."""
    low, high = map(np.array, HSV_RANGES[clip])
    for image, frame in zip(clips.images_of(run, clip), frames, strict=True):
        mask = cv2.inRange(cv2.cvtColor(image, cv2.COLOR_RGB2HSV), low, high)
        mask = cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((5, 5)))  # The arm has a dark rim.
        mask = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((25, 25)))
        regions = cv2.connectedComponentsWithStats(mask)[2][1:]
        # A thumb can cut the flask in two, so all large regions are joined.
        pieces = regions[regions[:, 4] > 0.2 * regions[:, 4].max()]
        corner, end = pieces[:, :2].min(axis=0), (pieces[:, :2] + pieces[:, 2:4]).max(axis=0)
        truth = Box(*corner, *(end - corner))
        yield next((found for found in frame.scene.objects if truth.iou(found.box) >= 0.5), None)


def _has_other_label(frame: Replayed, subject: SceneObject | None) -> bool:
    return any(found.recognition.label for found in frame.scene.objects if found is not subject)


def _has_commonest_id(subjects: Sequence[SceneObject | None]) -> list[bool]:
    commonest = dict(Counter(found.id for found in subjects if found).most_common(1))
    return [found is not None and found.id in commonest for found in subjects]


SUITE = Suite(
    measure,
    (FRAMES, CONFUSIONS),
    tuned=f"{clips.CLIP_TUNING} They are also the demo's clips, and faults seen there were fixed.",
)
