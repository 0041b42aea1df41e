"""The teach service, and the recent views that it draws on."""

import time
from typing import Any

from rclpy.task import Future
from sensor_msgs.msg import CompressedImage

import novelty_ros.msg as msg
from novelty_ros.errors import NoveltyError
from novelty_ros.io.messages.images import thumbnail_fields
from novelty_ros.learning.learner import Learner
from novelty_ros.learning.recent_views import NotSeenYetError, RecentViews, Target
from novelty_ros.learning.validation import validate_views
from novelty_ros.ros.support import learner_messages
from novelty_ros.ros.support.lifecycle import NoveltyNode
from novelty_ros.ros.support.messages import build
from novelty_ros.ros.support.unknowns_publisher import WaitingRoom
from novelty_ros.srv import Teach
from novelty_ros.types.embeddings import EmbeddingSpace, View
from novelty_ros.types.labels import BACKGROUND, checked_label
from novelty_ros.types.time import read_stamp

PATIENCE = 3.0
"""Seconds for which a call waits for views that may still be on their way."""


class Teaching:
    def __init__(self, node: NoveltyNode[Any], learner: Learner, room: WaitingRoom) -> None:
        self._node, self._learner, self._room = node, learner, room
        self._recent = RecentViews(learner.settings.teachable_for)
        self._waiting_calls: list[Future] = []

    def see(self, message: msg.Sighting) -> None:
        if not message.examined:
            self._recent.expect(message.camera, message.run, message.number)
            return
        sighting = learner_messages.read_sighting(message)
        self._recent.add(sighting, self._node.running_time())
        self._room.add(sighting)
        self.wake_calls()

    def wake_calls(self) -> None:
        while self._waiting_calls:
            self._waiting_calls.pop().set_result(None)

    async def teach(self, request: Teach.Request, response: Teach.Response) -> None:
        label, stamp = checked_label(request.label), read_stamp(request.stamp)
        if request.everything and (label != BACKGROUND or request.id):
            raise NoveltyError(f"all that is in view can only be {BACKGROUND}, and has no id")
        if request.group and (request.id or stamp or request.camera or request.everything):
            raise NoveltyError("a group is from any time and camera; give it with a label alone")
        target = Target(
            request.id or None, stamp or None, request.camera or None, request.everything
        )
        views, space = (
            self._room.unknowns.find(request.group) if request.group else await self._find(target)
        )
        views, _ = vetted = validate_views(label, views, space, self._learner, force=request.force)
        lesson = self._learner.teach(label, views, space, time.time())

        news = f"learned {lesson.label!r} from {lesson.added} view{'s' * (lesson.added > 1)}"
        said = news if lesson.added else f"already knew that as {lesson.label!r}"
        response.message = f"{said} (lesson {lesson.id}){vetted.remark}"
        if rival := self._learner.rival(lesson, views[0]):
            response.message += f"; but it looks just as much like {rival!r}, taught earlier"
        response.lesson, response.views = lesson.id, lesson.added
        response.thumbnail = build(CompressedImage, thumbnail_fields(views[0].jpeg))

    async def _find(self, target: Target) -> tuple[list[View], EmbeddingSpace]:
        deadline, target = time.monotonic() + PATIENCE, self._recent.in_view_now(target)
        while self._node.active:
            try:
                return self._recent.find(target, self._node.running_time(), self._learner.model)
            except NotSeenYetError as refusal:
                if any(group.id == target.id for group in self._room.unknowns.waiting()):
                    raise NoveltyError(
                        f"{target.id} is no object's id, but a group's; give it as the group"
                    ) from refusal
                if time.monotonic() > deadline:
                    raise
            self._waiting_calls.append(Future(executor=self._node.executor))
            await self._waiting_calls[-1]
        raise NoveltyError("the learner was deactivated during the call; activate it again")
