"""Start the monitor alone, on another detector's vision_msgs/Detection2DArray."""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

MQTT = "mqtt_broker", "mqtt_topic", "mqtt_user", "mqtt_ca_file"
PARAMETERS = {"detections": str, "rules": str, "timeout": float, "use_sim_time": bool}
PARAMETERS |= dict.fromkeys(MQTT, str)


def generate_launch_description() -> LaunchDescription:
    """Declare the arguments, and start the monitor node."""
    values = {
        name: ParameterValue(LaunchConfiguration(name), value_type=kind)
        for name, kind in PARAMETERS.items()
    }
    return LaunchDescription(
        [
            DeclareLaunchArgument("detections", description="The detector's topic."),
            DeclareLaunchArgument("rules", description="The rule file."),
            DeclareLaunchArgument(
                "timeout", default_value="2.0", description="Seconds of silence until no_data."
            ),
            DeclareLaunchArgument(
                "namespace", default_value="", description="The node's namespace."
            ),
            DeclareLaunchArgument(
                "use_sim_time", default_value="false", description="Set to true to follow /clock."
            ),
            *[
                DeclareLaunchArgument(name, default_value="", description="See docs/how-to/plc.md.")
                for name in MQTT
            ],
            Node(
                package="novelty_ros",
                executable="monitor",
                name="novelty_monitor",
                namespace=LaunchConfiguration("namespace"),
                parameters=[values],
                output="screen",
                respawn=True,
                respawn_delay=1.0,
            ),
        ]
    )
