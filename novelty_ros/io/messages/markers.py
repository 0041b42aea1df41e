"""The objects that have a position, as a visualization_msgs/MarkerArray."""

import math
import unicodedata
from collections.abc import Iterator, Sequence

from novelty_ros.io.messages import Fields, header_fields, stamp_fields, vector_fields
from novelty_ros.types.scene import Scene, SceneObject
from novelty_ros.types.time import SECOND
from novelty_ros.viz.palette import STATE_COLOURS

ARROW, CUBE, TEXT = 0, 1, 9
DELETE_ALL = 3
LIFETIME = 2 * SECOND
"""So that they also go when perception, or its camera, stops."""
SLOWEST_ARROW = 0.02
"""Metres a second."""

Vector = Sequence[float]


def markers_fields(scene: Scene) -> Fields:
    """Each array first clears the one before. RViz does that only for a marker with no `ns`."""
    markers = [marker for found in scene.objects for marker in _markers(found)]
    shared = {"header": header_fields(scene.stamp, scene.fixed_frame)}
    shared["lifetime"] = stamp_fields(LIFETIME)
    return {"markers": [shared | marker for marker in [{"action": DELETE_ALL}, *markers]]}


def _markers(found: SceneObject) -> Iterator[Fields]:
    if (solid := found.location.solid) is None:
        return
    centre, size = solid
    colour = dict(
        zip("rgb", (part / 255 for part in STATE_COLOURS[found.recognition.state]), strict=True)
    )

    def marker(ns: str, kind: int, at: Vector, scale: Vector, alpha: float = 1.0) -> Fields:
        return {
            "ns": ns,
            "id": found.id % 2**31,
            "type": kind,
            "pose": {"position": vector_fields(at), "orientation": {"w": 1.0}},
            "scale": vector_fields(scale),
            "color": colour | {"a": alpha},
        }

    yield marker("objects", CUBE, centre, size, alpha=0.5)
    letters = min(max(max(size) / 4, 0.04), 0.25)
    above = [*centre[:2], centre[2] + size[2] / 2 + letters]
    # For text, x is the width of a space, which RViz would make far too wide.
    yield marker("labels", TEXT, above, [letters / 3, 0, letters]) | {"text": _caption(found)}
    velocity = found.location.velocity
    if velocity and math.hypot(*velocity.value) >= SLOWEST_ARROW:
        points = [vector_fields([0, 0, 0]), vector_fields(velocity.value)]
        arrow = marker("velocities", ARROW, centre, [letters / 3, letters * 2 / 3, 0])
        yield arrow | {"points": points}


def _caption(found: SceneObject) -> str:
    """RViz draws a text byte by byte, so only ASCII comes out right. The overlay has the rest."""
    name = str(found.recognition)
    bare = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return f"#{found.id} {bare if bare.isascii() else found.recognition.state.value}"
