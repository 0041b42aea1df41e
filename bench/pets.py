"""PETS09-S2L1's labels and calibration."""

from xml.etree import ElementTree

import numpy as np
from scipy.spatial.transform import Rotation

FPS, FRAMES = 7, 795
"""It was filmed at this rate, though the video file says 10."""


def labels(folder):
    """Rows of frame, id, left, top, width, height, 1, x, y, z; less those marked to be ignored."""
    rows = np.loadtxt(folder / "gt.txt", delimiter=",")
    return rows[rows[:, 6] != 0]


def camera_file(folder):
    """Tsai's calibration, in the form that `novelty replay --camera` reads."""
    root = ElementTree.parse(folder / "View_001.xml").getroot()
    tsai = {name: float(value) for part in root for name, value in part.attrib.items()}
    focal = tsai["focal"]
    fx, fy = focal * tsai["sx"] / tsai["dpx"], focal / tsai["dpy"]

    # Tsai's polynomial undoes distortion, and ROS's does it, so the one is fitted to the other.
    distorted = np.linspace(0.01, 0.5, 100)
    ideal = distorted * (1 + tsai["kappa1"] * (focal * distorted) ** 2)
    k1, k2, k3 = np.linalg.lstsq(ideal[:, None] ** [2, 4, 6], distorted / ideal - 1, rcond=None)[0]

    to_world = Rotation.from_euler("xyz", [tsai["rx"], tsai["ry"], tsai["rz"]]).inv()
    position = -to_world.apply([tsai["tx"], tsai["ty"], tsai["tz"]]) / 1000
    return {
        "image_width": int(tsai["width"]),
        "image_height": int(tsai["height"]),
        "camera_matrix": {"data": [fx, 0, tsai["cx"], 0, fy, tsai["cy"], 0, 0, 1]},
        "distortion_coefficients": {"data": [float(k1), float(k2), 0, 0, float(k3)]},
        "pose": {"position": position.tolist(), "orientation": to_world.as_quat().tolist()},
    }
