"""Gather unknown views into one group a thing, as they stream in.

A view stays with its track's group, or joins the one that it is nearest to on average. Distances
are in squared radii of the backbone.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from novelty_ros.errors import NoveltyError
from novelty_ros.learning.model import Model, recognise
from novelty_ros.learning.recent_views import IN_VIEW_FOR
from novelty_ros.learning.view_selection import MAX_VIEWS_A_LESSON, NEAR_COPY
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
from novelty_ros.types.time import SECOND, MonotonicTime

ON_AVERAGE = 0.8
"""From a group's views, under which a view or another group is the same thing."""
TO_ONE_VIEW = 0.5
"""Under which it is too, whatever the other views."""
SAME_TRACK = 1.0
"""To the nearest view. Past it, a track has slid onto something else."""
PERSISTS = 3, SECOND
"""In how many views, and over how long, a thing must be seen to be announced."""
LATELY = 60 * SECOND
MAX_UNANNOUNCED = 300


@dataclass(eq=False)
class _Group:
    views: list[View]
    first: int
    last: int
    seen: int = 0
    id: int = 0
    """Zero until it is announced."""
    named: bool = False
    """The model knows it now. It is kept, so that an undo brings it back."""
    embeddings: Floats = field(init=False)

    def __post_init__(self) -> None:
        self.embeddings = np.stack([view.embedding for view in self.views])

    def add(self, view: View, near_copy: float) -> None:
        """When there is no room, the later of the two likest views goes."""
        if squared_distance(self.embeddings, view.embedding).min() < near_copy:
            return
        self.views.append(view)
        self.embeddings = np.vstack([self.embeddings, view.embedding])
        if len(self.views) > MAX_VIEWS_A_LESSON:
            likeness = np.tril(self.embeddings @ self.embeddings.T + 1, -1)
            spare = int(likeness.max(axis=1).argmax())
            del self.views[spare]
            self.embeddings = np.delete(self.embeddings, spare, axis=0)


class UnknownClusters:
    def __init__(
        self,
        most: int,
        groups: Iterable[UnknownGroup] = (),
        space: EmbeddingSpace | None = None,
        highest_id: int = 0,
    ) -> None:
        """At most `most` announced groups are kept."""
        self.space, self.highest_id, self._most = space, highest_id, most
        self._groups = [_Group(list(g.views), -LATELY, -LATELY, g.seen, g.id) for g in groups]
        self._tracks: dict[tuple[str, int], tuple[_Group, int]] = {}
        self._model: Model | None = None
        self._stopwatch = MonotonicTime()

    def announced(self) -> list[UnknownGroup]:
        """Those that have been given a name too."""
        return [UnknownGroup(g.id, g.seen, tuple(g.views)) for g in self._groups if g.id]

    def waiting(self) -> list[UnknownGroup]:
        named = {group.id for group in self._groups if group.named}
        return sorted(group for group in self.announced() if group.id not in named)

    def group_of(self, run: str, object_id: int) -> int | None:
        """Of an object that was seen lately, if that group has been announced."""
        group, _ = self._tracks.get((run, object_id), (None, 0))
        return group.id if group and group.id else None

    def find(self, group: int) -> tuple[list[View], EmbeddingSpace]:
        for announced in self.announced():
            if announced.id == group and self.space:
                return list(announced.views), self.space
        raise NoveltyError(f"there is no group {group}; read one off novelty/contact_sheet")

    def review(self, model: Model | None) -> None:
        """Set aside the groups that a new model knows."""
        if model is self._model:
            return
        self._model = model
        usable = model if model and model.space == self.space else None
        for group in self._groups:
            group.named = recognise(usable, group.embeddings).state is State.KNOWN

    def add(self, sighting: Sighting, now: int) -> list[Announcement]:
        if self._model and self._model.space != sighting.space:
            return []
        if sighting.space != self.space:
            self.space, self._groups, self._tracks = sighting.space, [], {}
        now, news = self._stopwatch.elapsed(now), []
        for object_id, view in sighting.views.items():
            # Perception's word alone will not do: it may not have the latest model yet.
            if object_id in sighting.unknown and not recognise(self._model, view.embedding).label:
                group = self._place(view, (sighting.run, object_id), now, sighting.space.radius)
                if not group.id and group.seen >= PERSISTS[0] and now - group.first >= PERSISTS[1]:
                    self._make_room(now)
                    self.highest_id = group.id = self.highest_id + 1
                    news.append(Announcement(group.id, object_id, view))
        self._drop_fleeting(now)
        return news

    def _place(self, view: View, track: tuple[str, int], now: int, radius: float) -> _Group:
        group, _ = self._tracks.get(track, (None, 0))
        if group and (group.named or _apart(group, view.embedding, radius).min() > SAME_TRACK):
            group = None
        if not (group := group or self._nearest(view.embedding, radius, self._groups)):
            group = _Group([view], now, now)
            self._groups.append(group)
        group.add(view, (NEAR_COPY * radius) ** 2)
        group.seen, group.last = group.seen + 1, now
        others = (other for other in self._groups if other is not group)
        if not group.id and (same := self._nearest(group.embeddings, radius, others)):
            group = self._merge(group, same, radius)
        self._tracks[track] = group, now
        return group

    def _nearest(self, views: Floats, radius: float, groups: Iterable[_Group]) -> _Group | None:
        """Of those that show the same thing. One that was announced comes first."""
        gaps = {}
        for group in groups:
            apart = _apart(group, views, radius)
            gap = min(apart.mean() / ON_AVERAGE, apart.min() / TO_ONE_VIEW)
            if gap < 1 and not group.named:
                gaps[group] = not group.id, gap
        return min(gaps, key=gaps.__getitem__, default=None)

    def _merge(self, part: _Group, whole: _Group, radius: float) -> _Group:
        for view in part.views:
            whole.add(view, (NEAR_COPY * radius) ** 2)
        whole.seen += part.seen
        whole.first, whole.last = min(whole.first, part.first), part.last
        self._groups.remove(part)
        self._tracks = {k: (whole if g is part else g, t) for k, (g, t) in self._tracks.items()}
        return whole

    def _make_room(self, now: int) -> None:
        """What is in view is spared, or two new things would push each other out for ever."""
        announced = [group for group in self._groups if group.id]
        announced.sort(key=lambda g: (not g.named, now - g.last < IN_VIEW_FOR, g.seen, g.id))
        self._drop(announced[: max(len(announced) + 1 - self._most, 0)])

    def _drop_fleeting(self, now: int) -> None:
        """If there are too many, the latest to come go, so that the others get their turn."""
        new = [group for group in self._groups if not group.id]
        new.sort(key=lambda group: (-group.last, group.first))
        self._drop([g for i, g in enumerate(new) if i >= MAX_UNANNOUNCED or now - g.last > LATELY])
        self._tracks = {k: (g, t) for k, (g, t) in self._tracks.items() if now - t <= LATELY}

    def _drop(self, groups: list[_Group]) -> None:
        if groups:
            self._groups = [group for group in self._groups if group not in groups]
            self._tracks = {k: (g, t) for k, (g, t) in self._tracks.items() if g not in groups}


def _apart(group: _Group, views: Floats, radius: float) -> Floats:
    return np.asarray(squared_distance(group.embeddings, views) / radius**2)
