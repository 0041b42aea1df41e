"""Run the nodes as processes, with a camera and subscribers to drive them. Tests use this too."""

import os
import re
import secrets
import signal
import socket
import subprocess
import time
from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import rclpy
import yaml
from ament_index_python import get_package_prefix
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from novelty_ros.errors import NoveltyError
from novelty_ros.learning.target import Target
from novelty_ros.ros import topics
from novelty_ros.ros.support.messages import image_message
from novelty_ros.ros.support.transport import PROFILE_VARIABLES
from novelty_ros.ros.teach_client import teach_request
from novelty_ros.srv import Teach
from novelty_ros.types.arrays import Pixels

Result = TypeVar("Result")

DEFAULT_TIMEOUT_S = 120
"""The default limit of a wait. It must allow for a node's start on a slow and busy processor."""


def keep_dds_on_this_machine() -> None:
    """Restrict DDS to localhost and to a random domain, for this process and its children."""
    for name in (
        "ROS_STATIC_PEERS",
        "ROS_SUPER_CLIENT",
        "ROS2_EASY_MODE",
        "ROS_LOCALHOST_ONLY",
        "FASTDDS_BUILTIN_TRANSPORTS",
        *PROFILE_VARIABLES,
    ):
        os.environ.pop(name, None)
    # If this variable is only removed, Fast DDS keeps the value that it read last.
    os.environ["ROS_DISCOVERY_SERVER"] = ""
    os.environ["RMW_IMPLEMENTATION"] = "rmw_fastrtps_cpp"  # Zenoh ignores these limits.
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    current_domain = os.environ.get("ROS_DOMAIN_ID")
    os.environ["ROS_DOMAIN_ID"] = secrets.choice(
        [str(n) for n in range(1, 101) if str(n) != current_domain]
    )


def start_discovery_server() -> subprocess.Popen[bytes]:
    """Start a Fast DDS Discovery Server on loopback, for this process and its children."""
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        host, port = probe.getsockname()
    command = ["fastdds", "discovery", "-i", "0", "-l", host, "-p", str(port)]
    # The command starts the server as its child, so they get a process group to be stopped by.
    server = subprocess.Popen(command, stdout=subprocess.DEVNULL, start_new_session=True)
    os.environ["ROS_DISCOVERY_SERVER"] = f"{host}:{port}"
    return server


class Rig:
    """The nodes' processes, and a node that talks to them. They write files only in `folder`."""

    def __init__(
        self, folder: Path, *, walled_in: bool = False, discovery_server: bool = False
    ) -> None:
        """Set up ROS. Use `walled_in` only on an isolated network: it allows subnet discovery."""
        self.folder = folder
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        keep_dds_on_this_machine()
        if walled_in:
            os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "SUBNET"
            os.environ.pop("ROS_LOCALHOST_ONLY", None)
        self._server = start_discovery_server() if discovery_server else None
        os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"  # Humble always checks them.
        os.environ["ROS_HOME"] = str(folder)
        os.environ["ROS_LOG_DIR"] = str(folder / "log")
        os.environ.pop("RCUTILS_CONSOLE_OUTPUT_FORMAT", None)  # Callers parse the logs.
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context, signal_handler_options=SignalHandlerOptions.NO)
        self.namespace = f"/rig_{secrets.token_hex(4)}"
        self.node = rclpy.create_node("rig", namespace=self.namespace, context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self.teacher = self.node.create_client(*topics.TEACH)
        self.camera: Any = None

    def close(self) -> None:
        """Stop all the processes, and shut ROS down."""
        for name in list(self.processes):
            self.stop(name)
        self._executor.shutdown()
        self.node.destroy_node()
        rclpy.shutdown(context=self._context)
        if self._server:
            os.killpg(self._server.pid, signal.SIGTERM)
            self._server.wait()

    def start(
        self,
        name: str,
        *,
        before: Sequence[str] = (),
        below: str = "",
        remap: Sequence[str] = (),
        **parameters: object,
    ) -> None:
        """Start perception, learner or monitor, from where the package is installed.

        `before` is put in front of the command. `below` gives the node its own namespace inside the
        rig's. In that case `stop` and `log` know the node as `name + below`. Each rule in
        `remap` has the form `from:=to`.
        """
        program = Path(get_package_prefix("novelty_ros"), "lib", "novelty_ros", name)
        name, namespace = name + below, f"{self.namespace}/{below}".rstrip("/")
        settings = self.folder / f"{name}.yaml"
        settings.write_text(
            yaml.safe_dump({"/**": {"ros__parameters": {"autostart": True} | parameters}})
        )
        command = [
            *before,
            program,
            "--ros-args",
            "-r",
            f"__ns:={namespace}",
            *(word for rule in remap for word in ("-r", rule)),
            "--params-file",
            settings,
        ]
        with (self.folder / f"{name}.log").open("wb") as log:
            self.processes[name] = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log)

    def start_panel(self) -> str:
        """Start the panel node on a free port, and return its address."""
        self.start("panel", panel_port=0)
        return self.until(lambda: re.search(r"open (\S+)", self.log("panel")), "the panel")[1]

    def stop(self, name: str, how: signal.Signals = signal.SIGINT) -> int:
        """Send a signal to a node, kill it if it does not end, and return its exit status."""
        process = self.processes.pop(name)
        process.send_signal(how)
        try:
            return process.wait(15)
        except subprocess.TimeoutExpired:
            process.kill()
            return process.wait()

    def log(self, name: str) -> str:
        """Return all that a node has printed so far."""
        return (self.folder / f"{name}.log").read_text()

    def listen(self, topic: topics.Topic, keep: int | None = None) -> deque[Any]:
        """Return a queue that collects the topic's messages, or only the latest `keep`."""
        received: deque[Any] = deque(maxlen=keep)
        self.node.create_subscription(
            topic.type, topic.name, lambda m: received.append(m), topic.qos
        )
        return received

    def plug_in_camera(self, kind: Any = Image, qos: Any = 5) -> None:
        """Create the publisher on `image`, and wait until perception subscribes to it."""
        self.camera = self.node.create_publisher(kind, "image", qos)
        self.until(self.camera.get_subscription_count, "perception to subscribe")

    def header(self) -> Header:
        """Return a header for a camera frame, stamped with the current time."""
        return Header(stamp=self.node.get_clock().now().to_msg(), frame_id="camera")

    def show(self, image: Pixels) -> Header:
        """Publish an image as the camera's next frame, and return its header."""
        header = self.header()
        self.camera.publish(image_message(image, header))
        return header

    def call(self, client: Any, request: Any, timeout: float = DEFAULT_TIMEOUT_S) -> Any:
        """Wait for a service, call it, and return its response."""
        self.until(client.service_is_ready, f"the service {client.srv_name}")
        reply = client.call_async(request)
        self.until(reply.done, f"a reply from {client.srv_name}", timeout)
        return reply.result()

    def teach(self, label: str, force: bool = False, **target: Any) -> Teach.Response:
        """Call `novelty/teach`. The keyword arguments are the fields of a `Target`."""
        return self.call(self.teacher, teach_request(label, Target(**target), force))

    def spin(self, seconds: float) -> None:
        """Process incoming messages for so many seconds."""
        end = time.monotonic() + seconds
        self._executor.spin_once(timeout_sec=0)
        while (left := end - time.monotonic()) > 0:
            self._executor.spin_once(timeout_sec=left)

    def until(
        self, happened: Callable[[], Result | None], what: str, timeout: float = DEFAULT_TIMEOUT_S
    ) -> Result:
        """Spin until `happened` returns a true value, and return that value.

        After `timeout` seconds, or if a node fails, raise NoveltyError with the nodes' logs.
        """
        deadline = time.monotonic() + timeout
        while not (result := happened()):
            if time.monotonic() > deadline or any(p.poll() for p in self.processes.values()):
                logs = "".join(self.log(name) for name in self.processes)
                raise NoveltyError(f"gave up waiting for {what}. The nodes said:\n{logs}")
            self.spin(0.02)
        return result
