import ast
import json
import re
from array import array
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml
from ament_index_python import get_package_share_path
from rclpy.serialization import serialize_message
from samples import assert_same_model, learned, scene, seen_as, view

from novelty_ros.config.settings import LearnerSettings, MonitorSettings, PerceptionSettings
from novelty_ros.io.messages import header_fields
from novelty_ros.io.messages.scenes import read_scene, scene_fields
from novelty_ros.io.messages.vision import detections_fields
from novelty_ros.ros import topics
from novelty_ros.ros.support import learner_messages, messages
from novelty_ros.types.box import Box
from novelty_ros.types.scene import Candidate, Estimate, Jump, Location

ROOT = Path(__file__).parents[2]
SETTINGS = {
    "perception": PerceptionSettings,
    "learner": LearnerSettings,
    "monitor": MonitorSettings,
}


HASHES = {
    "Detection2DArray": "214274120007f4a683866481336b70310268cfa107aebe9d594a6acf75bda968",
    "Detection3DArray": "793f5eab9595ac1c0da07873cc859db42eae51f0ee76056db8562515d830e018",
    "TFMessage": "e369d0f05a23ae52508854b66f6aa0437f3449d652e8cbf22d5abe85d020f087",
}


@pytest.mark.parametrize("name", HASHES)
def test_a_borrowed_type_is_the_published_one_on_the_wire(name):
    package = "tf2_msgs" if name == "TFMessage" else "vision_msgs"
    description = get_package_share_path(package) / f"msg/{name}.json"
    if not description.exists():
        pytest.skip("this ROS 2 is older than type hashes")
    assert (
        json.loads(description.read_text())["type_hashes"][0]["hash_string"]
        == f"RIHS01_{HASHES[name]}"
    )


def test_a_scene_survives_its_message():
    estimate = Estimate((1.0, 2.0, 3.0), tuple(map(float, range(9))))
    mug = {"name": "mug", "pixel_velocity": (1.0, -2.0), "examined": 5, "zone": "left"}
    mug["location"] = Location(estimate, (0.5, 2.0), on_ground=True, why_not="it is new")
    mug |= {"jump": Jump(0.1, 80.0), "pixel_speed_error": 2.0}
    blue = {"name": replace(seen_as(0.9, mug=1.0), but_for_colour=Candidate("mug", 0.75))}
    blue |= {"examined": 5, "has": {"colour": seen_as(blue=1.0), "shape": seen_as(0.9, flat=1.0)}}
    seen = scene(
        "pending",
        mug,
        blue,
        stamp=3,
        attributes=("colour=blue",),
        examination=7,
        zones=(("left", Box(0.0, 0.0, 5.0, 5.0)),),
    )
    fields = scene_fields(seen, header_fields(seen.stamp))
    assert read_scene(messages.build(topics.SCENE.type, fields)) == seen


@pytest.mark.parametrize(
    "labels", [[], ["background"], ["size=big"], ["mug", "bolt", "background", "a=1", "A=2"]]
)
def test_a_model_survives_its_message(labels):
    model = learned([(label, view(thing), view(thing, 0.5)) for thing, label in enumerate(labels)])
    assert_same_model(learner_messages.read_model(learner_messages.model_message(model)), model)


@pytest.mark.parametrize("node", SETTINGS)
def test_the_parameter_file_has_every_default_and_description(node):
    text = (ROOT / "config/novelty.yaml").read_text()
    listed = yaml.safe_load(text)[f"/**/novelty_{node}"]["ros__parameters"]
    assert listed == SETTINGS[node]().model_dump(mode="json")
    for name, field in SETTINGS[node].model_fields.items():
        assert f"# {field.description}\n    {name}:" in text


def table(first_cell):
    """The rows of docs/ros.md whose first cell matches, each as its first two cells."""
    return re.findall(rf"^\| ({first_cell}) \| (.*?) \|", (ROOT / "docs/ros.md").read_text(), re.M)


def package_interfaces(*kinds):
    return [t for t in vars(topics).values() if isinstance(t, kinds) and t.name[0] != "/"]


def constants(launch_file):
    """Return a launch file's constants without importing it, as `launch` may not be installed."""
    body, found = ast.parse((ROOT / "launch" / launch_file).read_text()).body, {}
    exec(compile(ast.Module([n for n in body if isinstance(n, ast.Assign)], []), "", "exec"), found)
    return found


def test_the_docs_give_every_topic_and_service_with_its_type():
    assert dict(table("`novelty/.*?`")) == {
        f"`{one.name}`": f"{one.type.__module__.partition('.')[0]}/{one.type.__name__}"
        for one in package_interfaces(topics.Topic, topics.Service)
    }


def test_the_docs_give_every_parameter_with_its_default():
    assert set(table(r"`\w+` \(\w+\)")) == {
        (f"`{name}` ({node})", f"`{str(value).lower()}`" if value != "" else "none")
        for node, settings in SETTINGS.items()
        for name, value in settings().model_dump(mode="json", exclude={"autostart"}).items()
    }


def test_the_docs_give_every_launch_argument():
    listed = {name for name, _ in table(r"`\w+:=`")}
    assert listed == {f"`{name}:=`" for name in constants("novelty.launch.py")["ARGUMENTS"]}


def test_a_played_bag_has_all_our_topics_moved_aside():
    moved = {f"novelty/{name}" for name in constants("bag.launch.py")["OURS"].split()}
    assert moved == {topic.name for topic in package_interfaces(topics.Topic)}


def test_numpys_numbers_and_nan_go_into_messages_and_large_arrays_go_whole():
    odd = {
        "name": seen_as(np.float64("nan"), mug=np.float64(1)),
        "box": Box(*np.float32([1, 2, 3, 4])),
    }
    seen, header = (
        scene(odd | {"pixel_velocity": np.float64([1, np.nan]).tolist()}),
        header_fields(0),
    )
    for topic, fields in [
        (topics.SCENE, scene_fields(seen, header)),
        (topics.DETECTIONS, detections_fields(seen, header)),
    ]:
        assert serialize_message(messages.build(topic.type, fields))
    # rclpy copies an array at once, and checks anything else element by element.
    assert isinstance(messages._value(None, bytes(9)), array)
    assert isinstance(learner_messages.floats(np.zeros(9, np.float32)), array)
