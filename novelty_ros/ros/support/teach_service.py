"""The teach service, which waits for views that are still on their way from perception."""

import time
from typing import Any

from rclpy.task import Future
from sensor_msgs.msg import CompressedImage

from novelty_ros.config.tuning.ros import TeachServiceTuning
from novelty_ros.errors import NoveltyError
from novelty_ros.io.messages.images import thumbnail_fields
from novelty_ros.learning.recent_views import NotSeenYetError, Target
from novelty_ros.pipeline.teaching import TeachingService, TeachResult
from novelty_ros.ros.support.lifecycle import NoveltyNode
from novelty_ros.ros.support.messages import build
from novelty_ros.srv import Teach
from novelty_ros.types.time import read_stamp


class TeachService:
    """Answers `novelty/teach`."""

    def __init__(
        self,
        node: NoveltyNode[Any],
        teaching: TeachingService,
        tuning: TeachServiceTuning = TeachServiceTuning(),
    ) -> None:
        self._node, self._teaching, self._tuning = node, teaching, tuning
        self._waiting_calls: list[Future] = []

    async def teach(self, request: Teach.Request, response: Teach.Response) -> None:
        """Give the lesson, and fill in the response."""
        target = Target(
            request.id or None,
            read_stamp(request.stamp) or None,
            request.camera or None,
            request.everything,
            request.group or None,
        )
        result = await self._teach_when_seen(request.label, target, request.force)
        response.message = result.message
        response.lesson, response.views = result.lesson.id, result.lesson.added
        response.thumbnail = build(CompressedImage, thumbnail_fields(result.view.jpeg))

    def wake_calls(self) -> None:
        """Make the waiting calls try again, because views have arrived or time has passed."""
        while self._waiting_calls:
            self._waiting_calls.pop().set_result(None)

    async def _teach_when_seen(self, label: str, target: Target, force: bool) -> TeachResult:
        deadline, target = time.monotonic() + self._tuning.max_wait_s, self._teaching.pin(target)
        while self._node.active:
            try:
                return self._teaching.teach(label, target, self._node.running_time(), force=force)
            except NotSeenYetError:
                if time.monotonic() > deadline:
                    raise
            self._waiting_calls.append(Future(executor=self._node.executor))
            await self._waiting_calls[-1]
        raise NoveltyError("the learner was deactivated during the call; activate it again")
