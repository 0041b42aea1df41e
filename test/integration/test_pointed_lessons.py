"""Pointing, "not this" and background scenes with the real networks, in Python and in replay."""

from itertools import islice

import pytest
from samples import save
from table import PLACES, table

from novelty_ros import NoveltyError, Recogniser
from novelty_ros.io.inputs import open_recording


def names(robot, image):
    return sorted(str(found.recognition) for found in robot.find(image))


def test_the_python_api(tmp_path, novelty):
    both, store = table("red", "green"), tmp_path / "lessons.db"
    with Recogniser(store) as robot:
        frames = ((n / 2, table("red")) for n in range(10**6))
        background = robot.teach_background(frames, seconds=0.5)
        assert names(robot, both) == ["unknown"]

        robot.teach("disc", both, point=PLACES["red"].centre)
        robot.teach("bar", both, box=PLACES["green"])
        assert names(robot, both) == ["bar", "disc"]

        look_alike = table("egg", "green")
        assert names(robot, look_alike) == ["bar", "disc"]
        mistake = robot.teach("disc", look_alike, point=(85, 80), negative=True)
        assert names(robot, look_alike) in (["bar"], ["bar", "unknown"])
        for example, place, cause in [
            (both, {"point": (320, 9)}, "outside the frame of 320 by 240"),
            (both, {"point": (1, 1), "box": (1, 1, 9, 9)}, "either a point or a box"),
            (robot.find(both)[0], {"point": (1, 1)}, "goes with a picture"),
        ]:
            with pytest.raises(NoveltyError, match=cause):
                robot.teach("disc", example, **place)
        assert novelty("store", "undo", mistake, background, "--store", store)[0] == 0
        assert names(robot, look_alike) == ["bar", "disc"]


def test_people_in_a_background_picture_do_not_hide_other_people(tmp_path, footage):
    frames = islice(open_recording(footage / "vtest.avi").frames, 0, 286, 285)
    taught, later = (frame.decode() for frame in frames)
    with Recogniser(tmp_path / "lessons.db") as robot:
        robot.teach_background(taught)
        assert robot.find(taught) == []
        found = robot.find(later)
    assert sum(one.detected == "person" for one in found) >= 5
    assert all(one.box.top < 380 for one in found), "the things on the lawn are background"


def test_a_scenario(tmp_path, novelty):
    shown = [("red",)] * 4 + [("red", "green")] * 8
    for number, things in enumerate(shown):
        save(tmp_path / f"frames/{number:02}.png", table(*things))
    (tmp_path / "rules.yaml").write_text("rules: [{name: new, count: {state: unknown, max: 0}}]")
    (tmp_path / "scenario.yaml").write_text(
        """
        teach:
          - {at: 0, label: background, seconds: 0.5}
          - {at: 3.5, label: bar, box: [190, 60, 80, 40]}
          - {at: 3.5, label: disc, point: [80, 80]}
          - {at: 5.5, label: bar, point: [20, 220], not: true}
          - {at: 5.5, label: background, seconds: 9}
        expect:
          - {to: 0.5, rule: new, is: no_data}
          - {from: 1.5, to: 1.5, rule: new, is: ok}
          - {from: 3.5, to: 3.5, rule: new, is: violated}
          - {from: 5, label: bar, equals: 1}
          - {from: 5, label: disc, equals: 1}
        """
    )
    files = "--rules", tmp_path / "rules.yaml", "--expect", tmp_path / "scenario.yaml"
    options = "--fps", 2, "--out", tmp_path / "out", "--no-video"
    _, out, said = novelty("replay", tmp_path / "frames", *files, *options)
    failed = [line for line in (out + said).splitlines() if line.startswith("FAILED")]
    assert len(failed) == 2, out + said
    assert "teach not bar: no object is at that point" in failed[0]
    assert "the recording ends before that" in failed[1]
