"""Data association: decides which box continues which track.

The cost of a pair is roughly its negative log-likelihood. Position, size, colour and the backbone's
embedding each add a term, and the Hungarian algorithm finds the cheapest assignment. A box's size
is the square root of its area, and distances between embeddings are in backbone radii.
"""

from collections.abc import Sequence
from statistics import median
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from novelty_ros.config.tuning.tracking import AssociationTuning
from novelty_ros.tracking.colour_descriptor import colour_distance
from novelty_ros.tracking.frame_time import FrameTime
from novelty_ros.tracking.track import Observation, Track, stabilised_centres
from novelty_ros.types.arrays import Doubles, Floats
from novelty_ros.types.box import Box
from novelty_ros.types.embeddings import unit_length
from novelty_ros.types.time import SECOND


def associate(
    tracks: Sequence[Track],
    observations: Sequence[Observation],
    embeddings: Floats | None,
    tuning: AssociationTuning,
) -> dict[int, Track]:
    """Return the track that each observation continues, by the observation's index.

    All observations are from one frame. `embeddings` is (observations, dimensions), or None if
    the backbone has not run on that frame.
    """
    tracks = [t for t in tracks if observations and _may_continue(t, observations[0].time, tuning)]
    if not tracks:
        return {}
    move_costs, jump_costs = _CostModel(tracks, observations, tuning).costs(embeddings)
    # Confident boxes are matched to confirmed tracks first. Otherwise a duplicate box on an object
    # could grow into a second track.
    first_round = np.outer(
        [track.confirmed for track in tracks],
        [not o.detection.low_confidence for o in observations],
    )
    matched, free = {}, np.ones_like(first_round)
    for costs in (np.where(first_round, move_costs, np.inf), np.fmin(move_costs, jump_costs)):
        # The costs are capped, so that impossible pairs cannot pull good ones apart.
        capped = np.where(free, np.fmin(costs, tuning.max_cost), tuning.max_cost)
        for row, column in zip(*linear_sum_assignment(capped), strict=True):
            if capped[row, column] < tuning.max_cost:
                matched[int(column)] = tracks[row]
                free[row], free[:, column] = False, False
    return matched


def is_lost(track: Track, now: FrameTime, tuning: AssociationTuning) -> bool:
    """Return whether the track has been missing for too long, or since before a break in time."""
    last = track.last.time
    return last.segment != now.segment or now.stamp - last.stamp > tuning.max_age_ns


def _may_continue(track: Track, now: FrameTime, tuning: AssociationTuning) -> bool:
    missed_frames = now.number - track.last.time.number - 1
    if missed_frames < 0 or is_lost(track, now, tuning):
        return False
    return track.confirmed or not missed_frames


class _CostModel:
    """Scores all tracks against all observations of one frame. Costs are (tracks, observations)."""

    def __init__(
        self,
        tracks: Sequence[Track],
        observations: Sequence[Observation],
        tuning: AssociationTuning,
    ) -> None:
        self._tracks, self._observations, self._tuning = tracks, observations, tuning
        first = observations[0]
        self._now, self._image_box = first.time, first.image_box
        self._camera_shift, self._lighting = first.camera_shift, first.lighting

        self._clipped = np.array([o.clipped for o in observations])
        crowded = np.array([o.crowded for o in observations])
        self._appearance_weights = np.where(crowded, tuning.crowded_weight, 1)
        self._low_confidence = np.array([o.detection.low_confidence for o in observations])
        self._reliable = ~(self._clipped | crowded | self._low_confidence)

        # The tracks' own values are columns, (tracks, 1), or pairs of x and y, (tracks, 2).
        self._age_ns = np.array([[self._now.stamp - t.last.time.stamp] for t in tracks])
        self._was_missed = np.array([[self._now.number > t.last.time.number + 1] for t in tracks])
        self._was_clipped = np.array([[track.last.clipped] for track in tracks])
        self._sides = np.array([_median_sides(track, tuning) for track in tracks])

    def costs(self, embeddings: Floats | None) -> tuple[Doubles, Doubles]:
        """Return each pair's cost if the track moved to the box, and if it jumped there."""
        tuning = self._tuning
        motion, predicted = self._motion_cost()
        sides = np.array([o.detection.box[2:] for o in self._observations])
        size_change = np.abs(np.log(sides / self._sides[:, None]))
        appearance = self._box_cost(size_change) + self._colour_cost()
        may_jump = np.zeros(appearance.shape, bool)
        for row, track in enumerate(self._tracks):
            if (
                embeddings is not None
                and track.gallery
                and track.embedded_lighting == self._lighting
            ):
                distance = track.gallery.distance(embeddings)
                drift = track.gallery.drift(embeddings)
                appearance[row] += self._embedding_cost(track, distance, drift, size_change[row])
                may_jump[row] = self._may_jump(track, predicted[row], distance)
        jump = tuning.max_cost + tuning.jump_extra_cost
        return motion + appearance, np.where(may_jump, jump + appearance, np.inf)

    def _embedding_cost(
        self, track: Track, distance: Floats, drift: Floats, size_change: Doubles
    ) -> Doubles:
        """Return the cost of each box's embedding for one track. It is infinite beyond a gate."""
        tuning = self._tuning
        floored = np.maximum(distance, tuning.embedding_distance_floor)
        weights = self._appearance_weights * tuning.embedding_weight
        same_size = (size_change.max(axis=1) < tuning.max_same_size_log_ratio) & self._reliable
        gate = np.where(
            same_size & track.gallery.is_stable,
            tuning.max_stable_embedding_distance,
            tuning.max_embedding_distance,
        )
        is_other = (distance > gate) | ((drift > tuning.max_drift) & self._reliable)
        return np.where(is_other, np.inf, weights * (floored - tuning.neutral_embedding_distance))

    def _box_cost(self, size_change: Doubles) -> Doubles:
        """Return the cost of each box's size, detector class and confidence."""
        tuning = self._tuning
        factors = np.where(self._clipped | self._was_clipped, tuning.clipped_size_std_factor, 1)
        stds = factors[..., None] * (tuning.log_width_std, tuning.log_height_std)
        cost = np.minimum(_squared_norm(size_change / stds) / 2, tuning.max_size_cost)
        before = np.array([[track.last.detection.detected or ""] for track in self._tracks])
        classes = np.array([o.detection.detected or "" for o in self._observations])
        cost += tuning.class_change_cost * (classes != before)
        long_missed = (self._age_ns > tuning.low_confidence_max_age_ns) & self._was_missed
        cost[:, self._low_confidence] += np.where(long_missed, np.inf, tuning.low_confidence_cost)
        return cost

    def _colour_cost(self) -> Doubles:
        """Return the cost of each box's colours. It is 0 for a track last seen in another light."""
        tuning, colours = self._tuning, np.stack([o.colours for o in self._observations])
        totals = np.zeros((len(self._tracks), colours.shape[1]), np.float32)
        for total, track in zip(totals, self._tracks, strict=True):
            for observation in track.observations[-tuning.colour_history :]:
                if observation.lighting == self._lighting:
                    total += observation.colours
        distance = colour_distance(unit_length(totals), colours)
        weights = (
            self._appearance_weights * tuning.colour_weight * totals.any(axis=1, keepdims=True)
        )
        return np.asarray(weights * (distance - tuning.neutral_colour_distance))

    def _motion_cost(self) -> tuple[Doubles, list[Box]]:
        """Return the cost of each box's position, and each track's predicted box.

        The object has either kept its velocity or stopped, whichever costs less.
        """
        tuning, sides = self._tuning, self._sides
        seconds = np.maximum(self._age_ns, 0) / SECOND
        velocities = [track.stabilised_velocity() for track in self._tracks]
        if_stopped = stabilised_centres([track.last for track in self._tracks])
        if_moving = if_stopped + seconds * [(0, 0) if v is None else v for v in velocities]
        is_unknown = [[velocity is None] for velocity in velocities]
        velocity_std = np.where(is_unknown, tuning.unknown_velocity_std, tuning.velocity_std)
        std = tuning.centre_std + seconds * velocity_std
        variance = std**2 * sides.prod(axis=1, keepdims=True)
        centres = stabilised_centres(self._observations)
        moving, stopped = (
            _squared_norm(centres - expected[:, None]) / variance
            for expected in (if_moving, if_stopped)
        )
        stop_cost = np.where(self._was_missed, tuning.stop_cost_after_miss, tuning.stop_cost)
        cost = np.fmin(moving / 2, stopped / 2 + stop_cost) + 2 * np.log(std / tuning.centre_std)
        corners = if_moving + self._camera_shift - sides / 2
        predicted = [Box(*row) for row in np.hstack([corners, sides]).tolist()]
        # If a missed object has left the image, any box here is another object.
        is_outside = [[not box.intersection(self._image_box).area] for box in predicted]
        return np.where(self._was_missed & is_outside, np.inf, cost), predicted

    def _may_jump(self, track: Track, predicted: Box, distance: Floats) -> NDArray[Any]:
        """Return whether the track may have jumped to each box.

        It may not from the image's edge, where one part leaves a belt as an identical one arrives.
        """
        tuning, last, now = self._tuning, track.last.time, self._now
        is_recent = (
            now.number == last.number + 1 or now.stamp - last.stamp <= tuning.max_jump_gap_ns
        )
        is_leaving = track.last.clipped or predicted.count_edges_touching(self._image_box)
        is_similar = distance < tuning.max_jump_embedding_distance
        return np.asarray((is_recent and not is_leaving) & self._reliable & is_similar)


def _median_sides(track: Track, tuning: AssociationTuning) -> tuple[float, float]:
    boxes = [o.detection.box for o in track.observations[-tuning.size_history :]]
    return median(box.width for box in boxes), median(box.height for box in boxes)


def _squared_norm(pairs: Doubles) -> Doubles:
    return pairs[..., 0] ** 2 + pairs[..., 1] ** 2
