"""Fast DDS's settings for large frames."""

import os
from pathlib import Path

from ament_index_python import get_package_share_path

PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
PROFILE_FILES = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")


def shipped_config(name: str) -> Path:
    return Path(get_package_share_path("novelty_ros"), "config", name)


def use_our_profile() -> None:
    """Before rclpy starts, and only if the user has made no choice of their own."""
    chosen = any(map(os.environ.get, [*PROFILE_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS"]))
    # That setting confines only the transports that ROS adds, and would not confine ours.
    confined = os.environ.get("ROS_LOCALHOST_ONLY") == "1"
    if not (chosen or confined or any(Path(name).exists() for name in PROFILE_FILES)):
        os.environ.update(
            dict.fromkeys(PROFILE_VARIABLES, str(shipped_config("node_transport.xml")))
        )
