"""Start perception, the learner and the monitor, on one camera or several."""

import re
from collections.abc import Sequence
from pathlib import Path

import rclpy
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, OpaqueFunction
from launch.conditions import IfCondition
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue
from rclpy.validate_topic_name import validate_topic_name

# With several cameras, each of these is a comma-separated list, in the same order of cameras.
TOPICS = {
    "image": "The camera's topic: sensor_msgs/Image or CompressedImage.",
    "depth": "Depth that is aligned to the image, for positions and speeds in metres.",
    "camera_info": "The camera's calibration. By default, camera_info beside the image.",
    "detections": "A vision_msgs/Detection2DArray topic, in place of the built-in detector.",
}
MQTT = {
    "mqtt_broker": "The MQTT broker: HOST[:PORT], or mqtts://HOST[:PORT] for TLS. By default none.",
    "mqtt_topic": "The start of every MQTT topic. By default NAMESPACE/novelty.",
    "mqtt_user": "The user's name at the broker. The password is in $NOVELTY_MQTT_PASSWORD.",
    "mqtt_ca_file": "The certificate of the broker's authority. By default the system's.",
}
NODES = {"perception", "learner", "monitor"}
ARGUMENTS = TOPICS | {
    "cameras": "The cameras' names, with commas between. By default camera1, camera2 and so on.",
    "regions": "Where to look: objects, zones or frame. By default objects.",
    "zones": "The zone file.",
    "fixed_frame": "The frame of positions and velocities. By default odom.",
    "rules": "The rule file.",
    "false_alarm_rate": "The share of taught things' views that may be unknown. By default 0.05.",
    "store": "The file of lessons. By default under $ROS_HOME, one for each namespace.",
    "params_file": "Node parameters, as in config/novelty.yaml. Arguments given here win.",
    "namespace": "The namespace of the nodes, their topics and their services.",
    "use_sim_time": "Set to true to follow /clock.",
    "nodes": "Which of perception, learner and monitor run on this computer. By default all.",
    "panel": "Set to true to serve the browser panel, beside the learner and the monitor.",
    "panel_host": "The panel's address, such as 0.0.0.0 for a tablet. By default 127.0.0.1.",
    "panel_port": "The panel's port. By default 8642.",
    "rviz": "Set to true to open RViz on the overlay, the markers and the contact sheet.",
    **MQTT,
}


def generate_launch_description() -> LaunchDescription:
    """Declare the arguments, and start the nodes once their values are known."""
    declarations = [
        DeclareLaunchArgument(name, default_value="", description=description)
        for name, description in ARGUMENTS.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=nodes)])


def nodes(context: LaunchContext) -> list[Action]:
    """Return the actions that start the chosen nodes, and RViz if it is requested."""
    given = {name: LaunchConfiguration(name).perform(context) for name in ARGUMENTS}
    files = [checked_params_file(given["params_file"])] if given["params_file"] else []
    cameras, remappings = cameras_and_remappings(given)

    here = checked_nodes(given["nodes"])
    # Perception nodes on several computers need unique names, so each gets its own namespace.
    hub = f"/{given['namespace'].strip('/')}" if cameras and here != NODES else ""

    if IfCondition(given["panel"] or "false").evaluate(context):
        if not here >= {"learner", "monitor"}:
            raise ValueError("the panel needs the learner and the monitor on its own computer")
        here = {*here, "panel"}

    # A robot's parameter file must not make a recording's verdicts drive its plant.
    even_if_empty = {"mqtt_broker"} if "plays_a_bag" in context.launch_configurations else set()

    def node(
        name: str, remappings: Sequence[tuple[str, str]] = (), **parameters: str
    ) -> Node | None:
        if name not in here:
            return None
        own = parameters.get("hub") and f"{hub.rstrip('/')}/{cameras.partition(',')[0]}"
        if own:
            remappings = [(ours, str(Path(hub, theirs))) for ours, theirs in remappings]
        # Pass only the arguments that were given, so that the parameter file decides the rest.
        values = {
            key: ParameterValue(value, value_type=str)
            for key, value in parameters.items()
            if value or key in even_if_empty
        }
        if given["use_sim_time"]:
            values["use_sim_time"] = ParameterValue(
                LaunchConfiguration("use_sim_time"), value_type=bool
            )
        return Node(
            package="novelty_ros",
            executable=name,
            name=f"novelty_{name}",
            # Pass this even if empty, or a file's /** sections would override these values.
            namespace=own or given["namespace"],
            parameters=[*files, values] if values else files,
            remappings=list(remappings),
            output="screen",
            respawn=True,
            respawn_delay=1.0,
        )

    viewer = IncludeLaunchDescription(
        PythonLaunchDescriptionSource(str(Path(__file__).with_name("rviz.launch.py"))),
        launch_arguments={"cameras": cameras}.items(),
        condition=IfCondition(given["rviz"] or "false"),
    )
    actions = [
        viewer,
        node(
            "perception",
            remappings,
            cameras=cameras,
            hub=hub,
            regions=given["regions"] or (given["detections"] and "detections"),
            zones=given["zones"],
            fixed_frame=given["fixed_frame"],
        ),
        node("learner", store=given["store"], false_alarm_rate=given["false_alarm_rate"]),
        node("monitor", rules=given["rules"], cameras=cameras, **{n: given[n] for n in MQTT}),
        node("panel", panel_host=given["panel_host"], panel_port=given["panel_port"]),
    ]
    return list(filter(None, actions))


# The checks below stop the launch. Otherwise a node would crash and be respawned again and again.


def checked_nodes(listed: str) -> set[str]:
    """Return the names of the nodes to start. An empty list means all three."""
    if not (names := set(listed.replace(",", " ").split()) or NODES) <= NODES:
        raise ValueError(f"nodes is {listed!r}; list some of perception, learner and monitor")
    return names


def cameras_and_remappings(given: dict[str, str]) -> tuple[str, Sequence[tuple[str, str]]]:
    """Return the cameras' names, separated by commas, and the remappings of their topics."""
    lists = {
        name: [item.strip() for item in given[name].split(",")]
        for name in [*TOPICS, "cameras"]
        if given[name]
    }
    if len(lengths := set(map(len, lists.values())) or {1}) > 1:
        raise ValueError(f"{', '.join(lists)} must each list the same number of cameras")
    (count,) = lengths
    cameras = lists.pop("cameras", [f"camera{n + 1}" for n in range(count) if count > 1])
    remappings = [
        (f"{cameras[index]}/{name}" if count > 1 else name, topic)
        for name, topics in lists.items()
        for index, topic in enumerate(topics)
        if topic
    ]
    for name, topic in remappings:
        validate_topic_name(name)
        validate_topic_name(topic)
    return ",".join(cameras), remappings


def checked_params_file(name: str) -> Path:
    """Return the parameter file's path, after checking that ROS can load the file."""
    path, context = Path(name).expanduser(), rclpy.Context()
    # launch_ros would only warn of a missing one, and start the nodes with their defaults.
    if not path.is_file():
        raise FileNotFoundError(f"params_file {path} does not exist")
    context.init(["--ros-args", "--params-file", str(path)], initialize_logging=False)
    context.shutdown()
    if re.search(r"^\s*use_sim_time:\s*[\"'\d]", path.read_text(), re.MULTILINE):
        raise ValueError(f"use_sim_time in {path} must be true or false, with no quotes")
    return path
