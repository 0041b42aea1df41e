"""Follow objects through every frame, though only some frames are examined, and those late.

Each frame moves the tracks on by what is quick to know: its own boxes if it came with some, and
otherwise optical flow. When a frame has been examined, the tracks are rewound to it, matched again
with what was found, and played forward through the frames that have come since.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from novelty_ros.geometry.viewpoint import Missing, Place, Viewpoint
from novelty_ros.io.frame import Frame
from novelty_ros.tracking.association import is_lost
from novelty_ros.tracking.colour_descriptor import colours
from novelty_ros.tracking.frame_time import FrameTime
from novelty_ros.tracking.gallery import AppearanceGallery
from novelty_ros.tracking.optical_flow import OpticalFlow
from novelty_ros.tracking.track import Observation, Track
from novelty_ros.types.arrays import Doubles, Floats
from novelty_ros.types.box import Box, Detection

MAX_RECORDS = 60
MAX_TRACKS = 2000
CROWDED = 0.15

Match = Callable[[Sequence[Track], Sequence[Observation], Floats | None], dict[int, Track]]
Locate = Callable[[Track, Viewpoint], Place | Missing]


@dataclass(eq=False)
class FrameRecord:
    """All that is needed of a frame to play it again."""

    time: FrameTime
    image: Box
    flow: OpticalFlow
    pan: Doubles
    viewpoint: Viewpoint
    observations: list[Observation] | None = None
    """None while the frame has no boxes of its own."""
    born: dict[Observation, int] = field(default_factory=dict)
    """So that a new object gets the same id each time."""

    def see(self, frame: Frame, detections: Sequence[Detection], carried: bool = False) -> None:
        self.observations = [
            Observation(
                self.time,
                found,
                self.image,
                self.pan,
                colours(frame.image, found.box),
                clipped=found.box.sides_on_edge_of(self.image) > 0,
                crowded=any(_crowds(other, found) for other in detections if other is not found),
                carried=carried,
            )
            for found in detections
        ]


class Tracker:
    def __init__(self, ids: Iterator[int], radius: float, match: Match, locate: Locate) -> None:
        self._ids, self._radius, self._match, self._locate = ids, radius, match, locate
        self._tracks: list[Track] = []
        self._records: deque[FrameRecord] = deque(maxlen=MAX_RECORDS)
        self.in_view: list[Track] = []

    def step(
        self, frame: Frame, time: FrameTime, detections: Sequence[Detection] | None
    ) -> FrameRecord:
        flow = OpticalFlow(frame.image)
        before = self._records[-1] if self._records else None
        pan = before.pan + flow.pan_since(before.flow) if before else np.zeros(2)
        record = FrameRecord(time, Box.around(frame.image), flow, pan, frame.viewpoint)
        if detections is not None:
            record.see(frame, detections)
        self._records.append(record)
        self._play(record, before)
        return record

    def rewind(self, record: FrameRecord, embeddings: Floats) -> list[Track]:
        """Go back to an examined frame, and return the track of each of its sights."""
        assert record.observations is not None
        number = record.time.number
        guessed = {s: track for track in self._tracks for s in track.path if s.time is record.time}
        for track in self._tracks:
            track.rewind(number)
        era, stamp = record.time.era, record.time.stamp
        self._tracks = [t for t in self._tracks if t.path and not is_lost(t, era, stamp)]
        self._tracks = sorted(self._tracks, key=lambda t: t.last.time.number)[-MAX_TRACKS:]
        for observation, embedding in zip(record.observations, embeddings, strict=True):
            if (
                (newcomer := guessed.get(observation)) in self._tracks
                and newcomer
                and not newcomer.gallery
            ):
                self._reunite(newcomer, embedding)

        self.in_view = self._assign(
            record, self._match(self._tracks, record.observations, embeddings)
        )
        for track in self.in_view:
            self._place(track, record)
        return self.in_view

    def catch_up(self, record: FrameRecord) -> None:
        """After `rewind`, play forward to the latest frame."""
        while len(self._records) > 1 and self._records[0].time.number <= record.time.number:
            self._records.popleft()
        before = record
        for later in self._records:
            if later is not record:
                self._play(later, before)
                before = later

    def forget(self) -> None:
        """End every track. The latest frame's own boxes, if it has any, begin new ones."""
        self._tracks = []
        for record in self._records:
            record.born.clear()
        self._play(self._records[-1], None)

    def _play(self, record: FrameRecord, before: FrameRecord | None) -> None:
        if record.observations is not None:
            self.in_view = self._assign(
                record, self._match(self._tracks, record.observations, None)
            )
        elif before and before.time.era == record.time.era:
            self.in_view = self._carry(record, before)
        else:
            self.in_view = []
        for track in self.in_view:
            self._place(track, record)

    def _assign(self, record: FrameRecord, matched: dict[int, Track]) -> list[Track]:
        tracks = []
        for index, observation in enumerate(record.observations or ()):
            if (track := matched.get(index)) is None:
                if observation not in record.born:
                    record.born[observation] = next(self._ids)
                track = Track(record.born[observation], AppearanceGallery(self._radius))
                self._tracks.append(track)
            track.path.append(observation)
            tracks.append(track)
        return tracks

    def _carry(self, record: FrameRecord, before: FrameRecord) -> list[Track]:
        boxes = [track.last.detection.box for track in self.in_view]
        carried = record.flow.carry(before.flow, boxes, record.pan - before.pan)
        tracks = []
        for track, box in zip(self.in_view, carried, strict=True):
            last = track.last
            if (visible := _reaching_edges(box, last.detection.box, record.image)).area >= 1:
                clipped = visible.sides_on_edge_of(record.image) > 0
                found = replace(last.detection, box=visible)
                moved = replace(last, time=record.time, detection=found, pan=record.pan)
                track.path.append(replace(moved, clipped=clipped, carried=True))
                tracks.append(track)
        return tracks

    def _place(self, track: Track, record: FrameRecord) -> None:
        track.places[track.last] = self._locate(track, record.viewpoint)

    def _reunite(self, newcomer: Track, embedding: Floats) -> None:
        """It appeared between two examinations. It may be an object that jumped or was hidden."""
        known = [track for track in self._tracks if track.gallery]
        if same := self._match(known, newcomer.path[:1], embedding[None]).get(0):
            same.path += newcomer.path
            same.places |= newcomer.places
            self._tracks.remove(newcomer)


def _crowds(other: Detection, found: Detection) -> bool:
    """A doubtful box is crowded by any that it is nested with: it may be a part, or a group."""
    share = found.box.ios(other.box) if found.doubtful else found.box.iou(other.box)
    return share > CROWDED


def _reaching_edges(box: Box, before: Box, image: Box) -> Box:
    """The visible part. Where the box was cut off, more of the object comes into the picture."""
    cut_off = before.on_edge_of(image)
    corners = [box.left, box.top, box.right, box.bottom]
    left, top, right, bottom = np.where(
        cut_off, [0, 0, image.right, image.bottom], corners
    ).tolist()
    return Box(left, top, right - left, bottom - top).within(image)
