"""The check service's wait for scenes that are newer than the call."""

import time
from dataclasses import dataclass, field

from rclpy.executors import Executor
from rclpy.task import Future

from novelty_ros.errors import NoveltyError
from novelty_ros.rules.monitor import Monitor
from novelty_ros.types.scene import Scene, State

DEFAULT_TIMEOUT_S = 10.0
"""What a timeout of 0 means, as Check.srv states."""
MAX_TIMEOUT_S = 600.0
"""The longest timeout that a request may give."""


@dataclass
class _Call:
    """A waiting call. Its times are seconds on the monotonic clock."""

    camera: str
    started: float
    deadline: float
    done: Future
    scenes: dict[str, Scene] = field(default_factory=dict)


class CheckService:
    """The waiting calls of `novelty/check`.

    It uses the monotonic clock, so a call times out even while simulated time is paused.
    """

    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor
        self._calls: list[_Call] = []

    async def fresh_scenes(self, camera: str, timeout: float, executor: Executor) -> list[Scene]:
        """Wait for a new, fully examined scene from `camera`, or from each camera if it is empty.

        Raises NoveltyError if one does not come within `timeout` seconds.
        """
        if not 0 <= timeout <= MAX_TIMEOUT_S:
            raise NoveltyError(f"the timeout is {timeout:g}; give up to {MAX_TIMEOUT_S:g} seconds")
        now, timeout = time.monotonic(), timeout or DEFAULT_TIMEOUT_S
        call = _Call(camera, now, now + timeout, Future(executor=executor))
        self._calls.append(call)
        await call.done
        if time.monotonic() < call.deadline and self._missing_cameras(call):
            raise NoveltyError("the monitor was deactivated during the call; activate it again")
        if missing := self._missing_cameras(call):
            cameras = self._monitor.cameras
            is_unknown_camera = cameras and missing[0] not in cameras
            raise NoveltyError(
                f"no fully examined scene came from {', '.join(missing)} within {timeout:g} s; "
                + (
                    f"the cameras are {', '.join(cameras)}"
                    if is_unknown_camera
                    else "see /diagnostics for why"
                )
            )
        return list(call.scenes.values())

    def add_scene(self, scene: Scene, age: float) -> None:
        """Give a scene to the calls that were made before its examined frame arrived.

        `age` is the time in seconds since that frame reached perception.
        """
        if any(found.recognition.state is State.PENDING for found in scene.objects):
            return
        if self._calls and self._awaits_inspection(scene):
            return
        for call in self._calls:
            if time.monotonic() - age >= call.started and call.camera in ("", scene.camera):
                call.scenes.setdefault(scene.camera, scene)
        self.complete_calls()

    def complete_calls(self, *, even_unsatisfied: bool = False) -> None:
        """Complete the calls that are satisfied or have timed out, or optionally all calls."""
        for call in list(self._calls):
            if (
                even_unsatisfied
                or not self._missing_cameras(call)
                or time.monotonic() >= call.deadline
            ):
                self._calls.remove(call)
                call.done.set_result(None)

    def _awaits_inspection(self, scene: Scene) -> bool:
        rules = [rule for rule in self._monitor.rules if rule.camera in (None, scene.camera)]
        return any(rule.needs_damage for rule in rules) and any(
            found.inspection.is_pending for found in scene.objects
        )

    def _missing_cameras(self, call: _Call) -> list[str]:
        wanted = [call.camera] if call.camera else self._monitor.cameras or ["any camera"]
        return [camera for camera in wanted if camera not in call.scenes]
