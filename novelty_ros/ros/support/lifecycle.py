"""What the three nodes share: the lifecycle, diagnostics, and inputs that cannot end them."""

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
from novelty_ros.errors import NoveltyError, printable
from novelty_ros.pipeline.workers import BackgroundWorker
from novelty_ros.ros.support.parameters import Parameters
from novelty_ros.ros.support.throttled_logger import ThrottledLogger
from novelty_ros.ros.topics import Service, Topic

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
CALLS = QoSProfile(depth=100)
"""Of a burst, the usual queue keeps ten calls, and the others never get a reply."""

Health = tuple[bytes, str, dict[str, object]]
"""A diagnostic level, a sentence, and figures by name."""


class NoveltyNode(LifecycleNode, Generic[S]):
    """Subclasses load in `configure` and connect in `activate`.

    Whatever they put on `while_configured` and `while_active` is undone when that state is left.
    A node with bad settings says why once and stays unconfigured. It does not exit, because a
    launch file would only start it again.
    """

    NAME: ClassVar[str]
    SETTINGS: type[S]

    def __init__(self) -> None:
        super().__init__(self.NAME)
        self.while_configured = ExitStack()
        self.while_active = ExitStack()
        self.active = False
        self.failure: str | None = None
        self.warnings = ThrottledLogger(lambda problem: self.get_logger().warning(problem))
        self._malformed: str | None = None
        self.parameters = Parameters(self, self.SETTINGS)
        self._steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self.create_timer(1.0, self.publish_diagnostics, clock=self._steady_clock)
        self._refuse_impossible_transitions()

    def configure(self, settings: S) -> None:
        raise NotImplementedError

    def activate(self) -> None:
        raise NotImplementedError

    def health(self) -> Health:
        """Asked once a second while active."""
        raise NotImplementedError

    def publisher(self, topic: Topic) -> Publisher:
        """One that lasts until the node is cleaned up."""
        publisher = self.create_publisher(*topic)
        self.while_configured.callback(self.destroy_publisher, publisher)
        return publisher

    def subscribe(self, topic: Topic, callback: Callable[[Any], None]) -> None:
        """Until the node is deactivated."""
        guarded = self.guarded(topic.name, callback)
        subscription = self.create_subscription(topic.type, topic.name, guarded, topic.qos)
        self.while_active.callback(self.destroy_subscription, subscription)

    def serve(self, service: Service, answer: Callable[[Any, Any], Awaitable[None]]) -> None:
        """In every state, so that a caller hears why not. `answer` fills in the response."""

        async def respond(request: Any, response: Any) -> Any:
            try:
                if not self.active:
                    name, cause = self.NAME.removeprefix("novelty_"), self.failure
                    raise NoveltyError(f"the {name} node is not active: {cause or 'activate it'}")
                await answer(request, response)
            except NoveltyError as refusal:
                return service.type.Response(message=printable(str(refusal)))
            except Exception as error:  # No call may end the node.
                return service.type.Response(message=printable(f"it failed: {error!r}"[:200]))
            response.success, response.message = True, printable(response.message)
            return response

        # In a group of its own, so that messages keep arriving while a call waits for them.
        group = ReentrantCallbackGroup()
        self.create_service(*service, respond, qos_profile=CALLS, callback_group=group)

    def guarded(self, topic: str, callback: Callable[..., None]) -> Callable[..., None]:
        """Anyone can publish anything, and no message may end the node."""

        def guard(*message: Any) -> None:
            try:
                callback(*message)
            except Exception as error:
                cause = str(error) if isinstance(error, NoveltyError) else repr(error)
                self._malformed = f"skipped a message on {topic}: {cause[:200]}"
                self.warnings.log_once(self._malformed)

        return guard

    def every(self, seconds: float, callback: Callable[[], None]) -> None:
        """Until the node is deactivated, and also while simulated time stands still."""
        timer = self.create_timer(seconds, callback, clock=self._steady_clock)
        self.while_active.callback(self.destroy_timer, timer)

    def worker(self) -> BackgroundWorker:
        """Return a worker whose results are delivered by the executor, while the node is active."""
        worker = BackgroundWorker(wake=lambda: done.trigger())
        done: GuardCondition = self.create_guard_condition(worker.deliver)
        self.while_active.callback(self.destroy_guard_condition, done)
        return self.while_active.enter_context(closing(worker))

    def now(self) -> int:
        """For stamps."""
        return int(self.get_clock().now().nanoseconds)

    @property
    def simulated(self) -> bool:
        return bool(self.get_parameter("use_sim_time").value)

    def running_time(self) -> int:
        """For durations: the simulation's time, or else one that setting the clock leaves be."""
        return self.now() if self.simulated else time.monotonic_ns()

    def publish_diagnostics(self) -> None:
        idle: Health = (ERROR, self.failure, {}) if self.failure else (WARN, "not active", {})
        level, sentence, figures = self.health() if self.active else idle
        if self._malformed:
            level, sentence = max(level, WARN), f"{sentence}; {self._malformed}"
            self._malformed = None
        status = DiagnosticStatus(
            level=level,
            name=self.get_fully_qualified_name(),
            message=printable(sentence),
            values=[KeyValue(key=key, value=str(value)) for key, value in figures.items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(message)

    def on_configure(self, _: LifecycleState) -> TransitionCallbackReturn:
        result = self._attempt(
            lambda: self.configure(self.parameters.read()), self.while_configured
        )
        self.parameters.in_use = self.failure is None
        return result

    def on_activate(self, _: LifecycleState) -> TransitionCallbackReturn:
        result = self._attempt(self.activate, self.while_active)
        self.active = self.failure is None
        return result

    def on_deactivate(self, _: LifecycleState) -> TransitionCallbackReturn:
        self.active = False
        self.while_active.close()
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, _: LifecycleState) -> TransitionCallbackReturn:
        self.parameters.in_use = False
        self.while_configured.close()
        return TransitionCallbackReturn.SUCCESS

    def on_shutdown(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.on_deactivate(state)
        return self.on_cleanup(state)

    def _attempt(self, step: Callable[[], None], undo: ExitStack) -> TransitionCallbackReturn:
        self.failure = None
        try:
            step()
        except NoveltyError as error:
            self.failure = printable(str(error))
        except Exception:  # A fault of ours, which rclpy would swallow without a word.
            self.failure = traceback.format_exc()
        if self.failure is None:
            return TransitionCallbackReturn.SUCCESS
        undo.close()
        self.get_logger().error(self.failure)
        return TransitionCallbackReturn.FAILURE

    def _refuse_impossible_transitions(self) -> None:
        """rclpy raises out of `spin` when asked, by id, for a transition that is not allowed."""
        (service,) = (s for s in self.services if s.srv_type is ChangeState)
        change_state = service.callback

        def guarded(request: Any, response: Any) -> Any:
            try:
                return change_state(request, response)
            except RuntimeError:
                response.success = False
                return response

        service.callback = guarded
