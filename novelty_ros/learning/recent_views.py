"""A buffer of the views that perception saw recently.

With it, a lesson learns what the user saw, and not what the camera showed when the call arrived.
"""

from collections import deque
from dataclasses import dataclass, replace
from itertools import pairwise

from novelty_ros.config.tuning.learning import RecentViewsTuning
from novelty_ros.errors import NoveltyError
from novelty_ros.learning.model import Model
from novelty_ros.learning.target import Target
from novelty_ros.learning.view_selection import (
    describe_ids,
    distance,
    is_near_copy,
    since_last_change,
    unknown_views,
    varied_views,
    without_background,
    without_outliers,
)
from novelty_ros.types.embeddings import NO_CAMERA, EmbeddingSpace, Sighting, View
from novelty_ros.types.scene import MAX_CAMERAS
from novelty_ros.types.time import SECOND, MonotonicTime


class NotSeenYetError(NoveltyError):
    """The requested views have not arrived, but may come with the next sighting.

    A call can reach the learner before the views that it refers to, so the caller may try again.
    """


class StillExaminingError(NotSeenYetError):
    """Perception has received the frame, so its views will come once the networks have run."""


@dataclass(frozen=True)
class _Entry:
    """One buffered sighting."""

    sighting: Sighting
    arrival_ns: int
    new_bytes: int
    """The size of the views that it does not share with the camera's previous sighting."""


class RecentViews:
    """The sightings of the last `keep_for` seconds, in which a `Target` can be looked up.

    Every argument called `now` is a time in nanoseconds.
    """

    def __init__(self, keep_for: float, tuning: RecentViewsTuning = RecentViewsTuning()) -> None:
        self._keep_for, self._tuning = keep_for, tuning
        self._entries: deque[_Entry] = deque()
        self._newest: dict[str, _Entry] = {}
        self._latest_received: dict[str, tuple[str, int]] = {}
        self._bytes = 0
        self._clock = MonotonicTime()
        self._elapsed = 0

    def expect(self, camera: str, run: str, number: int) -> None:
        """Record that perception has received a frame, whose views are still to come."""
        self._latest_received.pop(camera, None)
        self._latest_received[camera] = run, number
        if len(self._latest_received) > MAX_CAMERAS:
            del self._latest_received[next(iter(self._latest_received))]

    def in_view_now(self, target: Target) -> Target:
        """Return the target, restricted to the latest frames received by now, or to later ones."""
        return replace(target, not_before=tuple(self._latest_received.values()))

    def add(self, sighting: Sighting, now: int) -> None:
        """Buffer a sighting. An object that has not changed shares its previous view."""
        views, new_bytes = dict(sighting.views), 0
        newest = self._newest.get(sighting.camera)
        previous = newest.sighting.views if newest and newest.sighting.run == sighting.run else {}
        min_distance = self._tuning.selection.duplicate_distance * sighting.space.radius
        for object_id, view in sighting.views.items():
            if object_id in previous and is_near_copy(previous[object_id], view, min_distance):
                views[object_id] = previous[object_id]
            else:
                new_bytes += _size_of(view)
        self._bytes += new_bytes
        self._evict(now)
        self._newest[sighting.camera] = _Entry(
            replace(sighting, views=views), self._elapsed, new_bytes
        )
        self._entries.append(self._newest[sighting.camera])

    def find(
        self, target: Target, now: int, model: Model | None = None
    ) -> tuple[list[View], EmbeddingSpace]:
        """Return the views to learn for a target, the latest first, and their embedding space.

        Raise NoveltyError, with advice for the user, if the target is missing or ambiguous.
        """
        self._evict(now)
        cameras = [camera for camera in self._newest if target.camera in (None, camera)]
        if self._newest and not cameras:
            raise NoveltyError(
                f"no camera is called {target.camera!r}; there is {', '.join(self._newest)}"
            )
        if target.stamp is not None:
            sightings = self._at_stamp(target.stamp, target.id, cameras)
        elif target.id is not None:
            sightings = [
                e.sighting for e in reversed(self._entries) if e.sighting.camera in cameras
            ]
        else:
            # An image sent to the classify service must not be taken for what the robot sees.
            cameras = [camera for camera in cameras if camera != NO_CAMERA] or cameras
            sightings = self._in_view(cameras, dict(target.not_before))

        if target.everything:
            return unknown_views(sightings, model), sightings[0].space
        if target.id is None:
            sightings = without_background(sightings, model)

        run, object_id = self._only_object(sightings, target)
        if target.stamp is None:
            sightings = [entry.sighting for entry in reversed(self._entries)]
        with_object = [s for s in sightings if s.run == run and object_id in s.views]
        views, space = [s.views[object_id] for s in with_object], with_object[0].space
        is_about_now = target.id is None or target.negative or target.place
        select = since_last_change if is_about_now else without_outliers
        views = select(views, space.radius, self._tuning.selection)
        return varied_views(views, space.radius, self._tuning.selection), space

    def run_for(self, camera: str | None, now: int) -> tuple[str, str]:
        """Return the name and the run of a camera, by default of the only one that is sending."""
        self._evict(now)
        runs = {name: entry.sighting.run for name, entry in self._newest.items()}
        runs |= {name: run for name, (run, _) in self._latest_received.items()}
        runs.pop(NO_CAMERA, None)
        if not runs:
            raise NotSeenYetError("no camera has sent a frame; see /diagnostics for why")
        if camera is not None and camera not in runs:
            raise NoveltyError(f"no camera is called {camera!r}; there is {', '.join(runs)}")
        # A camera whose search is slow sends nothing for a while, and may still be the one meant.
        live = [name for name in self._newest if name in runs]
        first, *others = [camera] if camera else live or runs
        if others:
            raise NoveltyError(f"name the camera; there is {', '.join([first, *others])}")
        return first, runs[first]

    def _evict(self, now: int) -> None:
        """Advance the clock, and drop the sightings that are too old or do not fit in memory."""
        self._elapsed = self._clock.elapsed(now)
        oldest, max_bytes = self._elapsed - self._keep_for * SECOND, self._tuning.max_bytes
        while self._entries and (self._entries[0].arrival_ns < oldest or self._bytes > max_bytes):
            evicted = self._entries.popleft()
            self._bytes -= evicted.new_bytes
            if self._newest[evicted.sighting.camera] is evicted:
                del self._newest[evicted.sighting.camera]

    def _in_view(self, cameras: list[str], not_before: dict[str, int]) -> list[Sighting]:
        """Return the latest sighting of each of these cameras that is still sending."""
        newest, in_view_ns = [self._newest[camera] for camera in cameras], self._tuning.in_view_ns
        live = [e.sighting for e in newest if self._elapsed - e.arrival_ns <= in_view_ns]
        awaited = live or [entry.sighting for entry in newest]
        if any(sighting.number < not_before.get(sighting.run, 0) for sighting in awaited):
            raise StillExaminingError("perception is still examining the latest frame; call again")
        if not live:
            raise NotSeenYetError(
                f"perception has examined no frame in the last {in_view_ns / SECOND:g} s; "
                "see /diagnostics for why, or give the id of an object seen earlier"
            )
        return live

    def _at_stamp(self, stamp: int, object_id: int | None, cameras: list[str]) -> list[Sighting]:
        """Return each camera's sighting for the frame with this stamp."""
        found = []
        for camera in cameras:
            sightings = [e.sighting for e in reversed(self._entries) if e.sighting.camera == camera]
            if around := _sightings_around(stamp, sightings, self._tuning):
                found.append(_representative(around, object_id, self._tuning))
        if not found:
            raise NotSeenYetError(
                f"no frame stamped {stamp / SECOND:.3f} was seen in the last {self._keep_for:g} s; "
                "take the stamp from a header on novelty/scene"
            )
        return found

    def _only_object(self, sightings: list[Sighting], target: Target) -> tuple[str, int]:
        """Return the run and id of the one object that matches the target, or raise."""
        cameras = {
            (sighting.run, object_id): sighting.camera
            for sighting in sightings
            for object_id in sighting.views
            if target.id in (None, object_id)
        }
        if len(cameras) == 1:
            return next(iter(cameras))
        if target.id is None:
            ids = [object_id for _, object_id in cameras]
            advice = "give the id of one" if ids else "show it to the camera, or give an id"
            raise NoveltyError(f"the view has {describe_ids(ids)}; {advice}")
        if cameras:
            raise NoveltyError(
                f"id {target.id} was seen by {' and by '.join(cameras.values())}; "
                "name the camera or a stamp as well"
            )
        if target.stamp is not None:
            raise NoveltyError(f"id {target.id} is not in that frame; give the id alone")
        raise NotSeenYetError(
            f"id {target.id} was not seen in the last {self._keep_for:g} s; "
            "read a current one off novelty/overlay or novelty/scene"
        )


def _size_of(view: View) -> int:
    """Return the number of bytes that a view takes."""
    size = view.embedding.nbytes + len(view.jpeg)
    if cutout := view.cutout:
        size += cutout.embedding.nbytes + cutout.patches.nbytes + len(cutout.mask)
    return size


def _sightings_around(
    stamp: int, newest_first: list[Sighting], tuning: RecentViewsTuning
) -> list[Sighting]:
    """Return the sighting with this stamp or else its two neighbours, the nearer one first."""
    for sighting in newest_first:
        if abs(sighting.stamp - stamp) <= tuning.stamp_tolerance_ns:
            return [sighting]
    for later, earlier in pairwise(newest_first):
        if earlier.stamp < stamp < later.stamp <= earlier.stamp + tuning.max_frame_gap_ns:
            return sorted([earlier, later], key=lambda sighting: abs(sighting.stamp - stamp))
    return []


def _representative(
    around: list[Sighting], object_id: int | None, tuning: RecentViewsTuning
) -> Sighting:
    """Return the neighbour that can represent a frame which was not examined.

    Raise NoveltyError if no id is given and the two neighbours show different objects.
    """
    nearer, other = around[0], around[-1]
    if object_id is not None:
        return nearer if object_id in nearer.views else other
    if nearer.views.keys() == other.views.keys():
        return nearer
    if len(nearer.views) == len(other.views) == 1:
        (one,), (another,) = nearer.views.values(), other.views.values()
        if distance(one, another) < tuning.selection.same_object_distance * nearer.space.radius:
            return nearer
    earlier, later = (describe_ids(list(s.views)) for s in sorted(around, key=lambda s: s.stamp))
    raise NoveltyError(
        "that frame was not examined, and the view changed around it; "
        f"give an id: before it there was {earlier}, and after it {later}"
    )
