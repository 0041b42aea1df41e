"""When one camera's frame is worth a job, and which of its objects that job has to embed."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from novelty_ros.detection.cutout import occluding_boxes
from novelty_ros.detection.merge_tracked import is_reframed
from novelty_ros.tracking.frame_time import FrameTime
from novelty_ros.tracking.scheduling.detection_trigger import CHANGING_EVERY, DetectionTrigger
from novelty_ros.tracking.scheduling.reembed_trigger import ReembedTrigger, is_in_place
from novelty_ros.tracking.scheduling.thumbnail import coarse_image
from novelty_ros.tracking.track import Track
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.box import Box
from novelty_ros.types.embeddings import View

MOST_HIDDEN = 0.7


class InferenceScheduler:
    def __init__(self, *, searches: bool) -> None:
        self._detection = DetectionTrigger() if searches else None
        self._triggers: dict[int, ReembedTrigger] = {}
        self._in_view: Sequence[Track] = ()
        self._last_request: FrameTime | None = None
        self._found: set[int] = set()

    def see(
        self, image: Pixels, cells: Pixels | None, time: FrameTime, in_view: Sequence[Track]
    ) -> None:
        """`cells` are None for a blind frame, which takes no work."""
        self._now, self._blind = time, cells is None
        jolted = {track.id for track in self._in_view if self.is_jolted(track)}
        self.catch_up(image, in_view)
        if self._detection and cells is None:
            self._detection.forget(time)
        elif self._detection and cells is not None:
            news = any(self.is_jolted(t) and t.id not in jolted for t in in_view)
            self._detection.see(cells, time, news)

    def forget(self, in_view: Sequence[Track]) -> None:
        """All that was examined."""
        self._triggers, self._in_view, self._last_request = {}, in_view, None
        if self._detection:
            self._detection.forget(self._now)

    def has_searched(self) -> bool:
        """Since the last gap in time, blind frame or failure."""
        return self._detection is None or self._detection.has_searched(self._now)

    def catch_up(self, image: Pixels, in_view: Sequence[Track]) -> None:
        self._in_view = in_view
        for track in in_view:
            if trigger := self._triggers.get(track.id):
                trigger.see(track, image, self._hidden(track, in_view, image))

    def is_due(self) -> bool:
        """With nothing to embed a job costs little, and tells the learner what is in view."""
        if self._last_request is None or self._now.since(self._last_request) >= CHANGING_EVERY:
            return True
        return self.must_search() if self._detection else not self._all_good()

    def is_clear(self) -> bool:
        """Whether to examine the latest frame would change nothing."""
        still = not self._detection or (self._detection.is_still() and not self.must_search())
        sure = not any(trigger.in_doubt for trigger in self._triggers.values())
        return self._blind or (still and sure and self._all_good())

    def must_search(self) -> bool:
        if self._detection is None or self._blind:
            return False
        overdue = (
            self._last_request is None or self._now.since(self._last_request) >= CHANGING_EVERY
        )
        return self._detection.is_due(self._now) or (overdue and not self._all_good())

    def still_good(self, track: Track) -> View | None:
        """Its last view, unless it is due for another."""
        trigger = self._triggers.get(track.id)
        return trigger.view if trigger and not trigger.is_due(self._now) else None

    def framing(self, track: Track) -> Box | None:
        return self._triggers[track.id].framing if track.id in self._triggers else None

    def is_jolted(self, track: Track) -> bool:
        return track.id in self._triggers and self._triggers[track.id].jolted

    def last_view(self, track: Track) -> View | None:
        """Return the view from the track's latest embedding, if it has one."""
        return self._triggers[track.id].view if track.id in self._triggers else None

    def is_still(self, track: Track) -> bool:
        """Whether the track's pixels are the same as when it was embedded."""
        return track.id in self._triggers and self._triggers[track.id].is_still

    def has_changed(self, track: Track) -> bool:
        """Whether the track's pixels or box suggest that it is no longer the same object."""
        if not (trigger := self._triggers.get(track.id)):
            return False
        return trigger.has_changed or is_reframed(trigger.framing, track.last.detection.box)

    def record_inference(
        self,
        image: Pixels,
        time: FrameTime,
        views: Mapping[Track, View],
        *,
        reused: Collection[View],
        uncertain: Collection[Track],
        searched: bool,
    ) -> None:
        """Restart the triggers after the networks have run. The tracks are rewound to that frame.

        `reused` are the views from earlier frames. `uncertain` are the tracks whose label needs
        another view, and `searched` says whether the detector ran.
        """
        triggers = {}
        for track, view in views.items():
            previous = self._triggers.get(track.id)
            if previous and previous.view is view:
                triggers[track.id] = previous
            elif (
                view not in reused
            ):  # A reused view was another object's, so this one is still due.
                hidden = self._hidden(track, views, image)
                trigger = ReembedTrigger(view, track.last, image, hidden, previous)
                triggers[track.id] = trigger
                # A moving object will soon be seen from another side anyway.
                if not previous or (
                    not previous.in_doubt and (previous.jolted or is_in_place(track))
                ):
                    trigger.in_doubt = track in uncertain
        self._triggers, self._last_request = triggers, time
        if self._detection and searched:
            found, self._found = self._found, {track.id for track in views}
            cells = coarse_image(image)
            self._detection.searched(cells, time, found_other_objects=found != self._found)

    def _hidden(self, track: Track, others: Iterable[Track], image: Pixels) -> list[Box]:
        """The finder's boxes are painted out of each other. Given ones may pass each other by."""
        box = track.last.detection.box
        if self._detection:
            return occluding_boxes(box, [other.last.detection.box for other in others], image)
        passing = [other.last.detection.box for other in others if not is_in_place(other)]
        return [other for other in passing if 0 < other.within(box).area < MOST_HIDDEN * box.area]

    def _all_good(self) -> bool:
        return all(map(self.still_good, self._in_view))
