"""Tracks objects in every frame, though the networks run only on some frames, and finish late.

Each frame updates the tracks with what is fast to compute: its own boxes if it came with some, and
otherwise optical flow. When an inference result arrives, the tracks are rewound to its frame,
matched again with the boxes and embeddings, and updated with the frames that have come since.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from novelty_ros.config.tuning.tracking import AssociationTuning, TrackerTuning
from novelty_ros.geometry.overlap import pairwise_overlap
from novelty_ros.geometry.viewpoint import Measurement, Missing, Viewpoint
from novelty_ros.io.frame import Frame
from novelty_ros.tracking.association import is_lost
from novelty_ros.tracking.frame_record import FrameRecord
from novelty_ros.tracking.frame_time import FrameTime
from novelty_ros.tracking.gallery import AppearanceGallery
from novelty_ros.tracking.lighting_change import LightingCounter
from novelty_ros.tracking.newcomers import find_newcomers
from novelty_ros.tracking.optical_flow import OpticalFlow
from novelty_ros.tracking.track import Observation, Track
from novelty_ros.types.arrays import Doubles, Floats, Pixels
from novelty_ros.types.box import Box, Detection

Associate = Callable[
    [Sequence[Track], Sequence[Observation], Floats | None, AssociationTuning], dict[int, Track]
]
"""Returns the track that each observation continues, as `association.associate` does."""
Locate = Callable[[Track, Viewpoint], Measurement | Missing]
"""Returns the position in metres of a track's latest box."""


class Tracker:
    """A multi-object tracker for one camera. It owns the tracks and their galleries."""

    def __init__(
        self,
        ids: Iterator[int],
        radius: float,
        associate: Associate,
        locate: Locate,
        tuning: TrackerTuning = TrackerTuning(),
    ) -> None:
        """`ids` gives the ids of new tracks, and `radius` is the backbone's unit of distance."""
        self.in_view: list[Track] = []
        """The tracks that have a box in the current frame."""
        self._ids, self._radius, self._tuning = ids, radius, tuning
        self._associate, self._locate = associate, locate
        self._tracks: list[Track] = []
        self._lighting = LightingCounter(tuning.lighting_change)
        self._records: deque[FrameRecord] = deque(maxlen=tuning.max_frame_records)

    def update(
        self,
        frame: Frame,
        coarse: Pixels | None,
        time: FrameTime,
        detections: Sequence[Detection] | None,
    ) -> FrameRecord:
        """Move the tracks on to the next frame, and return its record.

        `coarse` is the frame's coarse image, or None if the frame is blind. If `detections` is
        None, the boxes of the previous frame are moved by optical flow.
        """
        flow = OpticalFlow(frame.image, self._tuning.optical_flow)
        previous = self._records[-1] if self._records else None
        shift = np.zeros(2)
        if previous:
            flow = previous.flow if flow.shows_no_motion_since(previous.flow) else flow
            shift = previous.camera_shift + flow.camera_shift_since(previous.flow)
        lighting = self._lighting.update(coarse)
        record = FrameRecord(time, Box.around(frame.image), flow, shift, frame.viewpoint, lighting)
        if detections is not None:
            self.set_detections(record, frame.image, detections)
        self._records.append(record)
        self._advance(record, previous)
        return record

    def set_detections(
        self,
        record: FrameRecord,
        image: Pixels,
        detections: Sequence[Detection],
        *,
        propagated: bool = False,
    ) -> None:
        """Give a frame its boxes. `propagated` says that they come from optical flow."""
        min_overlap = self._tuning.min_crowded_overlap
        record.set_detections(image, detections, min_overlap, propagated=propagated)

    def rewind(self, record: FrameRecord, embeddings: Floats) -> list[Track]:
        """Go back to a frame, and match its observations again, now with their embeddings.

        `embeddings` is (observations, dimensions). Returns the track of each observation.
        """
        assert record.observations is not None
        time, association = record.time, self._tuning.association
        provisional = {o: t for t in self._tracks for o in t.observations if o.time is time}
        for track in self._tracks:
            track.rewind(time.number)
        alive = [t for t in self._tracks if t.observations and not is_lost(t, time, association)]
        self._tracks = sorted(alive, key=lambda t: t.last.time.number)[-self._tuning.max_tracks :]
        for observation, embedding in zip(record.observations, embeddings, strict=True):
            new = provisional.get(observation)
            if new and new in self._tracks and not new.gallery:
                self._reidentify(new, embedding)

        self.in_view = self._match(record, record.observations, embeddings)
        self._measure_positions(record)
        return self.in_view

    def catch_up(self, record: FrameRecord) -> None:
        """After `rewind`, move the tracks forward again from that record to the latest frame."""
        while len(self._records) > 1 and self._records[0].time.number <= record.time.number:
            self._records.popleft()
        previous = record
        for later in self._records:
            if later is not record:
                self._advance(later, previous)
                previous = later

    def newcomers(self) -> set[int]:
        """Return the ids of the objects in view that are too new to be expected to have a speed."""
        if not (self.in_view and (now := self.in_view[0].last.time).stamp_advanced):
            return set()
        lifetimes = {
            track.id: (track.observations[0].time.stamp, track.last.time.stamp)
            for track in self._tracks
            if track.confirmed
        }
        return find_newcomers(lifetimes, now.stamp, self._tuning.newcomers)

    def reset(self) -> None:
        """End every track. The latest frame's own boxes, if it has any, begin new ones."""
        self._tracks = []
        for record in self._records:
            record.new_track_ids.clear()
        self._advance(self._records[-1], None)

    def _advance(self, record: FrameRecord, previous: FrameRecord | None) -> None:
        if record.observations is not None:
            self.in_view = self._match(record, record.observations, None)
        elif previous and previous.time.segment == record.time.segment:
            self.in_view = self._propagate(record, previous)
        else:
            self.in_view = []
        self._measure_positions(record)

    def _match(
        self, record: FrameRecord, observations: Sequence[Observation], embeddings: Floats | None
    ) -> list[Track]:
        """Append each observation to the track that it continues, or to a new track."""
        matched = self._associate(self._tracks, observations, embeddings, self._tuning.association)
        tracks = []
        for index, observation in enumerate(observations):
            if (track := matched.get(index)) is None:
                if observation not in record.new_track_ids:
                    record.new_track_ids[observation] = next(self._ids)
                gallery = AppearanceGallery(self._radius, self._tuning.gallery)
                track = Track(record.new_track_ids[observation], gallery, self._tuning.track)
                self._tracks.append(track)
            track.observations.append(observation)
            tracks.append(track)
        return tracks

    def _propagate(self, record: FrameRecord, previous: FrameRecord) -> list[Track]:
        """Move the boxes in view by optical flow. Return the tracks that are still in the image."""
        boxes = [track.last.detection.box for track in self.in_view]
        shifts = self._box_shifts(boxes, record, previous)
        tracks = []
        for track, (x, y) in zip(self.in_view, shifts.tolist(), strict=True):
            last = track.last
            left, top, width, height = last.detection.box
            box = Box(left + x, top + y, width, height)
            if (visible := _visible_part(box, last.detection.box, record.image_box)).area >= 1:
                observation = replace(
                    last,
                    time=record.time,
                    detection=replace(last.detection, box=visible),
                    camera_shift=record.camera_shift,
                    clipped=visible.count_edges_touching(record.image_box) > 0,
                    propagated=True,
                )
                track.observations.append(observation)
                tracks.append(track)
        return tracks

    def _box_shifts(self, boxes: list[Box], record: FrameRecord, previous: FrameRecord) -> Doubles:
        """Return each box's shift since the previous frame, (boxes, 2).

        A late result gives nearly the boxes that were tracked already. Measuring their motion again
        in each of the frames since would hold up the camera.
        """
        shifts, is_new = np.zeros((len(boxes), 2)), np.ones(len(boxes), bool)
        if record.box_shifts and previous.time.number == record.time.number - 1:
            ious = pairwise_overlap(boxes, list(record.box_shifts)).iou()
            shifts = np.array(list(record.box_shifts.values()))[ious.argmax(axis=1)]
            is_new = ious.max(axis=1) < self._tuning.min_same_motion_iou
        camera_shift = record.camera_shift - previous.camera_shift
        new = list(compress(boxes, is_new))
        shifts[is_new] = record.flow.box_shifts_since(previous.flow, new, camera_shift)
        record.box_shifts = dict(zip(boxes, shifts, strict=True))
        return shifts

    def _measure_positions(self, record: FrameRecord) -> None:
        for track in self.in_view:
            track.measurements[track.last] = self._locate(track, record.viewpoint)

    def _reidentify(self, new: Track, embedding: Floats) -> None:
        """Merge a track that began between two inferences into an older one, if they match.

        It may be an object that has jumped or was hidden, which only its embedding can show.
        """
        embedded = [track for track in self._tracks if track.gallery]
        first = new.observations[:1]
        matched = self._associate(embedded, first, embedding[None], self._tuning.association)
        if same := matched.get(0):
            same.observations += new.observations
            same.measurements |= new.measurements
            self._tracks.remove(new)


def _visible_part(box: Box, previous: Box, image: Box) -> Box:
    """Return the part of a moved box that is in the image.

    A side that was on the image's edge stays there, because more of the object comes into view.
    """
    edges, sides = ((b.left, b.top, b.right, b.bottom) for b in (image, box))
    left, top, right, bottom = (
        edge if was_on_edge else side
        for edge, side, was_on_edge in zip(
            edges, sides, previous.edges_touching(image), strict=True
        )
    )
    return Box(left, top, right - left, bottom - top).intersection(image)
