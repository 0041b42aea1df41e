"""Whether one object has to be embedded again."""

import math
from collections import deque
from collections.abc import Sequence

from novelty_ros.perception.attention.sketch import cells_shown, difference, sketch
from novelty_ros.perception.tracking.track import Sight, Track, When
from novelty_ros.scene import SECOND, Box, Pixels, View

NOISE, OTHER_KIND = 0.13, 0.65
"""Of two sketches: under the first is no change, and things of two kinds are over the second."""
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


class Watch:
    """Begins when the object is embedded, and is shown each frame from then on.

    What is `hidden` is painted out of the object's crop, and so is no change of its own.
    """

    def __init__(
        self, view: View, sight: Sight, image: Pixels, hidden: Sequence[Box], last: "Watch | None"
    ) -> None:
        self.view, self._when, box = view, sight.when, sight.detection.box
        self.in_doubt = False
        """Whether that view alone leaves its state open."""
        self._embedded, self._shown = sketch(image, box), cells_shown(box, hidden)
        self._window = box
        """Where the embedded pixels are now. Unlike a detector's box, it does not jitter."""
        self._number, self._latest = sight.when.number, [self._embedded] * 2
        self._steps: deque[float] = last._steps if last else deque(maxlen=STEPS_KEPT)
        self._drift, self._telling = 0.0, math.inf
        self._harmless: float = BEYOND_HARMLESS * last._drift if last else 0.0
        """It kept its id through that much, so as it moves it may drift a little further."""
        self._jolted = self._was_lost = False

    def see(self, track: Track, image: Pixels, hidden: Sequence[Box]) -> None:
        now, box = track.last, track.last.detection.box
        if now.when.number <= self._number:
            return
        before, is_next = track.path[-2:][0], now.when.number == self._number + 1
        self._was_lost |= before.when.number < now.when.number - 1
        if now.carried:
            at, was = self._window, before.detection.box
            moved = Box(at.left + box.left - was.left, at.top + box.top - was.top, *at[2:])
            self._window = moved if is_next else box
        sketches = [sketch(image, box)]
        sketches.append(sketches[0] if box == self._window else sketch(image, self._window))

        shown = cells_shown(box, hidden) * self._shown
        self._drift = min(difference(self._embedded, one, shown) for one in sketches)
        usual = RESTLESS * sorted(self._steps)[-2:][0] if self._steps else FIRST_STEP
        if box.overlap(before.detection.box) > IN_PLACE:
            sudden, self._telling = min(max(usual, NOISE), OTHER_KIND), OTHER_KIND
        else:
            sudden = max(usual, ON_THE_MOVE, self._harmless / BEYOND_HARMLESS)
            self._telling = max(usual, OTHER_KIND, self._harmless)
        if is_next:
            self._steps.append(min(map(difference, self._latest, sketches, [shown] * 2)))
            self._jolted |= self._steps[-1] > sudden
        self._jolted |= self._drift > OTHER_KIND and track.has_changed(image)
        self._number, self._latest = now.when.number, sketches

    @property
    def is_still(self) -> bool:
        return self._drift < NOISE

    @property
    def jolted(self) -> bool:
        """Whether it has changed all at once, or changed its colours, as when it is swapped."""
        return self._jolted and not self.is_still

    @property
    def has_changed(self) -> bool:
        return self.jolted or self._drift > self._telling

    def is_due(self, now: When) -> bool:
        waited = now.since(self._when)
        if self.is_still:
            return waited >= STILL_EVERY
        if self.jolted or self.in_doubt or self._was_lost:
            return True
        return waited >= (CHANGING_EVERY if self.has_changed else MOVING_EVERY)
