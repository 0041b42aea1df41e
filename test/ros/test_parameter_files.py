from pathlib import Path

import pytest
import rclpy

from demo.rig import keep_dds_on_this_machine
from novelty_ros.config.settings import LearnerSettings, MonitorSettings, PerceptionSettings
from novelty_ros.errors import NoveltyError
from novelty_ros.replay.config import ReplayConfig
from novelty_ros.ros.support.rclpy_internals import given_parameters

LAYERED = """
/**:
  ros__parameters: {use_sim_time: true, wheel_radius: 0.1, fixed_frame: map, min_depth: 1}
r1:
  novelty_perception:
    ros__parameters: {fixed_frame: r1/odom, on_ground: [person, dog], max_depth: 3.0}
/*/novelty_perception:
  ros__parameters: {max_depth: 4}
/r2/novelty_perception:
  ros__parameters: {min_depth: 2}
"""


def replay_config(tmp_path, text, **options):
    (tmp_path / "params.yaml").write_text(text)
    return ReplayConfig(Path("bag"), params=tmp_path / "params.yaml", **options)


def test_the_shipped_file_gives_the_defaults(capfd):
    shipped = ReplayConfig(Path("bag"), params=Path(__file__).parents[2] / "config/novelty.yaml")
    settings = shipped.perception, shipped.learner, shipped.monitor
    assert settings == (PerceptionSettings(), LearnerSettings(), MonitorSettings())
    assert (shipped.store_path, capfd.readouterr().err) == (None, "")


@pytest.mark.parametrize("namespace", ["/", "/r1", "/r2", "/r1/arm"])
def test_sections_apply_as_they_do_in_rclpy(tmp_path, namespace):
    loaded = replay_config(tmp_path, LAYERED, namespace=namespace).perception
    keep_dds_on_this_machine()
    rclpy.init(args=["--ros-args", "--params-file", str(tmp_path / "params.yaml")])
    try:
        given = given_parameters(rclpy.create_node("novelty_perception", namespace=namespace))
    finally:
        rclpy.shutdown()
    from_rclpy = {
        name: given[name].value for name in given.keys() & PerceptionSettings.model_fields
    }
    assert loaded == PerceptionSettings(**from_rclpy)


def test_a_wildcard_under_one_namespace_names_it(tmp_path):
    text = "/**: {ros__parameters: {min_depth: 1}}\n/robot/**: {ros__parameters: {max_depth: 2}}"
    assert replay_config(tmp_path, text).perception == PerceptionSettings(min_depth=1, max_depth=2)


def test_an_option_wins_over_the_file(tmp_path):
    settings = replay_config(tmp_path, LAYERED, namespace="r1", min_depth=0.0).perception
    assert (settings.min_depth, settings.max_depth) == (0, 4)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (LAYERED, "--namespace: /r1, /r2"),
        ("regions: frame", "yaml:1: expected a node's name"),
        ("other_node: {ros__parameters: {a: 1}}", "no section for novelty_perception"),
        ("/**:\n  ros__parameters:\n    region: frame", "yaml:3: .*did you mean 'regions'"),
        ("/**:\n  ros__parameters:\n    min_depth: -1", "yaml:3: .*min_depth cannot be"),
    ],
)
def test_a_mistake_is_reported(tmp_path, text, cause):
    with pytest.raises(NoveltyError, match=cause):
        assert replay_config(tmp_path, text).perception
