"""Objects, scenes and verdicts as the JSON that `classify` and `replay` write."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from novelty_ros.learning.unknowns import Announcement
from novelty_ros.scene import SECOND, Estimate, Scene, SceneObject, Verdict


def object_json(found: SceneObject, camera: str | None) -> dict[str, Any]:
    return {
        "id": found.id,
        "box": found.box,
        **asdict(found.recognition),
        "camera": camera,
        "detected": found.detected,
        "attributes": None,
        "zone": found.zone,
        **_estimate_json("position", found.location.position),
        **_estimate_json("velocity", found.location.velocity),
        "why_unmeasured": found.location.why_not,
        "pixel_velocity": found.pixel_velocity,
    }


def frame_json(
    scene: Scene, verdicts: Sequence[Verdict], news: Sequence[Announcement]
) -> dict[str, Any]:
    return {
        "stamp": scene.stamp / SECOND,
        "fixed_frame": scene.fixed_frame,
        "objects": [object_json(found, scene.camera) for found in scene.objects],
        "verdicts": [asdict(verdict) for verdict in verdicts],
        "unknowns": [{"group": new.group, "id": new.id} for new in news],
    }


def _estimate_json(name: str, estimate: Estimate | None) -> dict[str, Any]:
    return {
        name: estimate and estimate.value,
        f"{name}_covariance": estimate and estimate.covariance,
    }
