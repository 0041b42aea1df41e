"""When one camera's frame is worth a job, and which of its objects that job has to embed."""

from collections.abc import Iterable, Mapping, Sequence

from novelty_ros.detection.cutout import occluding_boxes
from novelty_ros.learning.model import Model
from novelty_ros.models.request import InferenceRequest, is_reframed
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

    def examined(
        self, request: InferenceRequest, views: Mapping[Track, View], model: Model | None
    ) -> None:
        """The tracks are as they were in the job's frame."""
        time, reused = request.record.time, {followed.view for followed in request.followed}
        image, triggers = request.frame.image, {}
        for track, view in views.items():
            trigger = self._triggers.get(track.id)
            if trigger and trigger.view is view:
                track.gallery.vouch(time.stamp, still=trigger.is_still)
                triggers[track.id] = trigger
                continue
            box, label = track.last.detection.box, track.gallery.recognition(model).label
            changed = bool(trigger and (trigger.has_changed or is_reframed(trigger.framing, box)))
            track.add_embedding(view.embedding, changed=changed)
            if view in reused:  # It was another object's, so this one is still due.
                continue
            hidden = self._hidden(track, views, image)
            triggers[track.id] = ReembedTrigger(view, track.last, image, hidden, trigger)
            flipped = trigger and not changed and track.gallery.recognition(model).label != label
            # What is on the move will be seen from another side soon enough.
            if not trigger or (not trigger.in_doubt and (trigger.jolted or is_in_place(track))):
                triggers[track.id].in_doubt = bool(flipped) or track.gallery.in_doubt(model)
        self._triggers, self._last_request = triggers, time
        if self._detection and request.searches:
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
