"""Draw the objects that have a position as a visualization_msgs/MarkerArray."""

import math
import unicodedata
from collections.abc import Iterator, Sequence

from novelty_ros.io.messages import Fields, header_fields, pose_fields, stamp_fields, vector_fields
from novelty_ros.types.scene import Scene, SceneObject
from novelty_ros.types.time import SECOND
from novelty_ros.viz.palette import STATE_COLOURS

# The marker types and the action, as visualization_msgs/Marker numbers them.
ARROW, CUBE, TEXT = 0, 1, 9
DELETE_ALL = 3
LIFETIME_NS = 2 * SECOND
"""Markers expire, so that they disappear when perception or its camera stops."""
MIN_ARROW_SPEED = 0.02
"""The speed, in metres per second, below which no velocity arrow is drawn."""
MIN_SIDE_M = 0.001
"""A flat object's cube is drawn this thick, because RViz warns of a side of 0."""

Vector = Sequence[float]


def markers_fields(scene: Scene) -> Fields:
    """Return the fields of a MarkerArray with a cube, a label and an arrow for each object.

    The first marker clears the previous array. RViz does that only if the marker has no `ns`.
    """
    markers = [marker for found in scene.objects for marker in _markers(found)]
    shared = {"header": header_fields(scene.stamp, scene.fixed_frame)}
    shared["lifetime"] = stamp_fields(LIFETIME_NS)
    return {"markers": [shared | marker for marker in [{"action": DELETE_ALL}, *markers]]}


def _markers(found: SceneObject) -> Iterator[Fields]:
    if (box := found.location.box_3d) is None:
        return
    centre, size = box.centre, [max(side, MIN_SIDE_M) for side in box.size]
    colour = dict(
        zip("rgb", (part / 255 for part in STATE_COLOURS[found.recognition.state]), strict=True)
    )

    def marker(ns: str, kind: int, position: Vector, scale: Vector, alpha: float = 1.0) -> Fields:
        return {
            "ns": ns,
            "id": found.id % 2**31,
            "type": kind,
            "pose": pose_fields(position),
            "scale": vector_fields(scale),
            "color": colour | {"a": alpha},
        }

    cube = marker("objects", CUBE, centre, size, alpha=0.5)
    yield cube | {"pose": pose_fields(centre, box.orientation)}
    text_height = min(max(max(size) / 4, 0.04), 0.25)
    above = [*centre[:2], centre[2] + size[2] / 2 + text_height]
    # For text, x is the width of a space, which RViz would make far too wide.
    label = marker("labels", TEXT, above, [text_height / 3, 0, text_height])
    yield label | {"text": _caption(found)}
    velocity = found.location.velocity
    if velocity and math.hypot(*velocity.value) >= MIN_ARROW_SPEED:
        points = [vector_fields([0, 0, 0]), vector_fields(velocity.value)]
        arrow = marker("velocities", ARROW, centre, [text_height / 3, text_height * 2 / 3, 0])
        yield arrow | {"points": points}


def _caption(found: SceneObject) -> str:
    """Return an object's id and label in ASCII, or its state if the label has no ASCII form.

    RViz draws text byte by byte, so other characters are garbled. The overlay shows any label.
    """
    name = str(found.recognition)
    unaccented = "".join(
        c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c)
    )
    return f"#{found.id} {unaccented if unaccented.isascii() else found.recognition.state.value}"
