"""The monitor node: scenes or detections in; verdicts and events out."""

import time

from rclpy.exceptions import NameValidationException
from vision_msgs.msg import Detection2DArray

import novelty_ros.msg as msg
from novelty_ros.config.documents import expand_path
from novelty_ros.config.settings import MonitorSettings
from novelty_ros.errors import BrokenFrameError, NoveltyError, printable
from novelty_ros.io.messages.scenes import read_scene, verdict_fields, verdicts_fields
from novelty_ros.io.messages.vision import read_claims
from novelty_ros.ros import topics
from novelty_ros.ros.support.adaptive_subscription import AdaptiveSubscription
from novelty_ros.ros.support.check_service import CheckService
from novelty_ros.ros.support.lifecycle import ERROR, OK, WARN, Health, NoveltyNode
from novelty_ros.ros.support.messages import build, send
from novelty_ros.rules.external_scenes import ExternalScenes
from novelty_ros.rules.file_watcher import RuleFileWatcher
from novelty_ros.rules.monitor import Monitor
from novelty_ros.rules.rule import Rule
from novelty_ros.rules.violations import ViolationTracker
from novelty_ros.srv import Check
from novelty_ros.types.scene import Scene
from novelty_ros.types.time import read_stamp
from novelty_ros.types.verdict import RuleState, Verdict

NO_CLOCK = "use_sim_time is true, but no time has arrived on /clock"


class MonitorNode(NoveltyNode[MonitorSettings]):
    NAME = "novelty_monitor"
    SETTINGS = MonitorSettings

    def __init__(self) -> None:
        super().__init__()
        self.parameters.while_in_use["rules"] = self._switch_to
        self.serve(topics.CHECK, self._check)

    def configure(self, settings: MonitorSettings) -> None:
        self._configured = settings
        self._verdicts, self._events = map(self.publisher, (topics.VERDICTS, topics.EVENTS))
        self._switch_to(settings.rules)

    def activate(self) -> None:
        settings = self._configured
        self._inlet: AdaptiveSubscription | None = None
        self._bad_detections: str | None = None
        self._clock_moved = self.now(), time.monotonic()
        self._violations = ViolationTracker()
        self._latest: dict[tuple[str, str], Verdict] = {}
        cameras = [self._hear_detector(settings.detections)] if settings.detections else None
        if not cameras:
            self.subscribe(topics.SCENE, self._on_scene)
        self._monitor = Monitor(self._rules, settings.timeout, cameras or settings.cameras)
        self._checking = CheckService(self._monitor)
        self.every(0.25, self._on_tick)
        self.while_active.callback(self._checking.answer, every_call=True)
        self.while_active.callback(
            lambda: self._announce(self._violations.end("the monitor stopped"))
        )

    def health(self) -> Health:
        figures: dict[str, object] = {"rules": len(self._rules)}
        for verdict in self._latest.values():
            key = f"{verdict.rule} ({verdict.camera})" if verdict.camera else verdict.rule
            figures[printable(key)] = printable(f"{verdict.state.value}: {verdict.why}")
        errors = [f"violated: {v.rule}: {v.why}" for v in self._violations.open.values()]
        errors += filter(None, [self._bad_file, None if self.now() else NO_CLOCK])
        if not self.now():
            self.complaints.lasting([NO_CLOCK])
        if errors:
            return ERROR, "; ".join(errors), figures
        warning = self._warning()
        self.complaints.lasting(filter(None, [warning]))
        return WARN if warning else OK, warning or "running", figures

    def _warning(self) -> str | None:
        if time.monotonic() - self._clock_moved[1] > self._configured.timeout:
            return "/clock stands still, and so do the verdicts"
        if silent := next(iter(self._monitor.silent(self.running_time()).values()), None):
            return self._bad_detections or (self._inlet and self._inlet.problem) or silent
        verdicts = list(self._latest.values())
        if verdicts and all(verdict.state is RuleState.NO_DATA for verdict in verdicts):
            return f"no rule can be judged: {verdicts[0].why}"
        return self._bad_detections

    def _hear_detector(self, topic: str) -> str:
        """Its topic's full name stands for the camera's."""
        try:
            camera = str(self.resolve_topic_name(topic))
        except (NameValidationException, RuntimeError) as error:
            raise NoveltyError(f"detections is {topic!r}, which is no topic's name") from error
        scenes = ExternalScenes(camera)

        def on_detections(message: Detection2DArray) -> None:
            try:
                scene = scenes.scene(read_stamp(message.header.stamp), read_claims(message))
            except BrokenFrameError as error:
                self._bad_detections = f"skipped a message of detections: {error}"
                self.complaints.once(self._bad_detections)
            else:
                self._bad_detections = None
                self._judge(scene, message.header.frame_id, age=0)

        self._inlet = AdaptiveSubscription(self, topic, [Detection2DArray], 10, on_detections)
        return camera

    def _switch_to(self, name: str) -> None:
        """A bad file changes nothing."""
        file = RuleFileWatcher(expand_path(name)) if name else None
        self._use(file.load() if file else [])
        self._file = file

    def _use(self, rules: list[Rule]) -> None:
        self._rules, self._bad_file = rules, ""
        self.get_logger().info(f"rules to check: {len(rules)}")
        if self.active:
            self._monitor.switch(rules)
            self._latest.clear()
            self._announce(self._violations.end("the rule was removed", but=rules))

    def _on_scene(self, message: msg.Scene) -> None:
        self._judge(read_scene(message), message.header.frame_id, message.age)

    def _judge(self, scene: Scene, frame_id: str, age: float) -> None:
        if now := self.running_time():
            self._publish(self._monitor.check(scene, now), scene.stamp, frame_id)
            self._checking.see(scene, age)
        else:
            self._publish(self._monitor.no_data(scene.camera, NO_CLOCK), scene.stamp, frame_id)

    def _on_tick(self) -> None:
        if self.now() != self._clock_moved[0]:
            self._clock_moved = self.now(), time.monotonic()
        if self._file and self._file.has_changed():
            try:
                self._use(self._file.load())
            except NoveltyError as error:
                self._bad_file = printable(f"the earlier rules stay in force: {error}")
                self.get_logger().error(self._bad_file)
        if verdicts := self._monitor.tick(self.running_time()):
            self._publish(verdicts, self.now())
        self._checking.answer()

    def _publish(self, verdicts: list[Verdict], stamp: int, frame_id: str = "") -> None:
        send(self._verdicts, verdicts_fields(verdicts, stamp, frame_id))
        cameras = self._monitor.cameras
        self._latest = {key: v for key, v in self._latest.items() if v.camera in cameras}
        self._latest |= {(verdict.rule, verdict.camera): verdict for verdict in verdicts}
        self._announce(self._violations.events(verdicts), stamp)

    def _announce(self, events: list[Verdict], stamp: int | None = None) -> None:
        for event in events:
            send(self._events, verdict_fields(event, stamp or self.now()))
        if events:  # At once, or a short violation would fall between two of them.
            self.publish_diagnostics()

    async def _check(self, request: Check.Request, response: Check.Response) -> None:
        scenes = await self._checking.fresh_scenes(request.camera, request.timeout, self.executor)
        verdicts = [(v, scene.stamp) for scene in scenes for v in self._monitor.check_alone(scene)]
        faults = [f"{v.rule}: {v.why}" for v, _ in verdicts if v.state is not RuleState.OK]
        faults += [] if verdicts else ["there is no rule to check"]
        response.ok, response.message = not faults, "; ".join(faults) or "every rule holds"
        response.verdicts = [build(msg.Verdict, verdict_fields(*verdict)) for verdict in verdicts]
