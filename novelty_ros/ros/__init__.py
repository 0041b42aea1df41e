"""The ROS 2 nodes. This is the only package that imports rclpy."""

import atexit
import gc
import signal
import sys
from importlib import import_module

from novelty_ros.library_limits import limit_kernel_caches, share_the_processor


def run(name: str) -> None:
    """Run this process as the perception, learner, monitor or panel node."""
    # Importing and loading take seconds and leave nothing to save, so Ctrl-C may simply end them.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    share_the_processor()
    limit_kernel_caches()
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
