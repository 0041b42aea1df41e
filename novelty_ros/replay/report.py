"""Objects, scenes and verdicts as the JSON that `classify` and `replay` write."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from novelty_ros.scene import SECOND, Scene, SceneObject, Verdict


def object_json(found: SceneObject, camera: str | None) -> dict[str, Any]:
    return {
        "id": found.id,
        "box": found.box,
        **asdict(found.recognition),
        "camera": camera,
        "detected": found.detected,
        "attributes": None,
        "position": None,
        "velocity": None,
        "pixel_velocity": found.pixel_velocity,
    }


def frame_json(scene: Scene, verdicts: Sequence[Verdict]) -> dict[str, Any]:
    return {
        "stamp": scene.stamp / SECOND,
        "objects": [object_json(found, scene.camera) for found in scene.objects],
        "verdicts": [asdict(verdict) for verdict in verdicts],
    }
