"""Start perception, the learner and the monitor on one camera."""

import re
from pathlib import Path

import rclpy
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue
from rclpy.validate_topic_name import validate_topic_name

ARGUMENTS = {
    "image": ("image", "The camera's topic: sensor_msgs/Image or CompressedImage."),
    "detections": ("", "A vision_msgs/Detection2DArray topic. Without one, whole frames are used."),
    "rules": ("", "The rule file."),
    "store": ("", "The file of lessons. By default under $ROS_HOME, one for each namespace."),
    "params_file": ("", "Node parameters, as in config/novelty.yaml. Arguments given here win."),
    "namespace": ("", "For the nodes, their topics and their services."),
    "use_sim_time": ("", "Set to true to follow /clock."),
}
TOPICS = ["image", "detections"]


def generate_launch_description():
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=nodes)])


def nodes(context):
    given = {name: LaunchConfiguration(name).perform(context) for name in ARGUMENTS}
    files = [Path(given["params_file"]).expanduser()] if given["params_file"] else []
    check(given, files)

    def node(name, remapped=(), **parameters):
        # Only what was given, so that the parameter file decides the rest.
        values = {
            key: ParameterValue(value, value_type=str) for key, value in parameters.items() if value
        }
        if given["use_sim_time"]:
            values["use_sim_time"] = ParameterValue(
                LaunchConfiguration("use_sim_time"), value_type=bool
            )
        return Node(
            package="novelty_ros",
            executable=name,
            name=f"novelty_{name}",
            # Given even when empty: only then do these values outrank a file's /** sections.
            namespace=given["namespace"],
            parameters=[*files, values] if values else files,
            remappings=[(topic, given[topic]) for topic in remapped if given[topic]],
            output="screen",
            respawn=True,
            respawn_delay=1.0,
        )

    return [
        node("perception", TOPICS, regions=given["detections"] and "detections"),
        node("learner", store=given["store"]),
        node("monitor", rules=given["rules"]),
    ]


def check(given, files):
    """Stop the launch once, where each node would die of a mistake and be started again."""
    for topic in filter(None, (given[name] for name in TOPICS)):
        validate_topic_name(topic)
    for path in files:
        # launch_ros would only warn of a missing one, and start the nodes with their defaults.
        if not path.is_file():
            raise FileNotFoundError(f"params_file {path} does not exist")
        context = rclpy.Context()
        context.init(["--ros-args", "--params-file", str(path)], initialize_logging=False)
        context.shutdown()
        if re.search(r"^\s*use_sim_time:\s*[\"'\d]", path.read_text(), re.MULTILINE):
            raise ValueError(f"use_sim_time in {path} must be true or false, with no quotes")
