"""Detects that a camera shows the same scene in another light, as when it switches to infrared."""

import cv2
import numpy as np

from novelty_ros.config.tuning.tracking import LightingChangeTuning
from novelty_ros.types.arrays import Floats, Pixels


class LightingCounter:
    """Counts the sudden changes of one camera's lighting.

    The lighting has changed if the whole image has other colours, while its edges have stayed
    where they were. If the edges have moved too, the image shows another scene.
    """

    def __init__(self, tuning: LightingChangeTuning = LightingChangeTuning()) -> None:
        self._tuning = tuning
        self._previous: Floats | None = None
        self._count = 0

    def update(self, coarse: Pixels | None) -> int:
        """Take in the next coarse image, or None for a blind frame. Return the count so far."""
        if coarse is not None:
            current, previous = coarse.astype(np.float32), self._previous
            self._previous = current
            if previous is not None and previous.shape == current.shape:
                self._count += self._is_recoloured(previous, current) and (
                    _edge_similarity(previous, current) > self._tuning.min_edge_similarity
                )
        return self._count

    def _is_recoloured(self, previous: Floats, current: Floats) -> bool:
        """Return whether most cells have another level, or colour has gone or come back."""
        tuning, change = self._tuning, current - previous
        less, more = sorted(map(_highest_chroma, (previous, current)))
        return less < tuning.max_grey_chroma < more / 2 or any(
            2 * np.count_nonzero(sign * channel > tuning.min_level_shift) > channel.size
            for channel in cv2.split(change)
            for sign in (1, -1)
        )


def _highest_chroma(image: Floats) -> float:
    red, green, blue = cv2.split(image)
    return max(cv2.norm(red, green, cv2.NORM_INF), cv2.norm(green, blue, cv2.NORM_INF))


def _edge_similarity(one: Floats, other: Floats) -> float:
    """Return the correlation of two images' edges, from -1 to 1."""
    return float(cv2.matchTemplate(_edges(one), _edges(other), cv2.TM_CCOEFF_NORMED)[0, 0])


def _edges(image: Floats) -> Floats:
    """Return the root of the gradient's magnitude, since another light changes each contrast."""
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    return np.sqrt(cv2.magnitude(cv2.Sobel(grey, -1, 1, 0), cv2.Sobel(grey, -1, 0, 1)))
