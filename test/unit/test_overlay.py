import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml
from samples import monitor_of, scene

from novelty_ros.io.messages import header_fields
from novelty_ros.io.messages.markers import markers_fields
from novelty_ros.io.messages.scenes import read_scene, read_verdicts, scene_fields, verdicts_fields
from novelty_ros.ros import topics
from novelty_ros.ros.support import messages
from novelty_ros.types.box import Box
from novelty_ros.types.scene import Box3D, Estimate, Location
from novelty_ros.types.verdict import RuleState, Verdict
from novelty_ros.viz.overlay import caption, draw_overlay, line_height
from novelty_ros.viz.palette import BLUE, ORANGE, VERMILION, WHITE
from novelty_ros.viz.text import text_width, wrap_text

SCRIPTS = ["杯子", "カップ", "чашка", "كوب", "כוס", "कप", "ถ้วย", "ኩባያ", "tasse à café 杯 कप"]
WALKING = Location(
    Estimate((1, 2, 0), (0,) * 9),
    (0.5, 1.8),
    True,
    Estimate((0, 1.24, 0), (0,) * 9),
    box_3d=Box3D((1, 2, 0.9), 0.5, 0.5, 1.8, (0, 0, 0.6, 0.8)),
)


@pytest.mark.parametrize(
    ("thing", "state", "colours"),
    [("杯子", RuleState.OK, {BLUE}), ("unknown", RuleState.VIOLATED, {ORANGE, VERMILION})],
)
def test_known_unknown_and_broken_each_have_a_colour(thing, state, colours):
    image = np.zeros((240, 320, 3), np.uint8)
    overlay = draw_overlay(image, scene(thing), [Verdict("rule", "front", state, "why " * 99)])
    assert set(map(tuple, overlay.reshape(-1, 3))) & {BLUE, ORANGE, VERMILION} == colours
    assert not image.any()


@pytest.mark.parametrize("shape", [(240, 320), (2160, 3840), (1, 1), (900, 20)])
def test_text_grows_with_the_picture_and_rules_leave_most_of_it_free(shape):
    image = np.zeros((*shape, 3), np.uint8)
    broken = [Verdict(f"{n}", "front", RuleState.VIOLATED, "杯 " * 500) for n in range(50)]
    overlay = draw_overlay(image, scene("x" * 100), broken)
    assert line_height(image) >= max(15, min(shape) / 30)
    assert (overlay[:, -1] == VERMILION).all(axis=1).sum() <= max(shape[0] / 3, 1)


@pytest.mark.parametrize("text", ["a few words " * 9, "杯" * 90, "x" * 300])
def test_wrapped_lines_fit_and_say_that_there_is_more(text):
    lines = wrap_text(text, 20, 200, 2)
    assert all(100 < text_width(line, 20) <= 200 for line in lines)
    assert [line.endswith("...") for line in lines] == [False, True]


@pytest.mark.parametrize("has_fonts", [True, False])
def test_any_script_is_drawn_in_a_font_that_has_it_or_else_in_numbers(footage, tmp_path, has_fonts):
    fonts = footage / "fonts" if has_fonts else tmp_path
    (config := tmp_path / "fonts.conf").write_text(
        f"<fontconfig><dir>{fonts}</dir><cachedir>{tmp_path}</cachedir></fontconfig>"
    )
    program = (
        "import sys; from novelty_ros.viz.text import _render, _split_into_runs\n"
        "for text in sys.argv[1:]:\n"
        "    runs = [run.text for run in _split_into_runs(text)]\n"
        "    print(hash(_render(text, 20).tobytes()), *runs, sep='')"
    )
    lines = subprocess.check_output(
        [sys.executable, "-c", program, *[f"#7 {label}" for label in SCRIPTS]],
        env=os.environ | {"FONTCONFIG_FILE": str(config)},
        text=True,
    ).splitlines()
    pictures, drawn = zip(*(line.split("#7 ") for line in lines), strict=True)
    assert len(set(pictures)) == len(SCRIPTS)
    assert list(drawn) == SCRIPTS if has_fonts else drawn[0] == "<676F><5B50>"


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"location": WALKING, "pixel_velocity": (30, 40)}, "#1 mug 1.2 m/s"),
        ({"pixel_velocity": (30, 40)}, "#1 mug 50 px/s"),
        ({"pixel_velocity": (30, 40), "pixel_speed_error": 30}, "#1 mug"),
    ],
)
def test_a_caption_has_the_speed_of_what_moves(fields, words):
    assert caption(scene({"name": "mug"} | fields).objects[0]) == words


@pytest.mark.parametrize(("state", "noun"), [("unknown", "unknown"), ("untrained", "person")])
def test_a_verdict_and_the_overlay_give_an_object_the_same_name(state, noun):
    seen = scene({"name": state, "detected": "person"})
    assert caption(seen.objects[0]) == f"#1 {noun}"
    assert f"({noun} #1)" in monitor_of("count: {max: 0}").check(seen, 0)[0].why


@pytest.mark.parametrize(("left", "colour"), [(0, WHITE), (120, VERMILION)])
def test_a_rules_zone_is_drawn_also_after_the_trip_through_messages(left, colour):
    thing = {"name": "mug", "box": Box(left, 60, 10, 10)}
    seen = scene(
        thing, picture=Box(0, 0, 320, 240), classes=("cup",), last_abrupt_change=2, last_cut=1
    )
    received = read_scene(
        messages.build(topics.SCENE.type, scene_fields(seen, header_fields(0, "")))
    )
    assert replace(received, objects=seen.objects) == seen
    verdicts = monitor_of("{count: {max: 0}, zone: [100, 20, 150, 100]}").check(received, 0)
    verdicts = read_verdicts(messages.build(topics.VERDICTS.type, verdicts_fields(verdicts, 0)))
    overlay = draw_overlay(np.zeros((240, 320, 3), np.uint8), seen, verdicts)
    assert (overlay[20, 100:250] == colour).all()


def test_two_captions_in_one_place_both_show():
    box = Box(50, 50, 80, 80)
    seen = scene({"name": "mug", "box": box}, {"name": "unknown", "box": box})
    column = draw_overlay(np.zeros((240, 320, 3), np.uint8), seen)[:, 56]
    assert all((column == colour).all(axis=1).sum() >= 5 for colour in (BLUE, ORANGE))


def test_markers_clear_the_last_ones_and_each_have_a_frame_and_an_id_of_their_own():
    still = replace(WALKING, velocity=None)
    things = {"name": "café", "location": WALKING}, {"name": "杯", "location": still}, "mug"
    fields = markers_fields(scene(*things, fixed_frame="odom"))
    clear, box, text, arrow, _, other = markers = messages.build(
        topics.MARKERS.type, fields
    ).markers
    assert (clear.action, clear.ns) == (clear.DELETEALL, "")
    assert (box.type, text.type, arrow.type) == (box.CUBE, box.TEXT_VIEW_FACING, box.ARROW)
    assert (box.pose.position.z, box.scale.z, arrow.points[1].y) == (0.9, 1.8, 1.24)
    assert (text.text, other.text) == ("#1 cafe", "#2 known")
    assert (box.pose.orientation.z, text.pose.orientation.z) == (0.6, 0)
    assert len({(marker.ns, marker.id) for marker in markers}) == len(markers)
    assert {(m.header.frame_id, m.lifetime.sec) for m in markers} == {("odom", 2)}


def test_rviz_subscribes_as_the_nodes_publish():
    config = yaml.safe_load((Path(__file__).parents[2] / "config/novelty.rviz").read_text())
    shown = {
        (topic["Value"], display["Class"].rpartition("/")[2], topic["Durability Policy"].upper())
        for display in config["Visualization Manager"]["Displays"]
        if (topic := display.get("Topic"))
    }
    assert shown == {
        (topic.name, topic.type.__name__, topic.qos.durability.name.replace("_", " "))
        for topic in (topics.OVERLAY, topics.MARKERS, topics.POINTS, topics.CONTACT_SHEET)
    }
