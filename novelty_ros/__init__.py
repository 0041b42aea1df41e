"""Perception that says "I don't know", learns while it runs, and checks rules.

The public names are imported when they are first used, so that the commands and the nodes which
need no torch start quickly.
"""

from importlib import import_module
from pkgutil import extend_path
from typing import TYPE_CHECKING

# colcon generates `msg` and `srv` into the installed copy of this package. Without this line, the
# source folder would hide them from anything run at the repository's root.
__path__ = extend_path(__path__, __name__)

if TYPE_CHECKING:
    from novelty_ros.errors import NoveltyError as NoveltyError
    from novelty_ros.pipeline.stream import FrameResult as FrameResult
    from novelty_ros.recogniser import Recogniser as Recogniser
    from novelty_ros.testing import assert_replay as assert_replay
    from novelty_ros.types.box import Box as Box
    from novelty_ros.types.inspection import Inspection as Inspection
    from novelty_ros.types.mask import Mask as Mask
    from novelty_ros.types.scene import Box3D as Box3D
    from novelty_ros.types.scene import Candidate as Candidate
    from novelty_ros.types.scene import Recognition as Recognition
    from novelty_ros.types.scene import Scene as Scene
    from novelty_ros.types.scene import SceneObject as SceneObject
    from novelty_ros.types.scene import State as State
    from novelty_ros.types.shapes import Line as Line
    from novelty_ros.types.shapes import Polygon as Polygon
    from novelty_ros.types.verdict import RuleState as RuleState
    from novelty_ros.types.verdict import Verdict as Verdict

_MODULES = {
    "Box": "types.box",
    "Box3D": "types.scene",
    "Candidate": "types.scene",
    "FrameResult": "pipeline.stream",
    "Inspection": "types.inspection",
    "Line": "types.shapes",
    "Mask": "types.mask",
    "NoveltyError": "errors",
    "Polygon": "types.shapes",
    "Recogniser": "recogniser",
    "Recognition": "types.scene",
    "RuleState": "types.verdict",
    "Scene": "types.scene",
    "SceneObject": "types.scene",
    "State": "types.scene",
    "Verdict": "types.verdict",
    "assert_replay": "testing",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
