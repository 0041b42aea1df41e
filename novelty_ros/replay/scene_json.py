"""Convert objects, scenes and verdicts to the JSON that `classify` and `replay` write."""

from dataclasses import asdict
from functools import lru_cache
from typing import Any

from novelty_ros.pipeline.photo_scenes import InspectedPhoto
from novelty_ros.pipeline.stream import FrameResult
from novelty_ros.types.mask import Mask
from novelty_ros.types.scene import Box3D, Estimate, Recognition, SceneObject
from novelty_ros.types.time import SECOND


def object_json(found: SceneObject, camera: str | None) -> dict[str, Any]:
    """Return the JSON value for one object."""
    attributes = found.recognition.attributes
    return {
        "id": found.id,
        "box": found.box,
        **_recognition_json(found.recognition),
        "damage": found.damage,
        "flaws": found.inspection.flaws,
        "why_uninspected": found.inspection.why_not,
        "camera": camera,
        "detected": found.detected,
        "attributes": {name: attribute.label for name, attribute in attributes.items()} or None,
        "attribute_details": {name: _recognition_json(attributes[name]) for name in attributes}
        or None,
        "zone": found.zone,
        **_estimate_json("position", found.location.position),
        **_estimate_json("velocity", found.location.velocity),
        "box_3d": _box_3d_json(found.location.box_3d),
        "why_unmeasured": found.location.why_not,
        "pixel_velocity": found.pixel_velocity,
        "jump": found.jump and found.jump._asdict(),
        "mask": found.mask and _mask_json(found.mask),
    }


def frame_json(time: float, result: FrameResult) -> dict[str, Any]:
    """Return the JSON value for one line of scenes.jsonl. `time` is seconds from the start."""
    scene = result.scene
    return {
        "stamp": scene.stamp / SECOND,
        "time": time,
        "path": result.path and str(result.path),
        "fixed_frame": scene.fixed_frame,
        "blind": scene.blind,
        "objects": [object_json(found, scene.camera) for found in scene.objects],
        "background_objects": [
            object_json(found, scene.camera) for found in scene.background_objects
        ],
        "verdicts": [asdict(verdict) for verdict in result.verdicts],
        "events": [asdict(verdict) for verdict in result.events],
        "unknowns": [{"group": new.group, "id": new.id} for new in result.unknowns],
    }


def photo_json(photo: InspectedPhoto) -> dict[str, Any]:
    """Return the JSON value for one line of `novelty classify --regions objects`."""
    return {
        "path": str(photo.path),
        "objects": [object_json(found, camera=None) for found in photo.scene.objects],
        "verdicts": [asdict(verdict) for verdict in photo.verdicts],
        "blind": photo.scene.blind,
        "background_objects": [
            object_json(found, camera=None) for found in photo.scene.background_objects
        ],
    }


@lru_cache(maxsize=64)  # A still object has the same mask in every frame.
def _mask_json(mask: Mask) -> dict[str, Any]:
    return mask.to_coco()


def _recognition_json(recognition: Recognition) -> dict[str, Any]:
    return {
        "state": recognition.state,
        "label": recognition.label,
        "novelty": recognition.novelty,
        "candidates": [asdict(candidate) for candidate in recognition.candidates],
    }


def _box_3d_json(box: Box3D | None) -> dict[str, Any] | None:
    return box._asdict() | {"yaw": box.yaw} if box else None


def _estimate_json(name: str, estimate: Estimate | None) -> dict[str, Any]:
    return {
        name: estimate and estimate.value,
        f"{name}_covariance": estimate and estimate.covariance,
    }
