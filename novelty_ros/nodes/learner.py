"""The learner node: views and lessons in; the model out."""

import os
import time
from array import array
from contextlib import closing
from pathlib import Path

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future

import novelty_ros.msg as msg
from novelty_ros.errors import NoveltyError, printable
from novelty_ros.labels import BACKGROUND, checked_label
from novelty_ros.learning.learner import Learner
from novelty_ros.learning.recent import NotSeenYetError, RecentViews, Target
from novelty_ros.learning.store import Store
from novelty_ros.nodes import exchange, topics
from novelty_ros.nodes.lifecycle import ERROR, OK, Health, NoveltyNode
from novelty_ros.scene import EmbeddingSpace, View, read_stamp
from novelty_ros.settings import LearnerSettings
from novelty_ros.srv import Teach

PATIENCE = 3.0
"""Seconds for which a call waits for views that may still be on their way."""


class LearnerNode(NoveltyNode[LearnerSettings]):
    NAME = "novelty_learner"
    SETTINGS = LearnerSettings

    def __init__(self) -> None:
        super().__init__()
        self._waiting_calls: list[Future] = []
        # Served in every state, so that a caller hears why not. In a group of its own, so that
        # views keep arriving while a call waits for them.
        self.create_service(
            Teach, topics.TEACH, self._teach, callback_group=ReentrantCallbackGroup()
        )

    def configure(self, settings: LearnerSettings) -> None:
        path = Path(settings.store).expanduser() if settings.store else self._default_store()
        self._learner = Learner(self.while_configured.enter_context(closing(Store(path))))
        self._recent = RecentViews(settings.teachable_for)
        self._models = self.publisher(topics.MODEL)
        self.get_logger().info(printable(f"{path} holds {self._learner.examples} examples"))

    def activate(self) -> None:
        self._published_changes: int | None = None
        self._store_problem: str | None = None
        self._publish_model()
        self.subscribe(topics.VIEWS, self._on_views)
        self.every(0.5, self._follow_store)
        self.every(0.5, self._wake_calls)
        self.while_active.callback(self._wake_calls)

    def health(self) -> Health:
        figures: dict[str, object] = {
            "store": printable(str(self._learner.store.path)),
            "examples": self._learner.examples,
        }
        return (
            (ERROR, self._store_problem, figures)
            if self._store_problem
            else (OK, "running", figures)
        )

    def _default_store(self) -> Path:
        home = Path(os.environ.get("ROS_HOME") or "~/.ros").expanduser()
        return home / "novelty" / str(self.get_namespace()).strip("/") / "store.db"

    def _on_views(self, message: msg.Sighting) -> None:
        if message.examined:
            self._recent.add(exchange.read_sighting(message), self.now())
            self._wake_calls()
        else:
            self._recent.expect(message.camera, message.run, message.number)

    async def _teach(self, request: Teach.Request, response: Teach.Response) -> Teach.Response:
        stamp = read_stamp(request.stamp)
        target = Target(
            request.id or None, stamp or None, request.camera or None, request.everything
        )
        try:
            label = checked_label(request.label)
            if target.everything and (label != BACKGROUND or target.id):
                raise NoveltyError(f"all that is in view can only be {BACKGROUND}, and has no id")
            views, space = await self._find(target)
            lesson = self._learner.teach(label, views, space, time.time())
            self._publish_model()
        except NoveltyError as refusal:
            response.message = printable(str(refusal))
            return response
        news = f"learned {lesson.label!r} from {lesson.added} view{'s' * (lesson.added > 1)}"
        said = news if lesson.added else f"already knew that as {lesson.label!r}"
        response.success, response.message = True, f"{said} (lesson {lesson.id})"
        if rival := self._learner.rival(lesson, views[0]):
            response.message += f"; but it looks just as much like {rival!r}, taught earlier"
        response.lesson, response.views = lesson.id, lesson.added
        response.thumbnail.format, response.thumbnail.data = "jpeg", array("B", views[0].jpeg)
        self.get_logger().info(response.message)
        return response

    async def _find(self, target: Target) -> tuple[list[View], EmbeddingSpace]:
        deadline = time.monotonic() + PATIENCE
        if self.active:
            target = self._recent.in_view_now(target)
        while self.active:
            try:
                return self._recent.find(target, self.now(), self._learner.model())
            except NotSeenYetError:
                if time.monotonic() > deadline:
                    raise
            self._waiting_calls.append(Future(executor=self.executor))
            await self._waiting_calls[-1]
        raise NoveltyError(f"the learner is not active: {self.failure or 'activate it first'}")

    def _wake_calls(self) -> None:
        while self._waiting_calls:
            self._waiting_calls.pop().set_result(None)

    def _follow_store(self) -> None:
        """Pick up what `novelty learn` adds while this node runs."""
        try:
            self._learner.catch_up()
            self._publish_model()
            self._store_problem = None
        except NoveltyError as error:
            self._store_problem = str(error)

    def _publish_model(self) -> None:
        if self._learner.changes != self._published_changes:
            self._models.publish(exchange.model_message(self._learner.model()))
            self._published_changes = self._learner.changes
