"""Open RViz on nodes that are running, on this computer or on a robot."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import yaml
from ament_index_python import get_package_share_path
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, RegisterEventHandler
from launch.event_handlers import OnProcessExit
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

ARGUMENTS = {
    "namespace": "The namespace of the running nodes.",
    "cameras": "The cameras' names, with commas between, if there are several.",
    "fixed_frame": "The frame of positions and velocities. By default odom.",
    "params_file": "The nodes' parameter file, from which cameras and fixed_frame are read.",
    "compressed": "Set to true to take the compressed overlay, as over Wi-Fi.",
    "use_sim_time": "Set to true to follow /clock.",
}
EACH_CAMERAS = ("novelty/overlay", "novelty/markers", "novelty/points")


def generate_launch_description() -> LaunchDescription:
    """Declare the arguments, and start RViz once their values are known."""
    declarations = [
        DeclareLaunchArgument(name, default_value="", description=description)
        for name, description in ARGUMENTS.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=rviz)])


def rviz(context: LaunchContext) -> list[Action]:
    """Return the actions that run RViz with a temporary configuration file, and then delete it."""
    given = {name: LaunchConfiguration(name).perform(context) for name in ARGUMENTS}
    params = Path(given["params_file"]).expanduser().read_bytes() if given["params_file"] else ""

    def setting(name: str, default: Any) -> Any:
        return given[name] or [default, *values_called(name, yaml.safe_load(params))][-1]

    def is_true(value: object) -> bool:
        return str(value).lower() in ("true", "1")

    cameras = setting("cameras", "")
    cameras = cameras.replace(",", " ").split() if isinstance(cameras, str) else cameras
    config = configuration(cameras, setting("fixed_frame", "odom"), is_true(given["compressed"]))
    with NamedTemporaryFile("w", prefix="novelty-", suffix=".rviz", delete=False) as file:
        yaml.safe_dump(config, file)
    node = Node(
        package="rviz2",
        executable="rviz2",
        namespace=given["namespace"],
        arguments=["-d", file.name],
        parameters=[{"use_sim_time": is_true(setting("use_sim_time", False))}],
    )
    tidy = OnProcessExit(target_action=node, on_exit=lambda *_: Path(file.name).unlink())
    return [RegisterEventHandler(tidy), node]


def configuration(cameras: list[str], fixed_frame: str, compressed: bool) -> dict[str, Any]:
    """Return config/novelty.rviz, with the overlay, the markers and the points of each camera."""
    config = yaml.safe_load(
        (get_package_share_path("novelty_ros") / "config/novelty.rviz").read_text()
    )
    cameras = cameras if len(cameras) > 1 else [""]
    manager, displays = config["Visualization Manager"], []
    for display in manager["Displays"]:
        topic = display.get("Topic", {}).get("Value")
        if topic not in EACH_CAMERAS:
            displays.append(display)
            continue
        topic += "/compressed" * (compressed and topic.endswith("overlay"))
        for camera in cameras:
            name = f"{display['Name']} {camera}".strip()
            own = {"Value": topic.replace("/", f"/{camera}/", 1) if camera else topic}
            displays.append(display | {"Name": name, "Topic": display["Topic"] | own})
    manager["Displays"], manager["Global Options"]["Fixed Frame"] = displays, fixed_frame
    window, panels = config["Window Geometry"], [f"Overlay {camera}".strip() for camera in cameras]
    window["QMainWindow State"] = with_overlay_panels(window["QMainWindow State"], panels)
    return config


def with_overlay_panels(state: str, names: list[str]) -> str:
    """Return Qt's saved layout, in hexadecimal, with these panels in place of "Overlay".

    RViz would squeeze a panel that the layout does not name under the list of displays. Qt saves a
    column as a 4-byte count, and then each panel as a marker, its name and 17 bytes of geometry.
    """

    def entry(name: str) -> bytes:
        text = name.encode("utf-16-be")
        return b"\xfb" + len(text).to_bytes(4, "big") + text

    before, _, after = bytes.fromhex(state).partition(entry("Overlay"))
    count = int.from_bytes(before[-4:], "big") + len(names) - 1
    panels = b"".join(entry(name) + after[:17] for name in names)
    return (before[:-4] + count.to_bytes(4, "big") + panels + after[17:]).hex()


def values_called(name: str, tree: object) -> Iterator[Any]:
    """Yield a parameter's values from the sections for perception or for every node."""
    for key, inside in tree.items() if isinstance(tree, dict) else ():
        if str(key).endswith(("*", "novelty_perception")) and "ros__parameters" in inside:
            yield from [value for k, value in inside["ros__parameters"].items() if k == name]
        yield from values_called(name, inside)
