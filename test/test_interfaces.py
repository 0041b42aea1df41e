import json
import re
from pathlib import Path

import pytest
import yaml
from ament_index_python import get_package_share_path
from samples import scene
from std_msgs.msg import Header

from novelty_ros.nodes import messages, topics
from novelty_ros.settings import LearnerSettings, MonitorSettings, PerceptionSettings

ROOT = Path(__file__).parents[1]
SETTINGS = {
    "perception": PerceptionSettings,
    "learner": LearnerSettings,
    "monitor": MonitorSettings,
}


def test_vision_msgs_is_the_published_one_on_the_wire():
    description = get_package_share_path("vision_msgs") / "msg/Detection2DArray.json"
    if not description.exists():
        pytest.skip("this ROS 2 is older than type hashes")
    assert json.loads(description.read_text())["type_hashes"][0]["hash_string"] == (
        "RIHS01_214274120007f4a683866481336b70310268cfa107aebe9d594a6acf75bda968"
    )


def test_a_scene_survives_its_message():
    seen = scene("pending", {"name": "mug", "pixel_velocity": (1.0, -2.0), "examined": 5}, stamp=3)
    header = Header(stamp=messages.stamp_message(seen.stamp))
    assert messages.read_scene(messages.scene_message(seen, header)) == seen


@pytest.mark.parametrize("node", SETTINGS)
def test_the_parameter_file_has_every_default_and_description(node):
    text = (ROOT / "config/novelty.yaml").read_text()
    listed = yaml.safe_load(text)[f"/**/novelty_{node}"]["ros__parameters"]
    assert listed == SETTINGS[node]().model_dump(mode="json")
    for name, field in SETTINGS[node].model_fields.items():
        assert f"# {field.description}\n    {name}:" in text


def test_the_docs_list_every_topic():
    listed = set(re.findall(r"^\| `(novelty/\w+)`", (ROOT / "docs/ros.md").read_text(), re.M))
    assert listed == {t.name for t in vars(topics).values() if isinstance(t, topics.Topic)}
