"""The monitor node: scenes or detections in; verdicts, events and the outputs for a PLC out."""

import time
from typing import Any

from rclpy.exceptions import NameValidationException
from std_srvs.srv import Trigger
from vision_msgs.msg import Detection2DArray

import novelty_ros.msg as msg
from novelty_ros.config.documents import expand_path
from novelty_ros.config.settings import MonitorSettings
from novelty_ros.config.tuning.outputs import OutputsTuning
from novelty_ros.errors import BrokenFrameError, NoveltyError, printable
from novelty_ros.io.bags.typestore import DETECTIONS_TYPE, ros2_types
from novelty_ros.io.messages.scenes import read_scene, verdict_fields, verdicts_fields
from novelty_ros.io.messages.vision import read_external_detections
from novelty_ros.outputs.monitor_outputs import MonitorOutputs
from novelty_ros.outputs.status import Status, combined_state, explain
from novelty_ros.pipeline.health import Level, Report, monitor_report
from novelty_ros.pipeline.monitoring import Judgement, MonitoringService
from novelty_ros.ros import topics
from novelty_ros.ros.support.adaptive_subscription import AdaptiveSubscription
from novelty_ros.ros.support.check_service import CheckService
from novelty_ros.ros.support.crash_marker import watch_for_crash
from novelty_ros.ros.support.damage_request import DamageRequest
from novelty_ros.ros.support.flag_publisher import FlagPublisher
from novelty_ros.ros.support.lifecycle import ERROR, OK, WARN, Health, NoveltyNode
from novelty_ros.ros.support.messages import build, send
from novelty_ros.rules.external_scenes import ExternalScenes
from novelty_ros.rules.file_watcher import RuleFileWatcher
from novelty_ros.rules.rule import Rule
from novelty_ros.rules.violations import describe_event
from novelty_ros.srv import Check, ResetCounts
from novelty_ros.types.scene import Scene
from novelty_ros.types.time import read_stamp
from novelty_ros.types.verdict import RuleState, Verdict

NO_CLOCK = "use_sim_time is true, but no time has arrived on /clock"
STILL_CLOCK = "/clock stands still, and so do the verdicts"


class MonitorNode(NoveltyNode[MonitorSettings]):
    """Connects a `MonitoringService` to topics, and reloads the rule file when it changes."""

    NAME = "novelty_monitor"
    SETTINGS = MonitorSettings

    def __init__(self) -> None:
        super().__init__()
        self.parameters.live_setters["rules"] = self._load_rule_file
        self.serve(topics.CHECK, self._check)
        self.serve(topics.RESET_COUNTS, self._reset_counts)
        self.serve(topics.CHECK_TRIGGER, self._check_trigger)
        # A monitor that cannot start must still take back the true flags of its predecessor.
        self._flags = FlagPublisher(self)
        self.create_timer(OutputsTuning().heartbeat_s, self._on_idle, clock=self.steady_clock)

    def configure(self, settings: MonitorSettings) -> None:
        """Create the publishers, and load the rules."""
        self._configured = settings
        self._verdicts, self._events = map(self.publisher, (topics.VERDICTS, topics.EVENTS))
        self._load_rule_file(settings.rules)

    def activate(self) -> None:
        """Subscribe to perception's scenes, or to an external detector."""
        settings = self._configured
        self._detector: AdaptiveSubscription | None = None
        self._bad_detections: str | None = None
        self._last_clock_change = self.now(), time.monotonic()
        if settings.detections:
            camera = self._subscribe_to_detector(settings.detections)
            settings = settings.model_copy(update={"cameras": (camera,)})
        else:
            self.subscribe(topics.SCENE, self._on_scene)
        self._monitoring = MonitoringService(self._rules, settings)
        watch_for_crash(self, self._monitoring.monitor, settings.rules)
        self._check_service = CheckService(self._monitoring.monitor)
        self._damage_request = DamageRequest(self)
        self._damage_request.update(needed=self._monitoring.needs_damage)
        self.while_active.callback(self._flags.flush)
        self._outputs = MonitorOutputs(settings, self.get_namespace(), self._flags.publish)
        self.while_active.callback(self._outputs.close)
        self.every(0.25, self._on_tick)
        self.while_active.callback(self._check_service.complete_calls, even_unsatisfied=True)
        self.while_active.callback(lambda: self._publish_events(self._monitoring.stop()))

    def health(self) -> Health:
        """Report every rule's latest verdict. A violation is an error."""
        problem = None if self.now() else NO_CLOCK
        report = monitor_report(
            self._monitoring,
            self.running_time(),
            [self._bad_file, problem],
            self._bad_detections or (self._detector.problem if self._detector else None),
        )
        if report.level is not Level.ERROR:
            warning = report.message if report.level is Level.WARN else self._bad_detections
            problem = self._clock_problem() or warning
            report = Report.of(None, problem, report.figures)
        self.warnings.log_lasting(filter(None, [problem, self._outputs.broker_problem]))
        level, message, figures = self._outputs.add_to(report)
        return (OK, WARN, ERROR)[level], message, figures

    def _update_outputs(self) -> None:
        status = Status.of(self._monitoring, self.running_time())
        self._outputs.update(status, self._bad_file or self._clock_problem())

    def _on_idle(self) -> None:
        if not self.active:
            self._flags.publish(Status())

    def _clock_problem(self) -> str | None:
        """While simulated time is paused, the monitor cannot notice that a camera is silent."""
        stamp, since = self._last_clock_change
        is_still = stamp == self.now() and time.monotonic() - since > self._configured.timeout
        return STILL_CLOCK if is_still else None

    def _subscribe_to_detector(self, topic: str) -> str:
        """Return the topic's full name, which serves as the camera's name."""
        try:
            camera = str(self.resolve_topic_name(topic))
        except (NameValidationException, RuntimeError) as error:
            raise NoveltyError(f"detections is {topic!r}, which is no topic's name") from error
        scenes, types = ExternalScenes(camera), ros2_types()

        def on_detections(data: bytes) -> None:
            # rclpy's own conversion is several times slower, and would take most of the time.
            message: Any = types.deserialize_cdr(data, DETECTIONS_TYPE)
            try:
                scene = scenes.scene(
                    read_stamp(message.header.stamp), read_external_detections(message)
                )
            except BrokenFrameError as error:
                self._bad_detections = f"skipped a message of detections: {error}"
                self.warnings.log_once(self._bad_detections)
            else:
                self._bad_detections = None
                self._judge(scene, message.header.frame_id, age=0)

        self._detector = AdaptiveSubscription(
            self, topic, [Detection2DArray], 10, on_detections, raw=True
        )
        return camera

    def _load_rule_file(self, name: str) -> None:
        """Switch to another rule file. A bad one raises NoveltyError, and changes nothing."""
        file = RuleFileWatcher(expand_path(name)) if name else None
        self._use_rules(file.load() if file else [])
        self._file = file

    def _use_rules(self, rules: list[Rule]) -> None:
        self._rules, self._bad_file = rules, ""
        self.get_logger().info(f"rules to check: {len(rules)}")
        if self.active:
            self._publish_events(self._monitoring.switch_rules(rules))
            self._damage_request.update(needed=self._monitoring.needs_damage)
            self._update_outputs()

    def _on_scene(self, message: msg.Scene) -> None:
        self._judge(read_scene(message), message.header.frame_id, message.age)

    def _judge(self, scene: Scene, frame_id: str, age: float) -> None:
        if now := self.running_time():
            self._publish(self._monitoring.judge(scene, now), scene.stamp, frame_id)
            self._check_service.add_scene(scene, age)
        else:
            self._publish(self._monitoring.decline(scene.camera, NO_CLOCK), scene.stamp, frame_id)

    def _on_tick(self) -> None:
        if self.now() != self._last_clock_change[0]:
            self._last_clock_change = self.now(), time.monotonic()
        if self._file and self._file.has_changed():
            try:
                self._use_rules(self._file.load())
            except NoveltyError as error:
                self._bad_file = printable(f"the earlier rules stay in force: {error}")
                self.get_logger().error(self._bad_file)
        if (silence := self._monitoring.judge_silence(self.running_time())).verdicts:
            self._publish(silence, self.now())
        self._update_outputs()
        self._check_service.complete_calls()

    def _publish(self, judgement: Judgement, stamp: int, frame_id: str = "") -> None:
        send(self._verdicts, verdicts_fields(judgement.verdicts, stamp, frame_id))
        self._publish_events(judgement.events, stamp)
        self._update_outputs()

    def _publish_events(self, events: list[Verdict], stamp: int | None = None) -> None:
        for event in events:
            send(self._events, verdict_fields(event, stamp or self.now()))
            self.get_logger().info(printable(describe_event(event)))
        self._outputs.add_events(events, stamp or self.now())
        if events:  # Otherwise a short violation could fall between two regular reports.
            self.publish_diagnostics()

    async def _reset_counts(
        self, request: ResetCounts.Request, response: ResetCounts.Response
    ) -> None:
        monitor = self._monitoring.monitor
        response.message = monitor.reset_counts(self.running_time(), request.rule, request.camera)
        self.get_logger().info(printable(response.message))

    async def _check(self, request: Check.Request, response: Check.Response) -> None:
        scenes = await self._check_service.fresh_scenes(
            request.camera, request.timeout, self.executor
        )
        monitor = self._monitoring.monitor
        stamped = [(v, scene.stamp) for scene in scenes for v in monitor.check_stateless(scene)]
        verdicts = [verdict for verdict, _ in stamped]
        response.ok, response.message = combined_state(verdicts) is RuleState.OK, explain(verdicts)
        response.verdicts = [build(msg.Verdict, verdict_fields(*verdict)) for verdict in stamped]

    async def _check_trigger(self, _: Trigger.Request, response: Trigger.Response) -> None:
        """Succeed only if `check` says ok, and the rules in force are those in the file."""
        await self._check(Check.Request(), checked := Check.Response())
        if self._bad_file or not checked.ok:
            raise NoveltyError(self._bad_file or checked.message)
        response.message = checked.message
