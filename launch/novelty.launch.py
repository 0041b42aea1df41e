"""Start perception, the learner and the monitor on one camera."""

from pathlib import Path

import rclpy
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

ARGUMENTS = {
    "image": ("image", "The camera's topic: sensor_msgs/Image or CompressedImage."),
    "detections": ("", "A vision_msgs/Detection2DArray topic. Without one, whole frames are used."),
    "rules": ("", "The rule file."),
    "store": ("", "The file of lessons. By default under $ROS_HOME, one for each namespace."),
    "params_file": ("", "Node parameters, as in config/novelty.yaml. Arguments given here win."),
    "namespace": ("", "For the nodes, their topics and their services."),
    "use_sim_time": ("", "Set to true to follow /clock."),
}


def generate_launch_description():
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=nodes)])


def nodes(context):
    given = {name: LaunchConfiguration(name).perform(context) for name in ARGUMENTS}
    files = [checked_params_file(given["params_file"])] if given["params_file"] else []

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
        node("perception", ["image", "detections"], regions=given["detections"] and "detections"),
        node("learner", store=given["store"]),
        node("monitor", rules=given["rules"]),
    ]


def checked_params_file(name):
    """Stop the launch once, where each node would die of a bad file and be started again."""
    path, context = Path(name).expanduser(), rclpy.Context()
    # launch_ros would only warn of a missing one, and start the nodes with their defaults.
    if not path.is_file():
        raise FileNotFoundError(f"params_file {path} does not exist")
    context.init(["--ros-args", "--params-file", str(path)], initialize_logging=False)
    context.shutdown()
    return path
