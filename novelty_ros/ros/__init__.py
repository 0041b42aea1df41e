"""The three ROS 2 nodes. This is the only package that imports rclpy."""

import atexit
import gc
import os
import signal
import sys
from importlib import import_module


def run(name: str) -> None:
    """Run this process as the perception, learner or monitor node."""
    # Importing and loading take seconds and leave nothing to save, so Ctrl-C may simply end them.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # A thread pool waits for its slowest thread at every step. With a thread on each core, any
    # other process stalls it, and a pass takes seconds. So the networks get half the cores.
    os.environ.setdefault("OMP_NUM_THREADS", str(max(len(os.sched_getaffinity(0)) // 2, 1)))
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    # Scanning torch's million objects for garbage would add a second to the start and to the exit.
    gc.disable()
    atexit.register(gc.freeze)
    try:
        from novelty_ros.ros.support.process import spin

        module = import_module(f"{__name__}.{name}_node")
    except ModuleNotFoundError as error:
        sys.exit(
            f"{sys.executable} has no module {error.name}; "
            "activate the venv that novelty_ros is installed in, and source ROS 2"
        )

    spin(getattr(module, f"{name.title()}Node"))
