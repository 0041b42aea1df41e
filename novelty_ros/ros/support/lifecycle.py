"""The base class of the three nodes: lifecycle, diagnostics, and protection from bad input."""

import time
import traceback
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, closing
from typing import Any, ClassVar, Generic

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from lifecycle_msgs.srv import ChangeState
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.guard_condition import GuardCondition
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.publisher import Publisher
from rclpy.qos import QoSProfile

from novelty_ros.config.settings import S
from novelty_ros.config.tuning.ros import NodeTuning
from novelty_ros.errors import NoveltyError, printable
from novelty_ros.pipeline.workers import BackgroundWorker
from novelty_ros.ros.support.parameters import Parameters
from novelty_ros.ros.support.throttled_logger import ThrottledLogger
from novelty_ros.ros.topics import Service, Topic

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR


Health = tuple[bytes, str, dict[str, object]]
"""A diagnostic level, a message, and values by name."""


class NoveltyNode(LifecycleNode, Generic[S]):
    """A lifecycle node whose subclasses load in `configure` and subscribe in `activate`.

    The exit stacks `while_configured` and `while_active` are closed when the node leaves that
    state. A node with bad settings logs the reason once and stays unconfigured. It does not exit,
    because a launch file would only start it again.
    """

    NAME: ClassVar[str]
    SETTINGS: type[S]

    def __init__(self, tuning: NodeTuning = NodeTuning()) -> None:
        super().__init__(self.NAME)
        self._service_qos = QoSProfile(depth=tuning.service_queue_size)
        self.while_configured = ExitStack()
        self.while_active = ExitStack()
        self.active = False
        self.failure: str | None = None
        """The reason why the latest attempt to configure or activate failed, if it did."""
        self.warnings = ThrottledLogger(
            lambda problem: self.get_logger().warning(problem), tuning.throttle
        )
        self._skipped_message: str | None = None
        self.parameters = Parameters(self, self.SETTINGS)
        self.steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self.create_timer(
            tuning.diagnostics_period_s, self.publish_diagnostics, clock=self.steady_clock
        )
        self._refuse_impossible_transitions()

    def configure(self, settings: S) -> None:
        """Load what the node needs. Raise NoveltyError to stay unconfigured."""
        raise NotImplementedError

    def activate(self) -> None:
        """Create the subscriptions and timers. Raise NoveltyError to stay inactive."""
        raise NotImplementedError

    def health(self) -> Health:
        """Return the status for /diagnostics. It is called regularly while the node is active."""
        raise NotImplementedError

    def publisher(self, topic: Topic) -> Publisher:
        """Create a publisher that lasts until the node is cleaned up."""
        publisher = self.create_publisher(*topic)
        self.while_configured.callback(self.destroy_publisher, publisher)
        return publisher

    def subscribe(self, topic: Topic, callback: Callable[[Any], None]) -> None:
        """Subscribe with a guarded callback, until the node is deactivated."""
        guarded = self.guarded(topic.name, callback)
        subscription = self.create_subscription(topic.type, topic.name, guarded, topic.qos)
        self.while_active.callback(self.destroy_subscription, subscription)

    def serve(self, service: Service, answer: Callable[[Any, Any], Awaitable[None]]) -> Any:
        """Offer a service. `answer` fills in the response, or raises NoveltyError to refuse.

        The service exists in every state, so that an inactive node can tell a caller why it
        refuses.
        """

        async def respond(request: Any, response: Any) -> Any:
            try:
                if not self.active:
                    name, cause = self.NAME.removeprefix("novelty_"), self.failure
                    raise NoveltyError(f"the {name} node is not active: {cause or 'activate it'}")
                await answer(request, response)
            except NoveltyError as refusal:
                return service.type.Response(message=printable(str(refusal)))
            except Exception as error:  # A failed call must not crash the node.
                return service.type.Response(message=printable(f"it failed: {error!r}"[:200]))
            response.success, response.message = True, printable(response.message)
            return response

        # A separate callback group lets messages arrive while a call is waiting for them.
        group = ReentrantCallbackGroup()
        return self.create_service(
            *service, respond, qos_profile=self._service_qos, callback_group=group
        )

    def guarded(self, topic: str, callback: Callable[..., None]) -> Callable[..., None]:
        """Wrap a callback, so that a bad message is reported and cannot crash the node."""

        def guard(*message: Any) -> None:
            try:
                callback(*message)
            except Exception as error:
                cause = str(error) if isinstance(error, NoveltyError) else repr(error)
                self._skipped_message = f"skipped a message on {topic}: {cause[:200]}"
                self.warnings.log_once(self._skipped_message)

        return guard

    def every(self, seconds: float, callback: Callable[[], None]) -> None:
        """Call `callback` periodically until deactivation, even while simulated time is paused."""
        timer = self.create_timer(seconds, callback, clock=self.steady_clock)
        self.while_active.callback(self.destroy_timer, timer)

    def worker(self) -> BackgroundWorker:
        """Return a worker whose results are delivered by the executor, while the node is active."""
        worker = BackgroundWorker(wake=lambda: done.trigger())
        done: GuardCondition = self.create_guard_condition(worker.deliver)
        self.while_active.callback(self.destroy_guard_condition, done)
        return self.while_active.enter_context(closing(worker))

    def now(self) -> int:
        """Return the ROS time in nanoseconds. Use it for stamps."""
        return int(self.get_clock().now().nanoseconds)

    @property
    def simulated(self) -> bool:
        """Whether the node follows /clock."""
        return bool(self.get_parameter("use_sim_time").value)

    def running_time(self) -> int:
        """Return the simulated time, or else the monotonic time, in nanoseconds, for durations."""
        return self.now() if self.simulated else time.monotonic_ns()

    def publish_diagnostics(self) -> None:
        """Publish the node's status, including any message that was skipped since the last time."""
        idle: Health = (ERROR, self.failure, {}) if self.failure else (WARN, "not active", {})
        level, summary, figures = self.health() if self.active else idle
        if self._skipped_message:
            level, summary = max(level, WARN), f"{summary}; {self._skipped_message}"
            self._skipped_message = None
        status = DiagnosticStatus(
            level=level,
            name=self.get_fully_qualified_name(),
            message=printable(summary),
            values=[KeyValue(key=key, value=str(value)) for key, value in figures.items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(message)

    def on_configure(self, _: LifecycleState) -> TransitionCallbackReturn:
        """Read the parameters, and call `configure`."""
        result = self._attempt(
            lambda: self.configure(self.parameters.read()), self.while_configured
        )
        self.parameters.in_use = self.failure is None
        return result

    def on_activate(self, _: LifecycleState) -> TransitionCallbackReturn:
        """Call `activate`."""
        result = self._attempt(self.activate, self.while_active)
        self.active = self.failure is None
        return result

    def on_deactivate(self, _: LifecycleState) -> TransitionCallbackReturn:
        """Release all that was created for the active state."""
        self.active = False
        self.while_active.close()
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, _: LifecycleState) -> TransitionCallbackReturn:
        """Release all that was created for the configured state."""
        self.parameters.in_use = False
        self.while_configured.close()
        return TransitionCallbackReturn.SUCCESS

    def on_shutdown(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Deactivate and clean up."""
        self.on_deactivate(state)
        return self.on_cleanup(state)

    def _attempt(self, step: Callable[[], None], undo: ExitStack) -> TransitionCallbackReturn:
        """Run a transition's step. If it fails, log the reason and close `undo`."""
        self.failure = None
        try:
            step()
        except NoveltyError as error:
            self.failure = printable(str(error))
        except Exception:  # This is a bug, and rclpy would hide it without logging anything.
            self.failure = traceback.format_exc()
        if self.failure is None:
            return TransitionCallbackReturn.SUCCESS
        undo.close()
        self.get_logger().error(self.failure)
        return TransitionCallbackReturn.FAILURE

    def _refuse_impossible_transitions(self) -> None:
        """Refuse a request, by id, for an invalid transition. rclpy would raise out of `spin`."""
        (service,) = (s for s in self.services if s.srv_type is ChangeState)
        change_state = service.callback

        def guarded(request: Any, response: Any) -> Any:
            try:
                return change_state(request, response)
            except RuntimeError:
                response.success = False
                return response

        service.callback = guarded
