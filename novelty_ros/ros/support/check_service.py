"""The check service: is all well, now?"""

import time
from dataclasses import dataclass, field

from rclpy.executors import Executor
from rclpy.task import Future

from novelty_ros.errors import NoveltyError
from novelty_ros.rules.monitor import Monitor
from novelty_ros.types.scene import Scene, State

DEFAULT_TIMEOUT, LONGEST_TIMEOUT = 10.0, 600.0


@dataclass
class _Call:
    camera: str
    asked: float
    deadline: float
    done: Future
    scenes: dict[str, Scene] = field(default_factory=dict)


class CheckService:
    """It goes by the steady clock, so a call ends also while simulated time stands still."""

    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor
        self._calls: list[_Call] = []

    async def fresh_scenes(self, camera: str, timeout: float, executor: Executor) -> list[Scene]:
        """Of that camera, or of each one."""
        if not 0 <= timeout <= LONGEST_TIMEOUT:
            raise NoveltyError(
                f"the timeout is {timeout:g}; give up to {LONGEST_TIMEOUT:g} seconds"
            )
        now, timeout = time.monotonic(), timeout or DEFAULT_TIMEOUT
        call = _Call(camera, now, now + timeout, Future(executor=executor))
        self._calls.append(call)
        await call.done
        if time.monotonic() < call.deadline and self._missing(call):
            raise NoveltyError("the monitor was deactivated during the call; activate it again")
        if missing := self._missing(call):
            cameras = self._monitor.cameras
            stray = cameras and missing[0] not in cameras
            raise NoveltyError(
                f"no fully examined scene came from {', '.join(missing)} within {timeout:g} s; "
                + (f"the cameras are {', '.join(cameras)}" if stray else "see /diagnostics for why")
            )
        return list(call.scenes.values())

    def add_scene(self, scene: Scene, age: float) -> None:
        """`age` is the seconds since the frame arrived that the scene's states rest on."""
        if any(found.recognition.state is State.PENDING for found in scene.objects):
            return
        for call in self._calls:
            if time.monotonic() - age >= call.asked and call.camera in ("", scene.camera):
                call.scenes.setdefault(scene.camera, scene)
        self.complete_calls()

    def complete_calls(self, *, even_unsatisfied: bool = False) -> None:
        """Those that have their scenes, or are out of time."""
        for call in list(self._calls):
            if even_unsatisfied or not self._missing(call) or time.monotonic() >= call.deadline:
                self._calls.remove(call)
                call.done.set_result(None)

    def _missing(self, call: _Call) -> list[str]:
        wanted = [call.camera] if call.camera else self._monitor.cameras or ["any camera"]
        return [camera for camera in wanted if camera not in call.scenes]
