"""Online clustering of unknown views, which aims at one group for each physical object.

A view stays in the group of its track, or joins the nearest group by average or single linkage.
Distances are squared, and in squared radii of the backbone.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from novelty_ros.config.tuning.learning import ClusteringTuning
from novelty_ros.errors import NoveltyError
from novelty_ros.learning.model import Model, recognise_views
from novelty_ros.types.arrays import Floats
from novelty_ros.types.embeddings import (
    Announcement,
    EmbeddingSpace,
    Sighting,
    UnknownGroup,
    View,
    squared_distance,
)
from novelty_ros.types.scene import State
from novelty_ros.types.time import MonotonicTime


@dataclass(eq=False)
class _Group:
    """The stored views of one cluster, and when and how often it was seen."""

    views: list[View]
    first_seen_ns: int
    last_seen_ns: int
    times_seen: int = 0
    id: int = 0
    """Zero until the group is announced."""
    known: bool = False
    """Whether the model now knows the group. It is still kept, so that an undo brings it back."""
    embeddings: Floats = field(init=False)

    def __post_init__(self) -> None:
        self.embeddings = np.stack([view.embedding for view in self.views])

    def add(self, view: View, radius: float, tuning: ClusteringTuning) -> None:
        """Store a view, unless it is a near duplicate.

        If the group is full, the later of its two most similar views is dropped.
        """
        duplicate = (tuning.duplicate_distance * radius) ** 2
        if squared_distance(self.embeddings, view.embedding).min() < duplicate:
            return
        self.views.append(view)
        self.embeddings = np.vstack([self.embeddings, view.embedding])
        if len(self.views) > tuning.max_views_per_group:
            similarity = np.tril(self.embeddings @ self.embeddings.T + 1, -1)
            redundant = int(similarity.max(axis=1).argmax())
            del self.views[redundant]
            self.embeddings = np.delete(self.embeddings, redundant, axis=0)

    def distances(self, views: Floats, radius: float) -> Floats:
        """Return the squared distance from each stored view to each of `views`, in radii²."""
        return np.asarray(squared_distance(self.embeddings, views) / radius**2)


class UnknownClusters:
    """The groups of unknown views. A group that persists is announced, and gets an id.

    At most `max_groups` announced groups are kept. `groups`, `space` and `highest_id` restore the
    state that an earlier run saved.
    """

    def __init__(
        self,
        max_groups: int,
        groups: Iterable[UnknownGroup] = (),
        space: EmbeddingSpace | None = None,
        highest_id: int = 0,
        tuning: ClusteringTuning = ClusteringTuning(),
    ) -> None:
        self.space, self.highest_id = space, highest_id
        self._max_groups, self._tuning = max_groups, tuning
        long_ago = -tuning.forget_after_ns
        self._groups = [_Group(list(g.views), long_ago, long_ago, g.seen, g.id) for g in groups]
        self._tracks: dict[tuple[str, int], tuple[_Group, int]] = {}
        """Each track's group and the time it was last seen, by run and object id."""
        self._model: Model | None = None
        self._clock = MonotonicTime()

    def announced(self) -> list[UnknownGroup]:
        """Return all announced groups, including those that have since been taught."""
        return [UnknownGroup(g.id, g.times_seen, tuple(g.views)) for g in self._groups if g.id]

    def waiting(self) -> list[UnknownGroup]:
        """Return the announced groups that still need a label, in order of their ids."""
        known = {group.id for group in self._groups if group.known}
        return sorted(group for group in self.announced() if group.id not in known)

    def group_of(self, run: str, object_id: int) -> int | None:
        """Return the id of a recently seen object's group, or None if that is not announced."""
        group, _ = self._tracks.get((run, object_id), (None, 0))
        return group.id if group and group.id else None

    def find(self, group: int) -> tuple[list[View], EmbeddingSpace]:
        """Return an announced group's views and their space, or raise NoveltyError."""
        for announced in self.announced():
            if announced.id == group and self.space:
                return list(announced.views), self.space
        raise NoveltyError(f"there is no group {group}; read one off novelty/contact_sheet")

    def set_model(self, model: Model | None) -> None:
        """Use this model from now on, and mark the groups that it knows or has as background."""
        if model is self._model:
            return
        self._model = model
        usable = model if model and model.space == self.space else None
        for group in self._groups:
            group.known = usable is not None and (
                recognise_views(usable, group.views).state is State.KNOWN
                or usable.is_in_background_picture(group.views)
            )

    def add(self, sighting: Sighting, now: int) -> list[Announcement]:
        """Cluster a frame's unknown views, and return the groups that this announces.

        `now` is in nanoseconds.
        """
        if self._model and self._model.space != sighting.space:
            return []
        if sighting.space != self.space:
            self.space, self._groups, self._tracks = sighting.space, [], {}
        now, announcements = self._clock.elapsed(now), []
        for object_id, view in sighting.views.items():
            # The view is checked again, because perception may not have the latest model yet.
            if object_id in sighting.unknown and not recognise_views(self._model, [view]).label:
                group = self._assign(view, (sighting.run, object_id), now, sighting.space.radius)
                if not group.id and self._has_persisted(group, now):
                    self._evict_announced(now)
                    self.highest_id = group.id = self.highest_id + 1
                    announcements.append(Announcement(group.id, object_id, view))
        self._evict_unannounced(now)
        return announcements

    def _has_persisted(self, group: _Group, now: int) -> bool:
        return (
            group.times_seen >= self._tuning.min_views_to_announce
            and now - group.first_seen_ns >= self._tuning.min_age_to_announce_ns
        )

    def _assign(self, view: View, track: tuple[str, int], now: int, radius: float) -> _Group:
        """Add a view to its track's group, the nearest group or a new one, and return that."""
        tuning = self._tuning
        group, _ = self._tracks.get(track, (None, 0))
        if group and (
            group.known or group.distances(view.embedding, radius).min() > tuning.track_linkage
        ):
            group = None
        if not (group := group or self._nearest(view.embedding, radius, self._groups)):
            group = _Group([view], now, now)
            self._groups.append(group)
        group.add(view, radius, tuning)
        group.times_seen, group.last_seen_ns = group.times_seen + 1, now
        others = (other for other in self._groups if other is not group)
        if not group.id and (match := self._nearest(group.embeddings, radius, others)):
            group = self._merge(group, match, radius)
        self._tracks[track] = group, now
        return group

    def _nearest(self, views: Floats, radius: float, groups: Iterable[_Group]) -> _Group | None:
        """Return the nearest group that is close enough to join. Announced groups come first."""
        ranks, tuning = {}, self._tuning
        for group in groups:
            distances = group.distances(views, radius)
            ratio = min(
                distances.mean() / tuning.average_linkage, distances.min() / tuning.single_linkage
            )
            if ratio < 1 and not group.known:
                ranks[group] = not group.id, ratio
        return min(ranks, key=ranks.__getitem__, default=None)

    def _merge(self, source: _Group, target: _Group, radius: float) -> _Group:
        for view in source.views:
            target.add(view, radius, self._tuning)
        target.times_seen += source.times_seen
        target.first_seen_ns = min(target.first_seen_ns, source.first_seen_ns)
        target.last_seen_ns = source.last_seen_ns
        self._groups.remove(source)
        self._tracks = {k: (target if g is source else g, t) for k, (g, t) in self._tracks.items()}
        return target

    def _evict_announced(self, now: int) -> None:
        """Make room for one more announced group.

        Groups in view go last. Otherwise two new objects would evict each other for ever.
        """

        def priority(group: _Group) -> tuple[bool, bool, int, int]:
            in_view = now - group.last_seen_ns < self._tuning.in_view_ns
            return not group.known, in_view, group.times_seen, group.id

        announced = sorted((group for group in self._groups if group.id), key=priority)
        self._drop(announced[: max(len(announced) + 1 - self._max_groups, 0)])

    def _evict_unannounced(self, now: int) -> None:
        """Drop stale tracks, and unannounced groups that are stale or too many.

        Among groups seen equally recently the newest go, so that the older ones can be announced.
        """
        capacity, max_age = self._tuning.max_unannounced, self._tuning.forget_after_ns
        groups = [group for group in self._groups if not group.id]
        groups.sort(key=lambda group: (-group.last_seen_ns, group.first_seen_ns))
        self._drop(
            [g for i, g in enumerate(groups) if i >= capacity or now - g.last_seen_ns > max_age]
        )
        self._tracks = {k: (g, t) for k, (g, t) in self._tracks.items() if now - t <= max_age}

    def _drop(self, groups: list[_Group]) -> None:
        if groups:
            self._groups = [group for group in self._groups if group not in groups]
            self._tracks = {k: (g, t) for k, (g, t) in self._tracks.items() if g not in groups}
