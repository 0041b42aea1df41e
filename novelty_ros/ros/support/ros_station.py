"""The panel's `Station` over the other nodes' topics and services."""

from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any, TypeVar

from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile

import novelty_ros.msg as msg
from novelty_ros.config.documents import expand_path
from novelty_ros.errors import NoveltyError
from novelty_ros.io.messages.scenes import read_scene, read_verdicts
from novelty_ros.learning.target import Target
from novelty_ros.panel.rule_file import rule_file_beside
from novelty_ros.panel.station import (
    LEARNER,
    MONITOR,
    PERCEPTION,
    NotReadyError,
    StationListener,
    Taught,
)
from novelty_ros.pipeline.health import Level, Report
from novelty_ros.pipeline.snapshots import Snapshot
from novelty_ros.ros import topics
from novelty_ros.ros.support.lifecycle import NoveltyNode
from novelty_ros.ros.support.messages import stamp_message
from novelty_ros.ros.teach_client import teach_request
from novelty_ros.srv import Frame, List, ResetCounts
from novelty_ros.types.time import read_stamp

Result = TypeVar("Result")

DIAGNOSTICS = topics.Topic(DiagnosticArray, "/diagnostics", QoSProfile(depth=100))
ALL_VERDICTS = topics.VERDICTS._replace(qos=topics.EVENTS.qos)
"""The queue is long, because a short violation is in only a few messages."""
GET_PARAMETERS = topics.Service(GetParameters, "novelty_monitor/get_parameters")
SET_PARAMETERS = topics.Service(SetParameters, "novelty_monitor/set_parameters")


class RosStation:
    """Connects the panel to the nodes in its own namespace, until the node is deactivated.

    The learner's diagnostics name the store, and the monitor's parameters name the rule file.
    """

    playback = None

    def __init__(self, node: NoveltyNode[Any], listener: StationListener) -> None:
        self.problem: str | None = None
        """Why the monitor could not be given a rule file."""
        self._node, self._listener = node, listener
        self._teach, self._list = self._client(topics.TEACH), self._client(topics.LIST)
        self._get, self._set = self._client(GET_PARAMETERS), self._client(SET_PARAMETERS)
        self._reset = self._client(topics.RESET_COUNTS)
        self._frames: dict[str, Any] = {}
        self._store: Path | None = None
        node.subscribe(topics.SCENE, self._on_scene)
        node.subscribe(ALL_VERDICTS, self._on_verdicts)
        node.subscribe(topics.UNKNOWNS, lambda m: listener.on_unknown(m.camera, m.group, m.id))
        node.subscribe(DIAGNOSTICS, self._on_diagnostics)
        self._expect_camera("/")

    def teach(self, label: str, target: Target, force: bool) -> Future[Taught]:
        """Call `novelty/teach`."""
        return _call(
            self._teach,
            teach_request(label, target, force),
            lambda r: Taught(r.message, r.lesson, r.views, bytes(r.thumbnail.data)),
        )

    def snapshot(self, camera: str, stamp: int) -> Future[Snapshot]:
        """Call the camera's frame service."""
        if not (client := self._frames.get(topics.frame_service(camera).name)):
            raise NotReadyError(f"{camera} has sent no picture")
        return _call(
            client,
            Frame.Request(stamp=stamp_message(stamp)),
            lambda reply: Snapshot(read_scene(reply.scene), bytes(reply.picture.data)),
        )

    def waiting_groups(self) -> Future[list[int]]:
        """Call `novelty/list`."""
        return _call(self._list, List.Request(), lambda reply: list(reply.groups))

    def reset_counts(self, rule: str) -> Future[str]:
        """Call `novelty/reset_counts`."""
        return _call(self._reset, ResetCounts.Request(rule=rule), lambda reply: reply.message)

    def _client(self, service: topics.Service) -> Any:
        client = self._node.create_client(*service)
        self._node.while_active.callback(self._node.destroy_client, client)
        return client

    def _expect_camera(self, camera: str) -> None:
        """Create a camera's client ahead of its first call, since discovery takes a while."""
        if (service := topics.frame_service(camera)).name not in self._frames:
            self._frames[service.name] = self._client(service)

    def _on_scene(self, message: msg.Scene) -> None:
        self._listener.on_scene(read_scene(message))
        self._expect_camera(message.camera)

    def _on_verdicts(self, message: msg.Verdicts) -> None:
        self._listener.on_verdicts(read_verdicts(message), read_stamp(message.header.stamp))

    def _on_diagnostics(self, message: DiagnosticArray) -> None:
        prefix = f"{self._node.get_namespace().rstrip('/')}/"
        for status in message.status:
            below, _, name = status.name.removeprefix(prefix).rpartition("/")
            part = name.removeprefix("novelty_")
            # A perception node on another computer has a namespace named after its camera.
            is_ours = not below or (part == PERCEPTION and f"novelty/{below}/frame" in self._frames)
            if not (status.name.startswith(prefix) and is_ours and part != name):
                continue
            figures: dict[str, object] = {value.key: value.value for value in status.values}
            level = Level(min(ord(status.level), Level.ERROR))
            if part in (PERCEPTION, LEARNER, MONITOR):
                own = f"{below}/{part}" if below else part
                self._listener.on_report(own, Report(level, status.message, figures))
            if part == LEARNER and "store" in figures:
                self._store = Path(str(figures["store"]))
                self._listener.on_store(self._store)
            if part == MONITOR and self._get.service_is_ready():
                asked = self._get.call_async(GetParameters.Request(names=["rules", "cameras"]))
                asked.add_done_callback(
                    self._node.guarded(GET_PARAMETERS.name, self._on_parameters)
                )

    def _on_parameters(self, reply: Any) -> None:
        """Follow the monitor's rule file. If it has none, give it the one beside the store."""
        rules, cameras = reply.result().values
        for camera in filter(None, [*cameras.string_array_value, *cameras.string_value.split(",")]):
            self._expect_camera(camera.strip())
        if rules.string_value:
            self.problem = None
            self._listener.on_rule_file(expand_path(rules.string_value))
        elif self._store and self._set.service_is_ready():
            path = rule_file_beside(self._store).absolute()
            self._listener.on_rule_file(path)
            change = Parameter("rules", value=str(path)).to_parameter_msg()
            asked = self._set.call_async(SetParameters.Request(parameters=[change]))
            asked.add_done_callback(self._on_rule_file_set)

    def _on_rule_file_set(self, reply: Any) -> None:
        self.problem = reply.result().results[0].reason or None


def _call(client: Any, request: Any, read: Callable[[Any], Result]) -> Future[Result]:
    """Call one of this package's services, from any thread."""
    if not client.service_is_ready():
        raise NotReadyError(f"nobody serves {client.srv_name}; see Health")
    result: Future[Result] = Future()

    def deliver(reply: Any) -> None:
        try:
            if not reply.result().success:
                raise NoveltyError(reply.result().message)
            result.set_result(read(reply.result()))
        except Exception as error:
            result.set_exception(error)

    client.call_async(request).add_done_callback(deliver)
    return result
