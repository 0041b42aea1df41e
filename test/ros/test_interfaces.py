import __future__

import ast
import json
import math
import re
import subprocess
import sys
from array import array
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import yaml
from ament_index_python import get_package_share_path
from rclpy.serialization import serialize_message
from samples import SPACE, assert_same_model, learned, scene, seen_as, unit, view
from scene_lessons import outlined, teach_scene

from novelty_ros.config.settings import (
    LearnerSettings,
    MonitorSettings,
    PanelSettings,
    PerceptionSettings,
)
from novelty_ros.config.shapes import parse_shape
from novelty_ros.errors import NoveltyError
from novelty_ros.io.messages import header_fields
from novelty_ros.io.messages.scenes import read_scene, scene_fields
from novelty_ros.io.messages.vision import detections_fields
from novelty_ros.learning.learner import Learner
from novelty_ros.learning.model import recognise_views
from novelty_ros.pipeline.queries import BackgroundQuery, PictureQuery, PlaceQuery
from novelty_ros.replay.output_bag import OutputBag
from novelty_ros.ros import topics
from novelty_ros.ros.support import learner_messages, messages, query_messages
from novelty_ros.store.lessons import Store
from novelty_ros.store.underived import Source
from novelty_ros.types.box import Box, Point
from novelty_ros.types.embeddings import Length
from novelty_ros.types.inspection import Inspection
from novelty_ros.types.scene import Box3D, Candidate, Estimate, Jump, Location

ROOT = Path(__file__).parents[2]
SETTINGS = {
    "perception": PerceptionSettings,
    "learner": LearnerSettings,
    "monitor": MonitorSettings,
    "panel": PanelSettings,
}


HASHES = {
    "CompressedVideo": "32039eafc3770e589c86c4dabff9c392ce9955ebffd43f5f60763011d43d8d1d",
    "Detection2DArray": "214274120007f4a683866481336b70310268cfa107aebe9d594a6acf75bda968",
    "Detection3DArray": "793f5eab9595ac1c0da07873cc859db42eae51f0ee76056db8562515d830e018",
    "TFMessage": "e369d0f05a23ae52508854b66f6aa0437f3449d652e8cbf22d5abe85d020f087",
}


@pytest.mark.parametrize("name", HASHES)
def test_a_borrowed_type_is_the_published_one_on_the_wire(name):
    package = {"TFMessage": "tf2_msgs", "CompressedVideo": "foxglove_msgs"}.get(name, "vision_msgs")
    description = get_package_share_path(package) / f"msg/{name}.json"
    if not description.exists():
        pytest.skip("this ROS 2 is older than type hashes")
    assert (
        json.loads(description.read_text())["type_hashes"][0]["hash_string"]
        == f"RIHS01_{HASHES[name]}"
    )


def test_a_scene_survives_its_message():
    estimate = Estimate((1.0, 2.0, 3.0), tuple(map(float, range(9))))
    box_3d = Box3D((1.0, 2.0, 4.0), 0.6, 0.5, 2.0, (0.0, 0.0, 0.6, 0.8))
    mug = {"name": "mug", "pixel_velocity": (1.0, -2.0), "examined": 5, "zone": "left"}
    mug["location"] = Location(estimate, (0.5, 2.0), True, None, "it is new", (1.0, 0.5), box_3d)
    mug |= {"jump": Jump(0.1, 80.0), "pixel_speed_error": 2.0, "is_new": True}
    mug["inspection"] = Inspection(0.75, (Box(1.0, 2.0, 3.0, 4.0),))
    blue = {"name": replace(seen_as(0.9, mug=1.0), but_for_colour=Candidate("mug", 0.75))}
    blue |= {"examined": 5, "has": {"colour": seen_as(blue=1.0), "shape": seen_as(0.9, flat=1.0)}}
    seen = scene(
        "pending",
        mug,
        blue,
        stamp=3,
        attributes=("colour=blue",),
        examination=7,
        zones=(("left", Box(0.0, 0.0, 5.0, 5.0)), ("ramp", parse_shape([[0, 0], [9, 0], [0, 9]]))),
        blind="it is bare",
        may_be_empty=True,
    )
    fields = scene_fields(seen, header_fields(seen.stamp))
    assert read_scene(messages.build(topics.SCENE.type, fields)) == seen


@pytest.mark.parametrize(
    "labels", [[], ["background"], ["size=big"], ["mug", "bolt", "background", "a=1", "A=2"]]
)
def test_a_model_survives_its_message(labels):
    model = learned([(label, view(thing), view(thing, 0.5)) for thing, label in enumerate(labels)])
    assert_same_model(learner_messages.read_model(learner_messages.model_message(model)), model)


@pytest.fixture
def learner(tmp_path):
    with closing(Store(tmp_path / "store.db")) as store:
        teach_scene(store, 0)
        yield Learner(store)


def with_objects(learner):
    for thing, label in enumerate(["mug", "bolt", "background", "size=big"]):
        learner.teach(label, [outlined(thing)], SPACE, 0)
    learner.reject("mug", [outlined(9)], SPACE, 0)
    return learner.model


def test_the_cutouts_patches_and_counterexamples_survive_the_models_message(learner):
    for model in (learner.model, with_objects(learner)):
        received = learner_messages.read_model(learner_messages.model_message(model))
        assert_same_model(received, model)
        assert received.has_background
        assert received.good_examples == model.good_examples
        assert received.search_checksum == model.search_checksum
        assert received.patches.sizes == model.patches.sizes
        for thing in range(10):
            seen = [outlined(thing)]
            assert recognise_views(received, seen) == recognise_views(model, seen)
    assert received.cutouts.tuning == model.cutouts.tuning
    assert received.cutouts.space.radius == model.cutouts.space.radius


@pytest.mark.parametrize(
    ("part", "field", "value"),
    [
        ("model", "cutout_dimensions", 32),
        ("model", "cutout_background", [math.nan] * 64),
        ("bank", "counts", [1, 1]),
        ("bank", "counts", [4, 0]),
        ("bank", "sizes", [0.5, math.nan]),
        ("sizes", "means", [0.5]),
        ("sizes", "stds", [0.1, 0]),
        ("sizes", "doubt", 0.0),
        ("bank", "objects", [0] * 3),
        ("bank", "background", [255] * 768),
        ("classifier", "counterexample_labels", [2]),
        ("classifier", "counterexamples", [math.inf] * 64),
    ],
)
def test_a_model_with_a_bad_part_is_refused(learner, part, field, value):
    sent = learner_messages.model_message(with_objects(learner))
    parts = {"model": sent, "bank": sent.patches, "classifier": sent.cutout_classifiers[0]}
    parts["sizes"] = sent.sizes_in_metres
    values = getattr(parts[part], field)
    setattr(parts[part], field, array(values.typecode, value) if isinstance(value, list) else value)
    with pytest.raises(NoveltyError):
        learner_messages.read_model(sent)


def test_a_views_cutout_survives_its_message_unless_it_is_bad():
    seen = outlined(1)
    seen = replace(seen, cutout=replace(seen.cutout, embedding=unit(np.ones(100))))
    received = learner_messages.read_view(learner_messages.view_message(seen)).cutout
    assert (received.mask, received.size) == (seen.cutout.mask, seen.cutout.size)
    assert received.length == seen.length
    np.testing.assert_array_equal(received.embedding, seen.cutout.embedding)
    np.testing.assert_allclose(received.patches, seen.cutout.patches, atol=1e-3)
    for fault in [
        {"embedding": np.ones(100, np.float32)},
        {"embedding": unit(np.ones(9))},
        {"patches": seen.cutout.patches[:0]},
        {"length": Length(math.nan)},
        {"patches": 2 * seen.cutout.patches},
        {"mask": b"no picture"},
        {"size": math.nan},
    ]:
        message = learner_messages.view_message(replace(seen, cutout=replace(seen.cutout, **fault)))
        with pytest.raises(NoveltyError):
            learner_messages.read_view(message)


@pytest.mark.parametrize(
    "query",
    [
        PlaceQuery(Point(1, 2)),
        PlaceQuery(Box(1, 2, 3, 4), stamp=5, found_only=True),
        BackgroundQuery(0.25),
        PictureQuery(b"photo"),
        PictureQuery(b"frame", Point(1, 2)),
        Source(b"crop", b"mask"),
        Source(b"scene", boxes=(), ignored=(Box(1, 2, 3, 4),)),
    ],
)
def test_a_query_survives_its_message(query):
    assert query_messages.read_query(query_messages.query_message(query)) == query


@pytest.mark.parametrize("node", SETTINGS)
def test_the_parameter_file_has_every_default_and_description(node):
    text = (ROOT / "config/novelty.yaml").read_text()
    listed = yaml.safe_load(text)[f"/**/novelty_{node}"]["ros__parameters"]
    assert listed == SETTINGS[node]().model_dump(mode="json")
    for name, field in SETTINGS[node].model_fields.items():
        assert f"# {field.description}\n    {name}:" in text


def table(first_cell, pages):
    """The rows of some reference pages whose first cell matches, each as its first two cells."""
    text = "".join(page.read_text() for page in (ROOT / "docs/reference").glob(pages))
    return re.findall(rf"^\| ({first_cell}) \| (.*?) \|", text, re.M)


def package_interfaces(*kinds):
    return [t for t in vars(topics).values() if isinstance(t, kinds) and t.name[0] != "/"]


def constants(launch_file):
    """Return what a launch file defines without its imports, as `launch` may not be installed."""
    body = ast.parse((ROOT / "launch" / launch_file).read_text()).body
    kept = ast.Module([n for n in body if isinstance(n, ast.Assign | ast.FunctionDef)], [])
    found = {"yaml": yaml, "get_package_share_path": lambda _: ROOT}
    exec(compile(kept, "", "exec", __future__.annotations.compiler_flag), found)
    return found


def test_the_docs_give_every_topic_and_service_with_its_type():
    assert dict(table("`novelty/.*?`", "*-node.md")) == {
        f"`{one.name}`": f"{one.type.__module__.partition('.')[0]}/{one.type.__name__}"
        for one in package_interfaces(topics.Topic, topics.Service)
    }


@pytest.mark.parametrize("node", SETTINGS)
def test_the_docs_give_every_parameter_with_its_default(node):
    section = (ROOT / f"docs/reference/{node}-node.md").read_text().partition("## Parameters")[2]
    assert dict(re.findall(r"^\| `(\w+)` \| (.*?) \|", section, re.M)) == {
        name: f"`{str(value).lower()}`" if value != "" else "none"
        for name, value in SETTINGS[node]().model_dump(mode="json", exclude={"autostart"}).items()
    }


def test_the_docs_give_every_launch_argument():
    listed = {name for name, _ in table(r"`\w+:=`", "launch.md")}
    assert listed == {f"`{name}:=`" for name in constants("novelty.launch.py")["ARGUMENTS"]}


def test_the_launch_files_import_nothing_that_only_the_venv_has():
    """A distribution's `ros2 launch` runs on the system's Python, even with the venv active."""
    text = "".join(file.read_text() for file in (ROOT / "launch").glob("*.py"))
    imports = re.findall(r"^from novelty_ros.*", text, re.M)
    assert imports
    script = "\n".join([*imports, "import sys", "print(*sys.modules)"])
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"cv2", "pydantic", "rosbags", "scipy", "torch", "typer"} & set(loaded)


def test_the_docs_examples_use_only_launch_arguments_that_exist():
    pages = [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]
    text = "".join(page.read_text() for page in pages).replace("\\\n", "")
    lines = re.findall(r"^ros2 launch novelty_ros (\S+)(.*)", text, re.M)
    assert len(lines) > 15
    for file, arguments in lines:
        source = (ROOT / "launch" / file).read_text()
        if '"novelty.launch.py"' in source:  # It includes that file, and takes its arguments too.
            source += (ROOT / "launch/novelty.launch.py").read_text()
        assert all(f'"{name}"' in source for name in re.findall(r"(\w+):=", arguments)), arguments


@pytest.mark.parametrize(("namespace", "prefix"), [("", ""), ("/", ""), ("cell/a/", "/cell/a")])
def test_our_topics_are_found_in_a_bag_whatever_its_cameras_were(namespace, prefix):
    ours = [
        f"{prefix}/{topic.of(camera).name}"
        for topic in package_interfaces(topics.Topic)
        for camera in ("", "front", "camera2")
    ]
    others = ["/tf", "/other/novelty/scene", f"{prefix}/novelty/camera/image_raw/compressed"]
    assert topics.published_by_nodes(ours + others, namespace) == ours


@pytest.mark.parametrize("cameras", [[], ["front"], ["front", "rear", "top"]])
def test_rviz_has_every_image_in_one_column_of_its_layout(cameras):
    config = constants("rviz.launch.py")["configuration"](cameras, "odom", compressed=False)
    images = [d for d in config["Visualization Manager"]["Displays"] if "Image" in d["Class"]]
    assert len(images) == max(len(cameras), 1) + 1
    names = [display["Name"].encode("utf-16-be") for display in images]
    column = b"".join(b"\xfb.{4}" + name + b".{17}" for name in names)
    state = bytes.fromhex(config["Window Geometry"]["QMainWindow State"])
    assert int.from_bytes(re.search(b"(.{4})" + column, state, re.S)[1], "big") == len(images)


def test_rosdep_installs_the_player_and_the_plugin_for_the_bags_that_we_record(tmp_path):
    needs = {e.text for e in ElementTree.parse(ROOT / "package.xml").iter("exec_depend")}
    OutputBag(tmp_path / "bag").close()
    metadata = yaml.safe_load((tmp_path / "bag/metadata.yaml").read_text())
    storage = metadata["rosbag2_bagfile_information"]["storage_identifier"]
    assert {"ros2bag", f"rosbag2_storage_{storage}"} <= needs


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
