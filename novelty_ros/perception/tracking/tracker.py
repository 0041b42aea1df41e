"""Follow objects through every frame, though only some frames are examined, and those late.

Each frame moves the tracks on by what is quick to know: its own boxes if it came with some, and
otherwise optical flow. When a frame has been examined, the tracks are rewound to it, matched again
with what was found, and played forward through the frames that have come since.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from novelty_ros.perception.frame import Frame
from novelty_ros.perception.geometry.viewpoint import Missing, Place, Viewpoint
from novelty_ros.perception.tracking.colours import colours
from novelty_ros.perception.tracking.flow import Flow
from novelty_ros.perception.tracking.looks import Looks
from novelty_ros.perception.tracking.matching import is_lost
from novelty_ros.perception.tracking.track import Sight, Track, When
from novelty_ros.scene import Box, Detection, Doubles, Floats

MAX_MOMENTS = 60
MAX_TRACKS = 600
CROWDED = 0.15

Match = Callable[[Sequence[Track], Sequence[Sight], Floats | None], dict[int, Track]]
Locate = Callable[[Track, Viewpoint], Place | Missing]


@dataclass(eq=False)
class Moment:
    """All that is needed of a frame to play it again."""

    when: When
    image: Box
    flow: Flow
    pan: Doubles
    viewpoint: Viewpoint
    sights: list[Sight] | None = None
    """None while the frame has no boxes of its own."""
    born: dict[Sight, int] = field(default_factory=dict)
    """So that a new object gets the same id each time."""

    def see(self, frame: Frame, detections: Sequence[Detection], carried: bool = False) -> None:
        self.sights = [
            Sight(
                self.when,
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
        self._moments: deque[Moment] = deque(maxlen=MAX_MOMENTS)
        self.in_view: list[Track] = []

    def step(self, frame: Frame, when: When, detections: Sequence[Detection] | None) -> Moment:
        flow = Flow(frame.image)
        before = self._moments[-1] if self._moments else None
        pan = before.pan + flow.pan_since(before.flow) if before else np.zeros(2)
        moment = Moment(when, Box.around(frame.image), flow, pan, frame.viewpoint)
        if detections is not None:
            moment.see(frame, detections)
        self._moments.append(moment)
        self._play(moment, before)
        return moment

    def rewind(self, moment: Moment, embeddings: Floats) -> list[Track]:
        """Go back to an examined frame, and return the track of each of its sights."""
        assert moment.sights is not None
        number = moment.when.number
        guessed = {s: track for track in self._tracks for s in track.path if s.when is moment.when}
        for track in self._tracks:
            track.rewind(number)
        era, stamp = moment.when.era, moment.when.stamp
        self._tracks = [t for t in self._tracks if t.path and not is_lost(t, era, stamp)]
        self._tracks = sorted(self._tracks, key=lambda t: t.last.when.number)[-MAX_TRACKS:]
        for sight, embedding in zip(moment.sights, embeddings, strict=True):
            if (newcomer := guessed.get(sight)) in self._tracks and newcomer and not newcomer.looks:
                self._reunite(newcomer, embedding)

        self.in_view = self._assign(moment, self._match(self._tracks, moment.sights, embeddings))
        for track in self.in_view:
            self._place(track, moment)
        return self.in_view

    def catch_up(self, moment: Moment) -> None:
        """After `rewind`, play forward to the latest frame."""
        while len(self._moments) > 1 and self._moments[0].when.number <= moment.when.number:
            self._moments.popleft()
        before = moment
        for later in self._moments:
            if later is not moment:
                self._play(later, before)
                before = later

    def forget(self) -> None:
        """End every track. The latest frame's own boxes, if it has any, begin new ones."""
        self._tracks = []
        for moment in self._moments:
            moment.born.clear()
        self._play(self._moments[-1], None)

    def _play(self, moment: Moment, before: Moment | None) -> None:
        if moment.sights is not None:
            self.in_view = self._assign(moment, self._match(self._tracks, moment.sights, None))
        elif before and before.when.era == moment.when.era:
            self.in_view = self._carry(moment, before)
        else:
            self.in_view = []
        for track in self.in_view:
            self._place(track, moment)

    def _assign(self, moment: Moment, matched: dict[int, Track]) -> list[Track]:
        tracks = []
        for index, sight in enumerate(moment.sights or ()):
            if (track := matched.get(index)) is None:
                if sight not in moment.born:
                    moment.born[sight] = next(self._ids)
                track = Track(moment.born[sight], Looks(self._radius))
                self._tracks.append(track)
            track.path.append(sight)
            tracks.append(track)
        return tracks

    def _carry(self, moment: Moment, before: Moment) -> list[Track]:
        boxes = [track.last.detection.box for track in self.in_view]
        carried = moment.flow.carry(before.flow, boxes, moment.pan - before.pan)
        tracks = []
        for track, box in zip(self.in_view, carried, strict=True):
            last = track.last
            if (visible := _reaching_edges(box, last.detection.box, moment.image)).area >= 1:
                clipped = visible.sides_on_edge_of(moment.image) > 0
                found = replace(last.detection, box=visible)
                moved = replace(last, when=moment.when, detection=found, pan=moment.pan)
                track.path.append(replace(moved, clipped=clipped, carried=True))
                tracks.append(track)
        return tracks

    def _place(self, track: Track, moment: Moment) -> None:
        track.places[track.last] = self._locate(track, moment.viewpoint)

    def _reunite(self, newcomer: Track, embedding: Floats) -> None:
        """It appeared between two examinations. It may be an object that jumped or was hidden."""
        known = [track for track in self._tracks if track.looks]
        if same := self._match(known, newcomer.path[:1], embedding[None]).get(0):
            same.path += newcomer.path
            same.places |= newcomer.places
            self._tracks.remove(newcomer)


def _crowds(other: Detection, found: Detection) -> bool:
    """A doubtful box is crowded by any that it is nested with: it may be a part, or a group."""
    share = found.box.cover(other.box) if found.doubtful else found.box.overlap(other.box)
    return share > CROWDED


def _reaching_edges(box: Box, before: Box, image: Box) -> Box:
    """The visible part. Where the box was cut off, more of the object comes into the picture."""
    cut_off = before.on_edge_of(image)
    corners = [box.left, box.top, box.right, box.bottom]
    left, top, right, bottom = np.where(
        cut_off, [0, 0, image.right, image.bottom], corners
    ).tolist()
    return Box(left, top, right - left, bottom - top).within(image)
