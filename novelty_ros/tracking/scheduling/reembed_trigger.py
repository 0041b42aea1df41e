"""Whether one object has to be embedded again."""

import math
from collections import deque
from collections.abc import Sequence

from novelty_ros.tracking.frame_time import FrameTime
from novelty_ros.tracking.scheduling.thumbnail import cells_shown, difference, thumbnail
from novelty_ros.tracking.track import Observation, Track
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.box import Box
from novelty_ros.types.embeddings import View
from novelty_ros.types.time import SECOND

NOISE, OTHER_KIND = 0.13, 0.65
"""Of two sketches: under the first is no change, and things of two kinds are over the second."""
SETTLED = 0.3
"""The drift that tells on an object which has come to rest, as when a hand has left it."""
ON_THE_MOVE = 0.4
"""The least step that tells on an object whose box has moved."""
FIRST_STEP = 1.0
"""What tells before its usual steps are known."""
BEYOND_HARMLESS = 1.3
RESTLESS = 2.5
"""A change tells only if it is so many of the object's usual steps. A walker's are large."""
STEPS_KEPT = 9
IN_PLACE = 0.97
"""The overlap with its last frame's box from which an object's motion explains no change."""
CHANGING_EVERY, MOVING_EVERY, STILL_EVERY = 3 * SECOND // 10, 3 * SECOND, 5 * SECOND


def is_in_place(track: Track) -> bool:
    return track.last.detection.box.iou(track.path[-2:][0].detection.box) > IN_PLACE


class ReembedTrigger:
    """Begins when the object is embedded, and is shown each frame from then on.

    What goes on in the `hidden` boxes, which are other objects', is no change of its own.
    """

    def __init__(
        self,
        view: View,
        observation: Observation,
        image: Pixels,
        hidden: Sequence[Box],
        last: "ReembedTrigger | None",
    ) -> None:
        self.view, self._time, box = view, observation.time, observation.detection.box
        self.in_doubt = False
        """Whether that view leaves its state open, or changed it for no reason to be seen."""
        self._embedded, self._shown = thumbnail(image, box), cells_shown(box, hidden)
        self._window = box
        """Where the embedded pixels are now. Unlike a detector's box, it does not jitter."""
        self._number, self._latest = observation.time.number, [self._embedded] * 2
        self._steps: deque[float] = last._steps if last else deque(maxlen=STEPS_KEPT)
        self._drift, self._telling = 0.0, math.inf
        self._harmless: float = BEYOND_HARMLESS * last._drift if last else 0.0
        """It kept its id through that much, so as it moves it may drift a little further."""
        self._jolted_at: int = last._jolted_at if last else 0
        """A frame's number. Live, it may be later than the one that was embedded."""
        self._was_lost = False

    def see(self, track: Track, image: Pixels, hidden: Sequence[Box]) -> None:
        now, before, box = track.last, track.path[-2:][0], track.last.detection.box
        if now.time.number <= self._number:
            return
        is_next = now.time.number == self._number + 1
        self._was_lost |= before.time.number < now.time.number - 1
        if now.carried:
            at, was = self._window, before.detection.box
            moved = Box(at.left + box.left - was.left, at.top + box.top - was.top, *at[2:])
            self._window = moved if is_next else box
        thumbnails = [thumbnail(image, box)]
        thumbnails.append(thumbnails[0] if box == self._window else thumbnail(image, self._window))
        shown = cells_shown(box, hidden) * self._shown if hidden else 1.0
        self._drift = min(difference(self._embedded, one, shown) for one in thumbnails)
        step = min(map(difference, self._latest, thumbnails, [shown] * 2))
        self._number, self._latest = now.time.number, thumbnails

        sudden, self._telling = self._limits(track, step)
        recoloured = self._drift > OTHER_KIND and track.has_changed(image)
        if (is_next and step > sudden) or recoloured:
            self._jolted_at = now.time.number
        if is_next:
            self._steps.append(step)

    def _limits(self, track: Track, step: float) -> tuple[float, float]:
        """The step, and the drift, from which it may be something else."""
        if track.last.time.since(track.path[-2:][0].time) >= CHANGING_EVERY:
            return NOISE, NOISE  # Each frame of so slow a camera may have another part.
        usual = RESTLESS * sorted(self._steps)[-2:][0] if self._steps else FIRST_STEP
        if is_in_place(track):
            return min(max(usual, NOISE), OTHER_KIND), SETTLED if step < NOISE / 2 else OTHER_KIND
        sudden = max(usual, ON_THE_MOVE, self._harmless / BEYOND_HARMLESS)
        return sudden, max(usual, OTHER_KIND, self._harmless)

    @property
    def is_still(self) -> bool:
        return self._drift < NOISE

    @property
    def framing(self) -> Box | None:
        """The box that was embedded, while it shows the same pixels."""
        return self._window if self.is_still else None

    @property
    def jolted(self) -> bool:
        """Whether it has changed all at once, or changed its colours, as when it is swapped."""
        return self._jolted_at > self._time.number and not self.is_still

    @property
    def has_changed(self) -> bool:
        return self.jolted or self._drift > self._telling

    def is_due(self, now: FrameTime) -> bool:
        waited = now.since(self._time)
        if self.is_still:
            return waited >= (CHANGING_EVERY if self.in_doubt else STILL_EVERY)
        if self.jolted or self.in_doubt or self._was_lost:
            return True
        return waited >= (CHANGING_EVERY if self.has_changed else MOVING_EVERY)
