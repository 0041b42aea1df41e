"""A buffer for /tf and /tf_static that needs no ROS, so it works both live and on a bag."""

from bisect import bisect_left, insort
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from novelty_ros.config.tuning.geometry import TfBufferTuning
from novelty_ros.errors import CannotLocateError
from novelty_ros.types.arrays import Doubles
from novelty_ros.types.time import SECOND, read_stamp


class NotYetError(CannotLocateError):
    """Transforms are arriving, but have not reached the requested stamp yet."""


class _Sample(NamedTuple):
    stamp: int
    position: tuple[float, ...]
    orientation: tuple[float, ...]

    def is_valid(self) -> bool:
        """Whether the position is finite and the quaternion has roughly unit length."""
        squared_norm = sum(value * value for value in self.orientation)
        return bool(np.isfinite(sum(self.position))) and 0.9 < squared_norm < 1.1


@dataclass
class _Edge:
    """The transforms between one child frame and its parent, sorted by stamp."""

    parent: str
    static: bool
    samples: list[_Sample] = field(default_factory=list)


def pose_matrix(position: Iterable[float], orientation: Iterable[float]) -> Doubles:
    """Return the (4, 4) matrix of a position (x, y, z) and a quaternion (x, y, z, w)."""
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = Rotation.from_quat(list(orientation)).as_matrix(), list(position)
    return pose


class TfBuffer:
    """Keeps the recent transforms of a TF tree, and interpolates poses between them."""

    def __init__(self, tuning: TfBufferTuning = TfBufferTuning()) -> None:
        self._tuning = tuning
        self._edges: dict[str, _Edge] = {}

    def add(self, message: Any, *, static: bool) -> None:
        """Add the transforms of a tf2_msgs/TFMessage. Invalid ones are ignored."""
        for stamped in message.transforms:
            t, q = stamped.transform.translation, stamped.transform.rotation
            stamp = read_stamp(stamped.header.stamp)
            sample = _Sample(stamp, (t.x, t.y, t.z), (q.x, q.y, q.z, q.w))
            if sample.is_valid():
                self._add(stamped.header.frame_id, stamped.child_frame_id, sample, static)

    def pose(self, frame: str, fixed: str, stamp: int) -> Doubles:
        """Return the (4, 4) matrix that takes points in `frame` to `fixed`.

        It never extrapolates. Raises NotYetError if waiting may help, and otherwise
        CannotLocateError if the pose is not known.
        """
        chains = self._chain_to_root(frame), self._chain_to_root(fixed)
        ancestor = next((name for name in chains[0] if name in chains[1]), None)
        if ancestor is None:
            raise CannotLocateError(
                f"no transform leads from {frame!r} to {fixed!r}; "
                "if the camera never moves, set fixed_frame to its frame"
            )
        to_ancestor = [np.eye(4), np.eye(4)]
        for side, chain in enumerate(chains):
            for child in chain[: chain.index(ancestor)]:
                to_ancestor[side] = self._pose_in_parent(child, stamp) @ to_ancestor[side]
        return np.asarray(np.linalg.inv(to_ancestor[1]) @ to_ancestor[0], np.float64)

    def _add(self, parent: str, child: str, sample: _Sample, static: bool) -> None:
        tuning, parent, child = self._tuning, parent.lstrip("/"), child.lstrip("/")
        edge = self._edges.get(child)
        if (
            edge is None
            or static
            or edge.static
            or edge.parent != parent
            or sample.stamp < edge.samples[-1].stamp - tuning.max_reordering_ns
        ):
            edge = self._edges[child] = _Edge(parent, static)
            if len(self._edges) > tuning.max_frames:
                del self._edges[min(self._edges, key=lambda name: self._edges[name].static)]
        insort(edge.samples, sample)
        del edge.samples[: -tuning.max_samples]
        del edge.samples[: bisect_left(edge.samples, (sample.stamp - tuning.history_ns,))]

    def _chain_to_root(self, frame: str) -> list[str]:
        names = [frame.lstrip("/")]
        while (edge := self._edges.get(names[-1])) and edge.parent not in names:
            names.append(edge.parent)
        return names

    def _pose_in_parent(self, child: str, stamp: int) -> Doubles:
        edge = self._edges[child]
        subject = f"the transform from {edge.parent!r} to {child!r}"
        index = 0 if edge.static else bisect_left(edge.samples, (stamp,))
        if index == len(edge.samples):
            lag = stamp - edge.samples[-1].stamp
            error = NotYetError if lag <= self._tuning.max_lag_ns else CannotLocateError
            raise error(f"{subject} is {lag / SECOND:.2f} s behind the image")
        after = edge.samples[index]
        if edge.static or after.stamp == stamp:
            return pose_matrix(after.position, after.orientation)
        before = edge.samples[max(index - 1, 0)]
        gap = after.stamp - before.stamp
        if not index or (gap > self._tuning.max_interpolation_gap_ns and after[1:] != before[1:]):
            raise CannotLocateError(f"{subject} is not known at the image's stamp")
        fraction = (stamp - before.stamp) / gap
        start, end = Rotation.from_quat(before.orientation), Rotation.from_quat(after.orientation)
        rotation = start * Rotation.from_rotvec(fraction * (start.inv() * end).as_rotvec())
        position = np.add(before.position, fraction * np.subtract(after.position, before.position))
        return pose_matrix(position, rotation.as_quat())
