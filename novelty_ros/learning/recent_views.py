"""What perception saw lately, so that a lesson is about what was seen and not what came next."""

from collections import deque
from dataclasses import dataclass, replace
from itertools import pairwise

from novelty_ros.errors import NoveltyError
from novelty_ros.learning.model import Model
from novelty_ros.learning.view_selection import (
    ALIKE,
    NEAR_COPY,
    distance,
    like_the_latest,
    listed,
    not_known,
    spread,
    typical,
    without_background,
)
from novelty_ros.types.embeddings import NO_CAMERA, EmbeddingSpace, Sighting, View
from novelty_ros.types.scene import MAX_CAMERAS
from novelty_ros.types.time import SECOND, MonotonicTime

MAX_BYTES = 512 * 2**20
IN_VIEW_FOR = 5 * SECOND
"""A camera that has been silent for longer has nothing in view."""
STAMP_TOLERANCE = SECOND // 1000
MAX_GAP = 2 * SECOND
"""Between two examined frames, for a stamp between them to count as seen."""


class NotSeenYetError(NoveltyError):
    """A refusal that the next sighting may lift, since a call can overtake the views it names."""


@dataclass(frozen=True)
class Target:
    """What to learn. With nothing named, it is the one object in view."""

    id: int | None = None
    stamp: int | None = None
    camera: str | None = None
    everything: bool = False
    """Every object that is not known, in place of one."""
    group: int | None = None
    """Of unknowns, in place of an object."""
    not_before: tuple[tuple[str, int], ...] = ()
    """Runs of perception, each with the number of its oldest frame that counts as in view."""


@dataclass(frozen=True)
class _Kept:
    sighting: Sighting
    arrival: int
    new_bytes: int


class RecentViews:
    def __init__(self, keep_for: float) -> None:
        self._keep_for = keep_for
        self._kept: deque[_Kept] = deque()
        self._newest: dict[str, _Kept] = {}
        self._arrived: dict[str, tuple[str, int]] = {}
        self._bytes = 0
        self._stopwatch = MonotonicTime()
        self._elapsed = 0

    def expect(self, camera: str, run: str, number: int) -> None:
        """Perception has received a frame, and is yet to examine it."""
        self._arrived.pop(camera, None)
        self._arrived[camera] = run, number
        if len(self._arrived) > MAX_CAMERAS:
            del self._arrived[next(iter(self._arrived))]

    def in_view_now(self, target: Target) -> Target:
        """Pin "in view" to the frames that have arrived, so that older ones will not do."""
        return replace(target, not_before=tuple(self._arrived.values()))

    def add(self, sighting: Sighting, now: int) -> None:
        views, new_bytes = dict(sighting.views), 0
        newest = self._newest.get(sighting.camera)
        before = newest.sighting.views if newest and newest.sighting.run == sighting.run else {}
        near_copy = NEAR_COPY * sighting.space.radius
        for object_id, view in sighting.views.items():
            if object_id in before and distance(before[object_id], view) < near_copy:
                views[object_id] = before[object_id]
            else:
                new_bytes += view.embedding.nbytes + len(view.jpeg)
        self._bytes += new_bytes
        self._age(now)
        self._newest[sighting.camera] = _Kept(
            replace(sighting, views=views), self._elapsed, new_bytes
        )
        self._kept.append(self._newest[sighting.camera])

    def find(
        self, target: Target, now: int, model: Model | None = None
    ) -> tuple[list[View], EmbeddingSpace]:
        """The views that the target means, the latest first, or a refusal that says what to do."""
        self._age(now)
        cameras = [camera for camera in self._newest if target.camera in (None, camera)]
        if self._newest and not cameras:
            raise NoveltyError(
                f"no camera is called {target.camera!r}; there is {', '.join(self._newest)}"
            )
        if target.stamp is not None:
            sightings = self._at(target.stamp, target.id, cameras)
        elif target.id is not None:
            sightings = [k.sighting for k in reversed(self._kept) if k.sighting.camera in cameras]
        else:
            # Another program's picture must not pass for what the robot has before it.
            cameras = [camera for camera in cameras if camera != NO_CAMERA] or cameras
            sightings = self._in_view(cameras, dict(target.not_before))

        if target.everything:
            return not_known(sightings, model), sightings[0].space
        if target.id is None:
            sightings = without_background(sightings, model)

        run, object_id = self._only_object(sightings, target)
        if target.stamp is None:
            sightings = [kept.sighting for kept in reversed(self._kept)]
        showing = [s for s in sightings if s.run == run and object_id in s.views]
        views, space = [s.views[object_id] for s in showing], showing[0].space
        choose = like_the_latest if target.id is None else typical
        return spread(choose(views, space.radius), space.radius), space

    def _age(self, now: int) -> None:
        self._elapsed = self._stopwatch.elapsed(now)
        oldest = self._elapsed - self._keep_for * SECOND
        while self._kept and (self._kept[0].arrival < oldest or self._bytes > MAX_BYTES):
            gone = self._kept.popleft()
            self._bytes -= gone.new_bytes
            if self._newest[gone.sighting.camera] is gone:
                del self._newest[gone.sighting.camera]

    def _in_view(self, cameras: list[str], not_before: dict[str, int]) -> list[Sighting]:
        newest = [self._newest[camera] for camera in cameras]
        live = [k.sighting for k in newest if self._elapsed - k.arrival <= IN_VIEW_FOR]
        if not live:
            raise NotSeenYetError(
                f"perception has examined no frame in the last {IN_VIEW_FOR // SECOND} s; "
                "see /diagnostics for why, or give the id of an object seen earlier"
            )
        if any(sighting.number < not_before.get(sighting.run, 0) for sighting in live):
            raise NotSeenYetError("perception is still examining the latest frame; call again")
        return live

    def _at(self, stamp: int, object_id: int | None, cameras: list[str]) -> list[Sighting]:
        found = []
        for camera in cameras:
            sightings = [k.sighting for k in reversed(self._kept) if k.sighting.camera == camera]
            if around := _around(stamp, sightings):
                found.append(_standing_for_frame(around, object_id))
        if not found:
            raise NotSeenYetError(
                f"no frame stamped {stamp / SECOND:.3f} was seen in the last {self._keep_for:g} s; "
                "take the stamp from a header on novelty/scene"
            )
        return found

    def _only_object(self, sightings: list[Sighting], target: Target) -> tuple[str, int]:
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
            raise NoveltyError(f"the view has {listed(ids)}; {advice}")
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


def _around(stamp: int, newest_first: list[Sighting]) -> list[Sighting]:
    """The frame with that stamp or, if it was not examined, its two neighbours, nearer first."""
    for sighting in newest_first:
        if abs(sighting.stamp - stamp) <= STAMP_TOLERANCE:
            return [sighting]
    for later, earlier in pairwise(newest_first):
        if earlier.stamp < stamp < later.stamp <= earlier.stamp + MAX_GAP:
            return sorted([earlier, later], key=lambda sighting: abs(sighting.stamp - stamp))
    return []


def _standing_for_frame(around: list[Sighting], object_id: int | None) -> Sighting:
    """A neighbour may stand for a frame that was not examined, unless it shows something else."""
    nearer, other = around[0], around[-1]
    if object_id is not None:
        return nearer if object_id in nearer.views else other
    if nearer.views.keys() == other.views.keys():
        return nearer
    if len(nearer.views) == len(other.views) == 1:
        (one,), (another,) = nearer.views.values(), other.views.values()
        if distance(one, another) < ALIKE * nearer.space.radius:
            return nearer
    earlier, later = (listed(list(s.views)) for s in sorted(around, key=lambda s: s.stamp))
    raise NoveltyError(
        "that frame was not examined, and the view changed around it; "
        f"give an id: before it there was {earlier}, and after it {later}"
    )
