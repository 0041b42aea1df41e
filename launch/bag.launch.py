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

SWITCHES = {
    "loop": ("--loop", "false", "Set to true to play it again and again."),
    "paused": ("--start-paused", "false", "Set to true to wait for /rosbag2_player/resume."),
    "clock": ("--clock=40", "true", "Set to false if the bag has a /clock of its own."),
}
# The nodes' own topics. A bag from `ros2 bag record -a` has them too, so they are remapped, or the
# recorded messages would be mixed with the live ones.
OURS = (
    "scene detections detections_3d verdicts events overlay overlay/compressed markers "
    "views committees queries answers model unknowns contact_sheet"
)


def generate_launch_description() -> LaunchDescription:
    """Declare the arguments, start the nodes, and then play the bag."""
    nodes = PythonLaunchDescriptionSource(str(Path(__file__).with_name("novelty.launch.py")))
    return LaunchDescription(
        [
            DeclareLaunchArgument("bag", description="The bag's folder or file."),
            DeclareLaunchArgument("rate", default_value="1.0", description="The playback speed."),
            *[
                DeclareLaunchArgument(name, default_value=default, description=description)
                for name, (_, default, description) in SWITCHES.items()
            ],
            OpaqueFunction(function=check),
            IncludeLaunchDescription(nodes, launch_arguments={"use_sim_time": "true"}.items()),
            OpaqueFunction(function=play_when_ready),
        ]
    )


def given(context: LaunchContext, name: str) -> str:
    """Return the value of a launch argument."""
    return LaunchConfiguration(name).perform(context)


def check(context: LaunchContext) -> None:
    """Stop the launch if the bag does not exist."""
    if not Path(given(context, "bag")).expanduser().exists():
        raise FileNotFoundError(f"the bag {given(context, 'bag')} does not exist")


def play_when_ready(context: LaunchContext) -> list[Action]:
    """Start the player once perception has loaded, or else try again shortly.

    Loading takes seconds. Perception subscribes to the model topic when it has finished.
    """
    ours = f"/{given(context, 'namespace').strip('/')}/novelty".replace("//", "/")
    if not get_ros_node(context).count_subscribers(f"{ours}/model"):
        return [TimerAction(period=0.5, actions=[OpaqueFunction(function=play_when_ready)])]
    bag = Path(given(context, "bag")).expanduser().absolute()
    flags = [
        flag
        for name, (flag, _, _) in SWITCHES.items()
        if IfCondition(LaunchConfiguration(name)).evaluate(context)
    ]
    # The delay lets perception find the player's topics before their first message.
    options = ["--rate", given(context, "rate"), "--delay", "1", "--disable-keyboard-controls"]
    aside = [f"{ours}/{name}:=/recorded{ours}/{name}" for name in OURS.split()]
    command = ["ros2", "bag", "play", str(bag), *options, *flags, "--remap", *aside]
    return [ExecuteProcess(cmd=command, output="screen")]
