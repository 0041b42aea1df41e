"""Select the Fast DDS profile that lets large frames through."""

import os
from pathlib import Path

from ament_index_python import get_package_share_path

PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
PROFILE_FILES = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")


def shipped_config(name: str) -> Path:
    """Return the path of a file in the installed package's config folder."""
    return Path(get_package_share_path("novelty_ros"), "config", name)


def use_shipped_profile() -> None:
    """Use the package's profile, unless the user has chosen one. Call this before rclpy starts."""
    has_user_choice = any(map(os.environ.get, [*PROFILE_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS"]))
    # ROS_LOCALHOST_ONLY restricts only the transports that ROS adds, and not the profile's.
    localhost_only = os.environ.get("ROS_LOCALHOST_ONLY") == "1"
    if not (
        has_user_choice or localhost_only or any(Path(name).exists() for name in PROFILE_FILES)
    ):
        os.environ.update(
            dict.fromkeys(PROFILE_VARIABLES, str(shipped_config("node_transport.xml")))
        )
