"""Decides when one camera's frame needs inference, and which of its objects are embedded."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from novelty_ros.config.tuning.scheduling import SchedulerTuning
from novelty_ros.detection.merge_tracked import has_box_changed
from novelty_ros.geometry.overlap import pairwise_overlap, select_per_row
from novelty_ros.tracking.frame_time import FrameTime
from novelty_ros.tracking.scheduling.changes import cells_of
from novelty_ros.tracking.scheduling.detection_trigger import DetectionTrigger
from novelty_ros.tracking.scheduling.occlusion import find_occluders
from novelty_ros.tracking.scheduling.reembed_trigger import ReembedTrigger, is_stationary
from novelty_ros.tracking.scheduling.thumbnail import coarse_image
from novelty_ros.tracking.track import Track
from novelty_ros.types.arrays import Flags, Pixels
from novelty_ros.types.box import Box
from novelty_ros.types.embeddings import View


class InferenceScheduler:
    """Schedules the detector and the backbone for one camera.

    It owns one trigger for the detector and one for each embedded track. It only reads the tracks.
    """

    def __init__(self, *, has_detector: bool, tuning: SchedulerTuning = SchedulerTuning()) -> None:
        self._tuning = tuning
        self._detection = DetectionTrigger(tuning.detection) if has_detector else None
        self._triggers: dict[int, ReembedTrigger] = {}
        self._in_view: Sequence[Track] = ()
        self._last_request: FrameTime | None = None
        self._detected_ids: set[int] = set()
        self._known_ids: set[int] = set()
        self._labels: Counter[str | None] | None = None
        self._needs_confirmation = False
        self._has_new_labels = False
        """Whether the counts to be confirmed differ, if all unknown objects count as one."""

    def update(
        self, image: Pixels, coarse: Pixels | None, time: FrameTime, in_view: Sequence[Track]
    ) -> None:
        """Take in the next frame. `coarse` is None for a blind frame, which needs no inference."""
        self._now, self._blind = time, coarse is None
        already_changed = {track.id for track in self._in_view if self.changed_suddenly(track)}
        self.catch_up(image, in_view)
        if self._detection and coarse is None:
            self._detection.reset(time)
        elif self._detection and coarse is not None:
            changed = any(self.changed_suddenly(t) and t.id not in already_changed for t in in_view)
            self._detection.update(coarse, time, object_changed=changed)

    def reset(self, in_view: Sequence[Track]) -> None:
        """Discard all earlier results, after a failed inference."""
        self._triggers, self._in_view, self._last_request = {}, in_view, None
        if self._detection:
            self._detection.reset(self._now)

    def search_again(self) -> None:
        """Make a search due at once, because the lessons that guide it have changed."""
        if self._detection:
            self._detection.expire()

    def catch_up(self, image: Pixels, in_view: Sequence[Track]) -> None:
        """Update the triggers of the tracks in view with the latest image."""
        self._in_view = in_view
        if not self._triggers:
            return
        for track, occluders in zip(in_view, self._occluders(in_view, image), strict=True):
            if trigger := self._triggers.get(track.id):
                trigger.update(track, image, occluders)

    def has_detected(self) -> bool:
        """Return whether the detector has run since the last break in time, blind frame or failure.

        Without a detector there is nothing to wait for, so the answer is always True.
        """
        return self._detection is None or self._detection.has_run(self._now)

    def is_due(self) -> bool:
        """Return whether the latest frame needs a request.

        A request is also due at regular intervals. With nothing to embed it costs little, and it
        tells the learner what is in view.
        """
        if self._detection and self._detection.only_arms_move:
            return self.needs_detection()
        if self._is_request_overdue() or (self._needs_confirmation and not self._detection):
            return True
        return self.needs_detection() if self._detection else not self._are_all_views_valid()

    def is_up_to_date(self) -> bool:
        """Return whether inference on the latest frame would change nothing."""
        still = not self._detection or (self._detection.is_still() and not self.needs_detection())
        return self._blind or (still and self._are_all_views_valid())

    def needs_detection(self) -> bool:
        """Return whether a request for the latest frame has to run the detector."""
        if self._detection is None or self._blind:
            return False
        if self._detection.only_arms_move:  # An arm looks different in every frame.
            return self._detection.is_due(self._now, is_urgent=self._has_new_labels)
        is_urgent = self._needs_confirmation or any(map(self.is_uncertain, self._in_view))
        return self._detection.is_due(self._now, is_urgent=is_urgent) or (
            self._is_request_overdue() and not self._are_all_views_valid()
        )

    def reusable_view(self, track: Track) -> View | None:
        """Return the track's latest view, unless the track is due to be embedded again."""
        trigger, is_searched = self._triggers.get(track.id), self._detection is not None
        return (
            trigger.view
            if trigger and not trigger.is_due(self._now, is_searched=is_searched)
            else None
        )

    def keeps_outline(self, track: Track) -> bool:
        """Return whether the track itself gives no reason to search for its object again.

        A known object that stands where it was found needs only a new embedding when its view
        gets old. An unknown one is searched for, since it may have been a shadow that has faded.
        """
        if self.reusable_view(track):
            return True
        trigger, found = self._triggers.get(track.id), track.last.detection
        if not (trigger and found.mask and track.id in self._known_ids):
            return False
        has_moved = has_box_changed(found.mask.box, found.box, self._tuning.min_unchanged_box_iou)
        return not (has_moved or trigger.shows_something_else or trigger.uncertain)

    def embedded_box(self, track: Track) -> Box | None:
        """Return the box that was embedded, if it still shows the same pixels."""
        return self._triggers[track.id].embedded_box if track.id in self._triggers else None

    def changed_suddenly(self, track: Track) -> bool:
        """Return whether the track has changed suddenly since it was embedded, as in a swap."""
        return track.id in self._triggers and self._triggers[track.id].changed_suddenly

    def has_lost_known_object(self, track: Track) -> bool:
        """Return whether a known object's box has come to rest on pixels that are not its own."""
        trigger = self._triggers.get(track.id)
        return bool(trigger and trigger.shows_something_else and track.id in self._known_ids)

    def is_uncertain(self, track: Track) -> bool:
        """Return whether the track's latest view needs a second look."""
        return track.id in self._triggers and self._triggers[track.id].uncertain

    def last_view(self, track: Track) -> View | None:
        """Return the view from the track's latest embedding, if it has one."""
        return self._triggers[track.id].view if track.id in self._triggers else None

    def is_still(self, track: Track) -> bool:
        """Return whether the track's pixels are the same as when it was embedded."""
        return track.id in self._triggers and self._triggers[track.id].is_still

    def has_changed(self, track: Track) -> bool:
        """Return whether the track's pixels or box suggest that it is another object now."""
        if not (trigger := self._triggers.get(track.id)):
            return False
        return trigger.has_changed or has_box_changed(
            trigger.embedded_box, track.last.detection.box, self._tuning.min_unchanged_box_iou
        )

    def record_inference(
        self,
        image: Pixels,
        time: FrameTime,
        views: Mapping[Track, View],
        *,
        reused: Collection[View],
        uncertain: Collection[Track],
        labels: Mapping[Track, str | None],
        detected: bool,
    ) -> None:
        """Restart the triggers after the networks have run. The tracks are rewound to that frame.

        `reused` are the views from earlier frames. `uncertain` are the tracks whose label needs
        another view, `labels` names each track, and `detected` says whether the detector ran.
        Any change of the labels' counts may be a fault, so it is examined again at once.
        """
        tuning, triggers = self._tuning.reembed, {}
        all_occluders = self._occluders(list(views), image)
        for (track, view), occluders in zip(views.items(), all_occluders, strict=True):
            previous = self._triggers.get(track.id)
            if previous and previous.view is view:
                triggers[track.id] = previous
                continue
            if view in reused:
                continue  # The view was another object's, so this object is still due.
            trigger = ReembedTrigger(view, track.last, image, occluders, previous, tuning)
            triggers[track.id] = trigger
            trigger.uncertain = track in uncertain and not (previous and previous.uncertain)
        self._triggers, self._last_request = triggers, time
        self._known_ids = {track.id for track, label in labels.items() if label}
        if detected or not self._detection:
            counts = Counter(labels.values())
            is_news = self._labels is not None and counts != self._labels
            self._needs_confirmation = is_news and not self._needs_confirmation
            self._has_new_labels = self._needs_confirmation and (
                _with_one_unknown(counts) != _with_one_unknown(self._labels or Counter())
            )
            self._labels = counts
        if self._detection and detected:
            earlier_ids, self._detected_ids = self._detected_ids, {track.id for track in views}
            coarse = coarse_image(image, self._tuning.coarse_image_side)
            arms = _cells_of_arms([track for track in views if not labels[track]], image, coarse)
            self._detection.record_run(
                coarse, time, arms, objects_changed=earlier_ids != self._detected_ids
            )

    def _occluders(self, tracks: Sequence[Track], image: Pixels) -> list[list[Box]]:
        """Return, for each track, the boxes of the others in which its changes are ignored.

        The search's objects are recognised inside their masks. Given boxes are not, but a moving
        one may pass in front of another.
        """
        tuning, boxes = self._tuning, [track.last.detection.box for track in tracks]
        if self._detection:
            return find_occluders(boxes, image, tuning.crop_margin, tuning.occlusion)
        moving = [t.last.detection.box for t in tracks if not is_stationary(t, tuning.reembed)]
        if not moving or len(boxes) < 2:
            return [[] for _ in boxes]
        intersection, areas, _ = pairwise_overlap(boxes, moving)
        is_partial = intersection < tuning.max_occluded_fraction * areas
        return select_per_row(moving, (intersection > 0) & is_partial)

    def _is_request_overdue(self) -> bool:
        last = self._last_request
        return last is None or self._now.since(last) >= self._tuning.request_interval_ns

    def _are_all_views_valid(self) -> bool:
        return all(map(self.reusable_view, self._in_view))


def _with_one_unknown(counts: Counter[str | None]) -> Counter[str | None]:
    return Counter({label: count if label else 1 for label, count in counts.items()})


def _cells_of_arms(unknown: Sequence[Track], image: Pixels, coarse: Pixels) -> Flags:
    """Return the coarse cells of the unknown objects that reach in from the image's edge."""
    arms, whole = np.zeros(coarse.shape[:2], bool), Box.around(image)
    for found in (track.last.detection for track in unknown):
        if not found.in_background and found.box.count_edges_touching(whole):
            arms[cells_of(found.box, whole, arms)] = True
    return arms
