"""Things that stand out from a plain surface, as parts do on a tray. This needs no network."""

from functools import reduce

import cv2
import numpy as np

from novelty_ros.types.arrays import Pixels
from novelty_ros.types.box import Box

WORKING_SIDE = 640
LEAST_EDGE = 20
"""In Sobel's units, where a step of one grey level is about 3."""
EDGE_OVER_GRAIN = 3
PATCH, RIM = 28, 4
"""A box and its surroundings are compared at this size, in pixels."""
LEAST_CONTRAST = 14
LEAST_FILL, MOST_SPILL = 0.2, 0.25


class Edges:
    """A mask of the strong edges in an image, computed on a copy at a smaller working size."""

    def __init__(self, image: Pixels) -> None:
        self._scale = min(WORKING_SIDE / max(image.shape[:2]), 1)
        size = [max(round(self._scale * side), 1) for side in image.shape[1::-1]]
        self.image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
        smooth = cv2.GaussianBlur(self.image, (3, 3), 0)
        across, down = (cv2.Sobel(smooth, cv2.CV_32F, *order) for order in [(1, 0), (0, 1)])
        strength = np.asarray(reduce(cv2.max, cv2.split(cv2.magnitude(across, down))))
        self.mask = strength > max(LEAST_EDGE, EDGE_OVER_GRAIN * np.median(strength[::4, ::4]))

    def islands(self) -> list[Box]:
        """A box around each connected set of them, the largest first."""
        stats = cv2.connectedComponentsWithStats(self.mask.astype(np.uint8))[2][1:, :4]
        return sorted((self.in_image(*sides) for sides in stats.tolist()), key=lambda b: -b.area)

    def in_image(self, left: int, top: int, width: int, height: int) -> Box:
        """Less the pixel or two by which the filters widen an edge."""
        return Box(*(side / self._scale for side in (left + 1, top + 1, width - 2, height - 2)))

    def window(self, box: Box) -> tuple[slice, slice]:
        """The mask's rows and columns for a box of the image."""
        left, top, right, bottom = (
            round(self._scale * at) for at in (*box[:2], box.right, box.bottom)
        )
        return slice(top, bottom), slice(left, right)


def stands_out(box: Box, image: Pixels) -> bool:
    """Whether the box has a plain rim, and much inside it that is of another colour."""
    step = np.divide(box[2:], PATCH - 2 * RIM)
    corner = np.subtract(box[:2], RIM * step)
    to_image = np.array([[step[0] / 2, 0, corner[0]], [0, step[1] / 2, corner[1]]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    fine = cv2.warpAffine(
        image, to_image, (2 * PATCH, 2 * PATCH), None, flags, cv2.BORDER_REPLICATE
    )
    patch = cv2.resize(fine, (PATCH, PATCH), interpolation=cv2.INTER_AREA).astype(np.float32)

    # The rim's inner half is left out, since a detector's box may cut the object's edge.
    rim = np.ones((PATCH, PATCH), bool)
    rim[RIM - 2 : 2 - RIM, RIM - 2 : 2 - RIM] = False
    contrast = np.linalg.norm(patch - np.median(patch[rim], axis=0), axis=2)
    foreign = contrast > max(LEAST_CONTRAST, 3 * np.median(contrast[rim]))
    fill, spill = foreign[RIM:-RIM, RIM:-RIM].mean(), foreign[rim].mean()
    return bool(fill >= LEAST_FILL and spill <= MOST_SPILL * fill)
