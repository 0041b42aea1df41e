"""How the picture moved between two frames, by Lucas and Kanade's optical flow."""

import cv2
import numpy as np

from novelty_ros.types.arrays import Doubles, Floats, Pixels
from novelty_ros.types.box import Box

WORKING_SIDE = 480
COARSER, LEAST_PEAK = 3, 0.2
"""For phase correlation: how much smaller its pictures are, and how sure it has to be."""
LEAST_POINTS = 4
LARGEST_MISMATCH = 20
"""In grey levels, between a point's surroundings before and after."""


class OpticalFlow:
    """One frame, small and grey."""

    def __init__(self, image: Pixels) -> None:
        self._whole = Box.around(image)
        self._scale = min(WORKING_SIDE / max(image.shape[:2]), 1)
        size = [max(round(self._scale * side), 1) for side in image.shape[1::-1]]
        grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
        self._grey = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)

    def pan_since(self, before: "OpticalFlow") -> Doubles:
        """How far most of the picture moved, in pixels: the camera's own doing."""
        guess = np.zeros(2)
        if before._grey.shape == self._grey.shape and min(self._grey.shape) >= COARSER:
            # Optical flow alone loses a fast turn.
            shift, peak = cv2.phaseCorrelate(before._coarse(), self._coarse())
            guess += np.multiply(shift, COARSER / self._scale) if peak > LEAST_PEAK else 0
        return self._shifts(before, [self._whole], 10, 0.9, guess).ravel()

    def carry(self, before: "OpticalFlow", boxes: list[Box], pan: Doubles) -> list[Box]:
        """Where boxes of the frame before are now. A featureless one goes with `pan`."""
        shifts = self._shifts(before, boxes, 5, 0.6, pan).tolist() if boxes else []
        return [
            Box(box.left + x, box.top + y, box.width, box.height)
            for box, (x, y) in zip(boxes, shifts, strict=True)
        ]

    def _coarse(self) -> Floats:
        small = cv2.resize(self._grey, None, None, 1 / COARSER, 1 / COARSER, cv2.INTER_AREA)
        return np.asarray(small - small.mean(), np.float32)

    def _shifts(
        self, before: "OpticalFlow", boxes: list[Box], grid: int, share: float, guess: Doubles
    ) -> Doubles:
        """The median motion of a grid of points over the middle `share` of each box."""
        shifts = np.tile(guess, (len(boxes), 1))
        if before._grey.shape != self._grey.shape:
            return shifts
        steps = np.linspace(-share / 2, share / 2, grid)
        offsets = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
        points = self._scale * np.concatenate([box.centre + offsets * box[2:] for box in boxes])
        start = points.astype(np.float32)
        end, found, mismatch = cv2.calcOpticalFlowPyrLK(
            before._grey,
            self._grey,
            start,
            (points + self._scale * guess).astype(np.float32),
            winSize=(13, 13),
            maxLevel=4,
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        )
        moves = ((end - start) / self._scale).reshape(len(boxes), -1, 2)
        held = ((found == 1) & (mismatch < LARGEST_MISMATCH)).reshape(len(boxes), -1)
        for index in np.flatnonzero(held.sum(axis=1) >= LEAST_POINTS):
            shifts[index] = np.median(moves[index][held[index]], axis=0)
        return shifts
