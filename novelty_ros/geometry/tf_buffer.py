"""Where one frame of the robot was in another, from /tf and /tf_static, live or out of a bag."""

from bisect import bisect_left, insort
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from novelty_ros.errors import CannotLocateError
from novelty_ros.types.arrays import Doubles
from novelty_ros.types.time import SECOND, read_stamp

KEEP_FOR = 10 * SECOND
MAX_GAP = SECOND // 2
"""Between two transforms that differ, for the poses between them to be known."""
MAX_JOINTS, MAX_SAMPLES = 5000, 20_000
LATE = SECOND
"""A transform that is older than the newest by more than this means that time has jumped back."""


class NotYetError(CannotLocateError):
    """The transforms are flowing, but have not reached that stamp."""


class _Sample(NamedTuple):
    stamp: int
    position: tuple[float, ...]
    orientation: tuple[float, ...]


@dataclass
class _Joint:
    parent: str
    static: bool
    samples: list[_Sample] = field(default_factory=list)


def pose_matrix(position: Iterable[float], orientation: Iterable[float]) -> Doubles:
    """(4, 4), from x, y, z and a quaternion's x, y, z, w."""
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = Rotation.from_quat(list(orientation)).as_matrix(), list(position)
    return pose


class TfBuffer:
    def __init__(self) -> None:
        self._joints: dict[str, _Joint] = {}

    def add(self, message: Any, *, static: bool) -> None:
        """Take in a tf2_msgs/TFMessage."""
        for stamped in message.transforms:
            t, q = stamped.transform.translation, stamped.transform.rotation
            stamp = read_stamp(stamped.header.stamp)
            sample = _Sample(stamp, (t.x, t.y, t.z), (q.x, q.y, q.z, q.w))
            if np.isfinite(sum(sample.position)) and 0.9 < sum(v * v for v in sample[2]) < 1.1:
                self._add(stamped.header.frame_id, stamped.child_frame_id, sample, static)

    def pose(self, frame: str, fixed: str, stamp: int) -> Doubles:
        """The (4, 4) matrix that takes points in `frame` to `fixed`. It never extrapolates."""
        up, down = self._lineage(frame), self._lineage(fixed)
        shared = next((name for name in up if name in down), None)
        if shared is None:
            raise CannotLocateError(
                f"no transform leads from {frame!r} to {fixed!r}; "
                "if the camera never moves, set fixed_frame to its frame"
            )
        to_shared = [np.eye(4), np.eye(4)]
        for side, lineage in enumerate([up, down]):
            for child in lineage[: lineage.index(shared)]:
                to_shared[side] = self._joint_at(child, stamp) @ to_shared[side]
        return np.asarray(np.linalg.inv(to_shared[1]) @ to_shared[0], np.float64)

    def _add(self, parent: str, child: str, sample: _Sample, static: bool) -> None:
        parent, child = parent.lstrip("/"), child.lstrip("/")
        joint = self._joints.get(child)
        continues = joint and not (static or joint.static) and joint.parent == parent
        if not (joint and continues) or sample.stamp < joint.samples[-1].stamp - LATE:
            joint = self._joints[child] = _Joint(parent, static)
            if len(self._joints) > MAX_JOINTS:
                del self._joints[min(self._joints, key=lambda name: self._joints[name].static)]
        insort(joint.samples, sample)
        del joint.samples[:-MAX_SAMPLES]
        del joint.samples[: bisect_left(joint.samples, (sample.stamp - KEEP_FOR,))]

    def _lineage(self, frame: str) -> list[str]:
        names = [frame.lstrip("/")]
        while (joint := self._joints.get(names[-1])) and joint.parent not in names:
            names.append(joint.parent)
        return names

    def _joint_at(self, child: str, stamp: int) -> Doubles:
        joint = self._joints[child]
        what = f"the transform from {joint.parent!r} to {child!r}"
        index = 0 if joint.static else bisect_left(joint.samples, (stamp,))
        if index == len(joint.samples):
            behind = stamp - joint.samples[-1].stamp
            error = NotYetError if behind <= LATE else CannotLocateError
            raise error(f"{what} is {behind / SECOND:.2f} s behind the image")
        after = joint.samples[index]
        if joint.static or after.stamp == stamp:
            return pose_matrix(after.position, after.orientation)
        before = joint.samples[max(index - 1, 0)]
        if not index or (after.stamp - before.stamp > MAX_GAP and after[1:] != before[1:]):
            raise CannotLocateError(f"{what} is not known at the image's stamp")
        share = (stamp - before.stamp) / (after.stamp - before.stamp)
        start, end = Rotation.from_quat(before.orientation), Rotation.from_quat(after.orientation)
        turned = start * Rotation.from_rotvec(share * (start.inv() * end).as_rotvec())
        position = np.add(before.position, share * np.subtract(after.position, before.position))
        return pose_matrix(position, turned.as_quat())
