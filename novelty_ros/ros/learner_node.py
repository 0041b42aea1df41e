"""The learner node: views and lessons in; the model and the unknowns out."""

import os
import time
from collections.abc import Awaitable, Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import novelty_ros.msg as msg
from novelty_ros.config.documents import expand_path
from novelty_ros.config.settings import LearnerSettings
from novelty_ros.errors import NoveltyError, printable
from novelty_ros.learning.cross_validation import cross_validate
from novelty_ros.learning.learner import Learner
from novelty_ros.ros import topics
from novelty_ros.ros.support import learner_messages, messages
from novelty_ros.ros.support.lifecycle import ERROR, OK, WARN, Health, NoveltyNode
from novelty_ros.ros.support.self_training import SelfTraining
from novelty_ros.ros.support.teach_service import Teaching
from novelty_ros.ros.support.unknowns_publisher import WaitingRoom
from novelty_ros.ros.support.worker import Worker
from novelty_ros.srv import Forget, List, Rename, Teach, Undo
from novelty_ros.store.history import Entry
from novelty_ros.store.lessons import Store
from novelty_ros.types.time import SECOND

LESSONS_LISTED = 20


class LearnerNode(NoveltyNode[LearnerSettings]):
    NAME = "novelty_learner"
    SETTINGS = LearnerSettings

    def __init__(self) -> None:
        super().__init__()
        self._serve_change(topics.TEACH, self._teach)
        self._serve_change(topics.UNDO, self._undo)
        self._serve_change(topics.FORGET, self._forget)
        self._serve_change(topics.RENAME, self._rename)
        self.serve(topics.LIST, self._list)

    def configure(self, settings: LearnerSettings) -> None:
        # First, so that perception knows of a model to wait for while a large store loads.
        self._models = self.publisher(topics.MODEL)
        path = expand_path(settings.store) if settings.store else self._default_store()
        self._store = self.while_configured.enter_context(closing(Store(path)))
        self._learner = Learner(self._store, settings)
        self._room = WaitingRoom(self, self._learner)
        self._teaching = Teaching(self, self._learner, self._room)
        self.get_logger().info(printable(f"{path} holds {self._learner.examples} examples"))

    def activate(self) -> None:
        self._store_problem: str | None = None
        self._calibrator = Worker(self)
        self._publish_model()
        self._room.follow_model()
        self.subscribe(topics.VIEWS, self._teaching.see)
        if self._learner.settings.self_training:
            SelfTraining(self, self._learner)
        self.every(0.25, self._follow_store)
        self.every(0.5, self._teaching.wake_calls)
        self.while_active.callback(self._teaching.wake_calls)
        self.while_active.callback(self._room.save)

    def health(self) -> Health:
        figures: dict[str, object] = {
            "store": printable(str(self._store.path)),
            "examples": self._learner.examples,
            "unknowns waiting": len(self._room.unknowns.waiting()),
        }
        problem = self._store_problem or self._room.problem
        views = self.resolve_topic_name(topics.VIEWS.name)
        lonely = "" if self.count_publishers(views) else f"no perception node publishes {views}"
        self.complaints.lasting(filter(None, [problem, lonely]))
        return ERROR if problem else WARN if lonely else OK, problem or lonely or "running", figures

    def _default_store(self) -> Path:
        home = expand_path(os.environ.get("ROS_HOME") or "~/.ros")
        return home / "novelty" / str(self.get_namespace()).strip("/") / "store.db"

    def _serve_change(
        self, service: topics.Service, change: Callable[..., Awaitable[None]]
    ) -> None:
        async def answer(request: Any, response: Any) -> None:
            await change(request, response)
            self._catch_up()
            self.get_logger().info(printable(response.message))

        self.serve(service, answer)

    async def _teach(self, request: Teach.Request, response: Teach.Response) -> None:
        await self._teaching.teach(request, response)

    async def _undo(self, request: Undo.Request, response: Undo.Response) -> None:
        response.message = self._store.undo(request.lesson, time.time())

    async def _forget(self, request: Forget.Request, response: Forget.Response) -> None:
        response.lesson, response.message = self._store.forget(request.label, time.time())

    async def _rename(self, request: Rename.Request, response: Rename.Response) -> None:
        change = self._store.rename(request.label, request.new_label, time.time())
        response.lesson, response.message = change

    async def _list(self, _: List.Request, response: List.Response) -> None:
        self._catch_up()
        labels = self._store.labels()
        response.labels = [msg.Label(label=label, examples=labels[label]) for label in labels]
        response.lessons = [_lesson_message(entry) for entry in self._store.latest(LESSONS_LISTED)]
        response.groups = [group.id for group in self._room.unknowns.waiting()]
        response.message = f"labels: {len(labels)}; groups waiting: {len(response.groups)}"

    def _follow_store(self) -> None:
        """Pick up what the `novelty` command does to it while this node runs."""
        try:
            self._catch_up()
        except NoveltyError as error:
            self._store_problem = str(error)
            return
        self._store_problem = None
        self._room.tend()
        if (statistics := self._learner.uncalibrated) and not self._calibrator.busy:
            work = partial(cross_validate, statistics)
            self._calibrator.start(
                work, lambda done: self._learner.adopt(statistics, done.result())
            )

    def _catch_up(self) -> None:
        self._learner.catch_up()
        if self._learner.model is not self._published:
            self._publish_model()
        self._room.follow_model()

    def _publish_model(self) -> None:
        self._published = self._learner.model
        message = learner_messages.model_message(self._published)
        message.self_training = self._learner.settings.self_training
        self._models.publish(message)


def _lesson_message(entry: Entry) -> msg.Lesson:
    return msg.Lesson(
        id=entry.id,
        time=messages.stamp_message(int(entry.time % 2**31 * SECOND)),
        act=entry.act,
        label=entry.label,
        new_label=entry.new_label or "",
    )
