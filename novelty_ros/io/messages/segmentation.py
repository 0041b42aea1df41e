"""The fields of the messages that say which pixels and which points belong to each object."""

from contextlib import suppress

import numpy as np

from novelty_ros.errors import CannotLocateError
from novelty_ros.geometry.viewpoint import Viewpoint
from novelty_ros.io.messages import Fields, header_fields
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.mask import Mask
from novelty_ros.types.scene import Scene

# The data types, as sensor_msgs/PointField numbers them.
UINT32, FLOAT32 = 6, 7
POINT_FIELDS = {"x": FLOAT32, "y": FLOAT32, "z": FLOAT32, "rgb": FLOAT32, "label": UINT32}
"""The fields of PCL's PointXYZRGBL, of four bytes each. `rgb` holds the bytes B, G, R and 0."""


def instances_fields(scene: Scene, image: Pixels, header: Fields) -> Fields:
    """Return the fields of a sensor_msgs/Image in which each pixel is its object's id, or 0."""
    height, width = image.shape[:2]
    ids = np.zeros((height, width), "<i4")
    for object_id, mask in _masks(scene):
        rows, columns = mask.bitmap.shape
        ids[mask.top : mask.top + rows, mask.left : mask.left + columns][mask.bitmap] = object_id
    layout = {"height": height, "width": width, "encoding": "32SC1", "step": 4 * width}
    return {"header": header, **layout, "data": ids.tobytes()}


def points_fields(scene: Scene, image: Pixels, viewpoint: Viewpoint) -> Fields:
    """Return the fields of a sensor_msgs/PointCloud2 with the objects' points and their ids."""
    clouds = [np.zeros((0, len(POINT_FIELDS)), "<u4")]
    for object_id, mask in _masks(scene):
        with suppress(CannotLocateError):  # The scene says why an object is not located.
            points, pixels = viewpoint.points_in(mask)
            colours = image[pixels[:, 1], pixels[:, 0]] @ np.array([1 << 16, 1 << 8, 1])
            columns = points.astype("<f4").view("<u4"), colours, np.full(len(points), object_id)
            clouds.append(np.column_stack(columns).astype("<u4"))
    cloud = np.vstack(clouds)
    return {
        "header": header_fields(scene.stamp, scene.fixed_frame),
        "height": 1,
        "width": len(cloud),
        "fields": [
            {"name": name, "offset": 4 * index, "datatype": datatype, "count": 1}
            for index, (name, datatype) in enumerate(POINT_FIELDS.items())
        ],
        "point_step": 4 * len(POINT_FIELDS),
        "row_step": cloud.nbytes,
        "data": cloud.tobytes(),
        "is_dense": True,
    }


def _masks(scene: Scene) -> list[tuple[int, Mask]]:
    """Return the ids and masks, largest first, so that a part is drawn over what it lies on."""
    masks = [(found.id % 2**31, found.mask) for found in scene.objects if found.mask]
    return sorted(masks, key=lambda pair: -pair[1].area)
