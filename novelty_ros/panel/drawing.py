"""Describes a scene for the page to draw over its picture."""

from typing import Any

import cv2
import numpy as np

from novelty_ros.types.mask import Mask
from novelty_ros.types.scene import Scene
from novelty_ros.viz.overlay import size_text

OUTLINE_TOLERANCE_PX = 0.8
"""How far an outline may lie from its mask's edge."""


def drawing_json(scene: Scene) -> dict[str, Any]:
    """Return the objects and the zones, in the picture's pixels."""
    return {
        "camera": scene.camera,
        "regions": scene.regions.value,
        "blind": scene.blind,
        "zones": [{"name": name, "shape": shape} for name, shape in scene.zones],
        "objects": [
            {
                "id": found.id,
                "box": [round(float(side), 1) for side in found.box],
                "state": found.recognition.state.value,
                "label": found.recognition.label,
                "size": size_text(found),
                "outline": _svg_path(found.mask) if found.mask else None,
                "damage": found.damage and round(found.damage, 2),
                "flaws": found.inspection.flaws,
                "why_uninspected": found.inspection.why_not,
                "background": found in scene.background_objects,
            }
            for found in (*scene.objects, *scene.background_objects)
        ],
    }


def _svg_path(mask: Mask) -> str:
    contours, _ = cv2.findContours(
        mask.bitmap.astype(np.uint8),
        cv2.RETR_LIST,
        cv2.CHAIN_APPROX_SIMPLE,
        offset=(mask.left, mask.top),
    )
    polygons = (cv2.approxPolyDP(contour, OUTLINE_TOLERANCE_PX, True) for contour in contours)
    return "".join(f"M{' '.join(map(str, polygon.ravel()))}Z" for polygon in polygons)
