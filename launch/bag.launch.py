"""Play a bag to the live nodes, on the bag's clock. It takes novelty.launch.py's arguments too."""

from pathlib import Path

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    IncludeLaunchDescription,
    OpaqueFunction,
    TimerAction,
)
from launch.conditions import IfCondition
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch_ros.ros_adapters import get_ros_node
from rosbag2_py import Info

from novelty_ros.ros import topics

SWITCHES = {
    "loop": ("--loop", "false", "Set to true to play it again and again."),
    "paused": ("--start-paused", "false", "Set to true to wait for /rosbag2_player/resume."),
    "clock": ("--clock=40", "true", "Set to false if the bag has a /clock of its own."),
}


def generate_launch_description() -> LaunchDescription:
    """Declare the arguments, start the nodes, and then play the bag."""
    nodes = PythonLaunchDescriptionSource(str(Path(__file__).with_name("novelty.launch.py")))
    arguments = {"use_sim_time": "true", "plays_a_bag": "true"}
    return LaunchDescription(
        [
            DeclareLaunchArgument("bag", description="The bag's folder or file."),
            DeclareLaunchArgument("rate", default_value="1.0", description="The playback speed."),
            *[
                DeclareLaunchArgument(name, default_value=default, description=description)
                for name, (_, default, description) in SWITCHES.items()
            ],
            OpaqueFunction(function=check),
            IncludeLaunchDescription(nodes, launch_arguments=arguments.items()),
            OpaqueFunction(function=play),
        ]
    )


def given(context: LaunchContext, name: str) -> str:
    """Return the value of a launch argument."""
    return LaunchConfiguration(name).perform(context)


def bag_path(context: LaunchContext) -> Path:
    """Return the bag's full path."""
    return Path(given(context, "bag")).expanduser().absolute()


def check(context: LaunchContext) -> None:
    """Stop the launch if rosbag2 cannot read the bag."""
    Info().read_metadata(str(bag_path(context)), "")


def play(context: LaunchContext) -> list[Action]:
    """Start the player once perception has loaded, which takes seconds."""
    player = ExecuteProcess(cmd=player_command(context), output="screen")
    scenes = topics.SCENE.under(f"/{given(context, 'namespace').strip('/')}")
    # A Discovery Server announces a topic's publishers only to a node that subscribes to it.
    node = get_ros_node(context)
    node.create_subscription(scenes.type, scenes.name, lambda _: None, scenes.qos, raw=True)

    def poll(_: LaunchContext) -> list[Action]:
        again = TimerAction(period=0.5, actions=[OpaqueFunction(function=poll)])
        return [player if node.count_publishers(scenes.name) else again]

    return poll(context)


def player_command(context: LaunchContext) -> list[str]:
    """Return the command that plays the bag."""
    bag = str(bag_path(context))
    flags = [
        flag
        for name, (flag, _, _) in SWITCHES.items()
        if IfCondition(LaunchConfiguration(name)).evaluate(context)
    ]
    # The delay lets perception find the player's topics before their first message.
    options = ["--rate", given(context, "rate"), "--delay", "1", "--disable-keyboard-controls"]
    # A bag from `ros2 bag record -a` has the nodes' own topics, which would mix with the live ones.
    listed = Info().read_metadata(bag, "").topics_with_message_count
    names = [topic.topic_metadata.name for topic in listed]
    if ours := topics.published_by_nodes(names, given(context, "namespace")):
        options += ["--remap", *(f"{name}:=/recorded{name}" for name in [*ours, "/diagnostics"])]
    return ["ros2", "bag", "play", bag, *flags, *options]
