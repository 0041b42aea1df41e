"""The labels, detections and calibration of PETS09-S2L1, which is the clip vtest.avi."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import yaml
from scipy.spatial.transform import Rotation

from benchmarks.arrays import Array
from novelty_ros.types.box import Box

FPS = 7
"""The rate at which the clip was filmed. The video file says 10."""
LABELS, DETECTIONS = "pets09/gt.txt", "pets09/det.txt"
SPEED_WINDOW = 2
"""A labelled speed is taken over this many frames before and after a frame."""


def labels(data: Path) -> Array:
    """Return rows of frame, id, left, top, width, height, 1, x, y, z. Frames count from 1.

    The rows that are marked to be ignored are left out.
    """
    rows = np.loadtxt(data / LABELS, delimiter=",")
    return np.asarray(rows[rows[:, 6] != 0])


class GroundTruth:
    """The labelled boxes and ground positions, by frame number and then by person."""

    def __init__(self, data: Path) -> None:
        self._boxes: dict[int, dict[int, Box]] = {}
        self.positions: dict[tuple[int, int], Array] = {}
        """The position (x, y) in metres, by frame and person."""
        for row in labels(data):
            frame, person = int(row[0]), int(row[1])
            self._boxes.setdefault(frame, {})[person] = Box(*row[2:6].tolist())
            self.positions[frame, person] = row[7:9]

    def boxes(self, frame: int) -> dict[int, Box]:
        """Return the box of each person in a frame."""
        return self._boxes.get(frame, {})

    def speed(self, person: int, before: int, after: int) -> float:
        """Return a person's speed in m/s, or NaN if one of the frames does not show them.

        The two frames are taken to be played 2 * SPEED_WINDOW frames apart.
        """
        start, end = (self.positions.get((frame, person)) for frame in (before, after))
        if start is None or end is None:
            return np.nan
        return float(np.linalg.norm(end - start) * FPS / (2 * SPEED_WINDOW))


def write_camera_file(data: Path, folder: Path) -> Path:
    """Convert Tsai's calibration to a file for `novelty replay --camera`, and return its path."""
    root = ElementTree.parse(data / "pets09/View_001.xml").getroot()
    tsai = {name: float(value) for part in root for name, value in part.attrib.items()}
    focal = tsai["focal"]
    fx, fy = focal * tsai["sx"] / tsai["dpx"], focal / tsai["dpy"]

    # Tsai's polynomial removes distortion and ROS's applies it, so one is fitted to the other.
    distorted = np.linspace(0.01, 0.5, 100)
    ideal = distorted * (1 + tsai["kappa1"] * (focal * distorted) ** 2)
    k1, k2, k3 = np.linalg.lstsq(ideal[:, None] ** [2, 4, 6], distorted / ideal - 1, rcond=None)[0]

    to_world = Rotation.from_euler("xyz", [tsai["rx"], tsai["ry"], tsai["rz"]]).inv()
    position = -to_world.apply([tsai["tx"], tsai["ty"], tsai["tz"]]) / 1000
    camera = {
        "image_width": int(tsai["width"]),
        "image_height": int(tsai["height"]),
        "camera_matrix": {"data": [fx, 0, tsai["cx"], 0, fy, tsai["cy"], 0, 0, 1]},
        "distortion_coefficients": {"data": [float(k1), float(k2), 0, 0, float(k3)]},
        "pose": {"position": position.tolist(), "orientation": to_world.as_quat().tolist()},
    }
    (path := folder / "camera.yaml").write_text(yaml.safe_dump(camera))
    return path
