"""Follow the objects of one camera, and count those whose centres cross a line.

An object's *side* is 1 along the line's normal, and -1 on the other side. It changes only once the
centre has left a margin around the line, so that jitter does not count (hysteresis). Times are
nanoseconds on a clock that never goes back.
"""

import math
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from novelty_ros.config.tuning.rules import CrossingTuning
from novelty_ros.rules.belief import Belief
from novelty_ros.rules.kinds.crossing import Crossing
from novelty_ros.rules.survey import CannotJudgeError, SceneContext, Zone
from novelty_ros.rules.tally import Reading, Tally
from novelty_ros.types.scene import SceneObject
from novelty_ros.types.shapes import Shape, contains
from novelty_ros.types.time import SECOND

_Key = int | Belief
"""An object's id. A box that has none stands for itself, and so is a track of one scene."""


@dataclass(eq=False)
class _Track:
    """What is known about one object's way, relative to the line."""

    found: SceneObject
    """The object as it was last seen."""
    time: int
    side: int
    is_beyond: bool = False
    """Whether its centre is past the line, but still within the margin."""
    went_through: bool = False
    """Whether it last changed sides between the line's ends, and not around them."""
    was_clear: bool = False
    """Whether it has ever been outside the margin."""
    is_sure: bool = False
    """Whether it was outside the margin on its `side`, and has kept its id since."""
    scenes: int = 0
    """The number of scenes in which it had this id."""
    votes: int = 0
    """The scenes in which it matched the selector, minus those in which it did not."""
    matches: bool | None = None
    """Whether it matched when that was last known. None if it has never been examined."""
    crossings: list[tuple[int, bool]] = field(default_factory=list)
    """The time and the certainty of each crossing that waits until it has been examined."""
    is_counted: bool = False
    successor: "_Track | None" = None
    """The object with a new id that this one may have become."""

    @property
    def may_match(self) -> bool:
        return self.matches is not False or self.votes >= 0


class LineCounter:
    """The count of one `crossing` rule on one camera."""

    def __init__(self, kind: Crossing, zone: Zone | None, now: int, tuning: CrossingTuning) -> None:
        self.kind, self.zone, self._tuning = kind, zone, tuning
        self._tally = Tally(now, kind.window)
        self._tracks: dict[_Key, _Track] = {}
        self._now = now
        """The time of the latest scene."""

    def update(self, context: SceneContext, now: int) -> None:
        """Follow the objects into the next scene."""
        area = None
        with suppress(CannotJudgeError):  # The rule's verdict gives the reason.
            area = None if self.zone is None else context.within(self.zone).shape
        self._forget([key for key, track in self._tracks.items() if self._has_expired(track, now)])
        objects = {b.id if b.found.is_tracked else b: b for b in context.with_background}
        self._take_over_from_successors(objects)
        self._start_tracks(objects, now)
        matches = self._matches(context)
        for key, belief in objects.items():
            track = self._tracks[key]
            self._move(track, belief.found, now, area)
            if (is_match := matches.get(belief, False)) is not None:
                track.matches, track.votes = is_match, track.votes + (1 if is_match else -1)
            if track.crossings and track.matches is not None:
                self._record(track)
        self._now = now

    def read(self) -> Reading:
        """Return the count as of the latest scene."""
        undecided, counted = 0, []
        for track in self._tracks.values():
            undecided += len(track.crossings)
            if track.time != self._now:
                undecided += self._vanished_while_crossing(track)
            elif track.is_counted:
                counted.append(track.found.id)
        return self._tally.read(self._now, undecided, tuple(counted))

    def interrupt(self, now: int, why: str) -> None:
        """Note that the line was not watched until now. No id is trusted across that."""
        self._forget(list(self._tracks))
        was_reset_meanwhile = self._tally.start > self._now
        if not (was_reset_meanwhile and now - self._tally.start <= self._tuning.max_blind_ns):
            self._tally.add_gap(now, why)

    def reset(self, now: int) -> None:
        """Start again from zero. The objects in view keep their sides."""
        self._tracks = {key: t for key, t in self._tracks.items() if t.time == self._now}
        for track in self._tracks.values():
            track.crossings, track.is_counted = [], False
        self._tally = Tally(now, self.kind.window)

    def _matches(self, context: SceneContext) -> dict[Belief, bool | None]:
        """Return True for the selected objects, and None for those that may be."""
        try:
            selection = self.kind.pick(context)
        except CannotJudgeError:
            return dict.fromkeys(context.with_background)
        return dict.fromkeys(selection.pending) | dict.fromkeys(selection.likely, True)

    def _move(self, track: _Track, found: SceneObject, now: int, area: Shape | None) -> None:
        offset = self.kind.line.offset(found.box.centre)
        if (is_beyond := offset * track.side < 0) != track.is_beyond:
            track.went_through = self._passes(track.found.box.centre, found.box.centre, area)
        tuning = self._tuning
        is_clear = abs(offset) > max(
            tuning.margin * math.sqrt(found.box.area), tuning.min_margin_px
        )
        if is_clear and is_beyond:
            track.side *= -1
            if track.went_through and self.kind.counts(track.side):
                track.crossings.append((now, track.is_sure))
        if is_clear:
            track.was_clear = track.is_sure = True
        track.found, track.time, track.is_beyond = found, now, is_beyond and not is_clear
        track.scenes += 1

    def _passes(
        self, start: tuple[float, float], end: tuple[float, float], area: Shape | None
    ) -> bool:
        """Return whether a step crosses the line. The line may be an edge of the rule's zone."""
        if (point := self.kind.line.intersection(start, end)) is None:
            return False
        return area is None or bool(contains(area, np.array([start, point, end])).any())

    def _record(self, track: _Track) -> None:
        """Count a track's crossings. Its usual label outweighs that of a single scene."""
        is_match = track.votes > 0 or (track.votes == 0 and bool(track.matches))
        for time, is_sure in track.crossings if track.may_match else ():
            self._tally.add(time, is_certain=is_sure and is_match)
            track.is_counted |= is_sure and is_match
        track.crossings = []

    def _start_tracks(self, objects: dict[_Key, Belief], now: int) -> None:
        """Give each new id a track. It continues that of the nearest lost object within reach."""
        if not (new := [key for key in objects if key not in self._tracks]):
            return
        lost = [t for key, t in self._tracks.items() if key not in objects and not t.successor]
        centres = np.array([track.found.box.centre for track in lost]).reshape(-1, 2)
        reaches = np.array([self._reach(track, now) for track in lost])
        new_centres = np.array([objects[key].found.box.centre for key in new])
        distances = np.hypot(*(new_centres.T[:, :, None] - centres.T[:, None]))
        distances[distances > reaches] = np.inf
        for row in np.argsort(distances.min(axis=1, initial=np.inf)).tolist():
            found = objects[new[row]].found
            if lost and distances[row, nearest := distances[row].argmin()] < np.inf:
                distances[:, nearest] = np.inf
                track = lost[nearest].successor = replace(
                    lost[nearest],
                    is_sure=False,
                    scenes=0,
                    votes=0,
                    matches=None,
                    crossings=[],
                    is_counted=False,
                )
            else:
                track = _Track(found, now, 1 if self.kind.line.offset(found.box.centre) > 0 else -1)
            self._tracks[new[row]] = track

    def _take_over_from_successors(self, objects: dict[_Key, Belief]) -> None:
        """Avoid counting twice when a tracker gives an object its earlier id back."""
        for key in objects:
            if (track := self._tracks.get(key)) and (successor := track.successor):
                track.successor, other = None, successor.found.id
                is_vanishing = successor.time == self._now and other not in objects
                if is_vanishing and self._tracks.get(other) is successor:
                    self._forget([key])
                    self._tracks[key] = self._tracks.pop(other)

    def _reach(self, track: _Track, now: int) -> float:
        """Return how far a lost object may have gone, in pixels."""
        if track.scenes == 1 and track.time == self._now:
            return math.inf  # It may be too fast to be tracked.
        size, speed = math.sqrt(track.found.box.area), math.hypot(*track.found.pixel_velocity or ())
        return size + (speed + self._tuning.stray_speed * size) * (now - track.time) / SECOND

    def _has_expired(self, track: _Track, now: int) -> bool:
        if track.successor and not track.found.is_tracked:
            return True
        return track.time != self._now and now - track.time > self._tuning.max_lost_ns

    def _vanished_while_crossing(self, track: _Track) -> bool:
        is_crossing = track.is_beyond and track.was_clear and track.went_through
        return (
            is_crossing
            and track.may_match
            and not track.successor
            and self.kind.counts(-track.side)
        )

    def _forget(self, keys: list[_Key]) -> None:
        """Drop tracks. What is undecided about them stays in doubt."""
        for track in map(self._tracks.pop, keys):
            if self._vanished_while_crossing(track):
                self._tally.add(track.time, is_certain=False)
            for time, _ in track.crossings:
                self._tally.add(time, is_certain=False)
