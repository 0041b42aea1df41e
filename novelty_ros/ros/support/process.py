"""Run a node as a process that activates itself, spins, and ends cleanly on a signal."""

import gc
import signal
import sys
from threading import Event
from typing import Any

import rclpy
from rclpy.exceptions import ParameterException
from rclpy.executors import SingleThreadedExecutor
from rclpy.lifecycle import TransitionCallbackReturn
from rclpy.signals import SignalHandlerOptions

from novelty_ros.ros.support.lifecycle import NoveltyNode
from novelty_ros.ros.support.transport import use_shipped_profile


def spin(node_class: type[NoveltyNode[Any]]) -> None:
    """Create a node, start it unless `autostart` is false, and spin until SIGINT or SIGTERM."""
    use_shipped_profile()
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
        node = node_class()
    except (RuntimeError, ParameterException) as error:
        sys.exit(f"{node_class.NAME}: bad ROS arguments or parameter file: {error}")
    autostart = node.get_parameter("autostart").value is not False
    if autostart and node.trigger_configure() == TransitionCallbackReturn.SUCCESS:
        node.trigger_activate()
    # Otherwise each full collection visits all of torch, which stalls the scenes for 0.2 s.
    gc.collect()
    gc.freeze()
    gc.enable()  # `run` disabled the garbage collector for the time of loading.

    stopping = Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    while not stopping.is_set():
        executor.spin_once()

    for number in (signal.SIGINT, signal.SIGTERM):  # `ros2 launch` sends a second signal.
        signal.signal(number, signal.SIG_IGN)
    node.on_shutdown(None)
    node.destroy_node()
    rclpy.shutdown()
