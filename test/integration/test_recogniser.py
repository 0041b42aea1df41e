import json
import re
from contextlib import closing
from copy import deepcopy
from pathlib import Path

import cv2
import numpy as np
import pytest
from samples import SMALL_BACKBONE, save

from novelty_ros.errors import NoveltyError
from novelty_ros.io.decoding import decode_compressed
from novelty_ros.io.video_writer import VideoWriter
from novelty_ros.recogniser import Recogniser
from novelty_ros.replay.scene_json import frame_json
from novelty_ros.store.lessons import Store

PICTURE_EXAMPLE, STREAM_EXAMPLE = re.findall(
    r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/how-to/python.md").read_text(), re.S
)


@pytest.fixture
def recogniser(tmp_path):
    with Recogniser(tmp_path / "lessons.db", backbone=SMALL_BACKBONE) as recogniser:
        yield recogniser


def test_the_manuals_example(tmp_path, monkeypatch, capsys, cup, box):
    monkeypatch.chdir(tmp_path)
    for name, picture in [("flask", cup[0]), ("flask_again", cup[60]), ("desk", box[0])]:
        save(tmp_path / f"{name}.jpg", picture)
    exec(PICTURE_EXAMPLE, {})
    first, *found = capsys.readouterr().out.splitlines()
    assert (first.split()[0], len(found) > 1, len(PICTURE_EXAMPLE.splitlines())) == (
        "flask",
        True,
        10,
    )
    with closing(Store(tmp_path / "lessons.db")) as store:
        assert store.labels() == {"flask": 1, "box": 1}


def test_it_shares_its_store_with_the_command(recogniser, novelty, tmp_path, cup, box):
    store = "--store", tmp_path / "lessons.db"
    assert recogniser.classify(cup[0]).state == "untrained"
    assert recogniser.teach("flask", cup[0]) == recogniser.teach("Flask", cup[0]) == 1
    assert recogniser.classify(box[0][:, ::-1]).state == "unknown"
    file = save(tmp_path / "new.png", cup[9])
    theirs = novelty("classify", file, *store, "--backbone", SMALL_BACKBONE, "--json")[1]
    assert json.loads(theirs)["novelty"] == recogniser.classify(file).novelty
    novelty("store", "rename", "flask", "bottle", *store)
    assert recogniser.classify(str(file)).label == "bottle"


def test_bad_input_names_its_cause_and_changes_nothing(recogniser, tmp_path, cup):
    recogniser.teach("flask", cup[0])
    before = (tmp_path / "lessons.db").read_bytes()
    for label, example, cause in [
        ("mug", cup[0] / 255, "float64"),
        ("mug", cup[0][..., 0], r"\(480, 640\)"),
        ("mug", None, "give a file's name"),
        ("mug", tmp_path / "missing.jpg", "No such file"),
        ("mug", np.zeros_like(cup[0]), "blank"),
        ("mug", cup[0], "looks like 'flask'"),
        ("unknown", cup[1], "names a state"),
    ]:
        with pytest.raises(NoveltyError, match=cause):
            recogniser.teach(label, example)
    for parameters, cause in [({}, "another backbone"), ({"regions": "frame"}, "only backbone")]:
        with pytest.raises(NoveltyError, match=cause):
            Recogniser(tmp_path / "lessons.db", **parameters)
    assert (tmp_path / "lessons.db").read_bytes() == before


def test_a_plain_crop_is_recognised(recogniser):
    red, blue = (np.full((60, 60, 3), rgb, np.uint8) for rgb in [(200, 30, 30), (30, 30, 200)])
    recogniser.teach("red chip", red, force=True)
    recogniser.teach("blue chip", blue, force=True)
    assert [recogniser.classify(crop).label for crop in (red, blue)] == ["red chip", "blue chip"]


def test_a_blind_picture_gets_no_label_from_the_api_or_the_command(
    recogniser, novelty, tmp_path, cup
):
    recogniser.teach("dark", black := np.zeros_like(cup[0]), force=True)
    seen = recogniser.classify(black)
    assert (seen.state, seen.label, seen.novelty) == ("unknown", None, None)
    options = "--store", tmp_path / "lessons.db", "--backbone", SMALL_BACKBONE
    file = save(tmp_path / "black.png", black)
    line = json.loads(novelty("classify", file, *options, "--json")[1])
    assert [line[key] for key in ("state", "label", "blind")] == [
        "unknown",
        None,
        "the picture is black",
    ]
    assert (
        novelty("classify", file, *options)[1] == f"{file}: unknown, since the picture is black\n"
    )


def test_a_whole_picture_can_be_background_and_a_rival_is_logged(recogniser, caplog, cup, box):
    recogniser.teach("background", box[0])
    assert recogniser.classify(box[0]).label == "background"
    recogniser.teach("flask", cup[0])
    assert not caplog.messages
    recogniser.teach("bottle", cup[0], force=True)
    assert "just as much like 'flask'" in caplog.text


def test_the_manuals_stream_example(tmp_path, monkeypatch, capsys, cup, box):
    monkeypatch.chdir(tmp_path)
    Path("rules.yaml").write_text("rules: [{name: a flask, count: {label: flask, min: 1}}]")
    with closing(VideoWriter(Path("clip.webm"), 30)) as video:
        for number, image in enumerate(cup[:10] + box[:40]):
            video.add(number / 30, image.copy, "")
    with Recogniser("lessons.db") as robot:
        robot.teach("flask", max(robot.find(cup[0]), key=lambda found: found.box.height))
    exec(STREAM_EXAMPLE, {})
    (event,) = capsys.readouterr().out.splitlines()
    assert event.startswith("a flask violated count of flask is 0")


def test_a_stream_gives_what_replay_gives(recogniser, novelty, tmp_path, cup, box):
    recogniser.teach("flask", cup[0])
    images, rules = cup[:20:4] + box[:20:4], tmp_path / "rules.yaml"
    rules.write_text("rules: [{name: a, count: {state: unknown, max: 0}}]")
    for number, image in enumerate(images):
        save(tmp_path / f"camera/{number}.png", image)
    options = "--store", tmp_path / "lessons.db", "--backbone", SMALL_BACKBONE, "--regions", "frame"
    novelty("replay", tmp_path / "camera", "--out", tmp_path / "out", "--rules", rules, *options)
    replayed = (tmp_path / "out/scenes.jsonl").read_text().splitlines()

    timed = [(number / 10, image) for number, image in enumerate(images)]
    for frames, fps in [(images, 10), (timed, None), (tmp_path / "camera", None)]:
        with Recogniser(tmp_path / "lessons.db", backbone=SMALL_BACKBONE) as fresh:
            results = list(fresh.stream(frames, rules=rules, fps=fps, regions="frame", damage=True))
        streamed = [json.loads(json.dumps(frame_json(r.scene.stamp / 1e9, r))) for r in results]
        no_file = {} if isinstance(frames, Path) else {"path": None}
        assert streamed == [json.loads(line) | no_file for line in replayed]
    assert [event.state for result in results for event in result.events] == ["violated"]


def test_an_object_of_a_stream_can_be_taught_and_a_broken_frame_is_skipped(
    recogniser, caplog, tmp_path, cup
):
    frames = [cup[0], cup[0], tmp_path / "missing.png", cup[1]]
    stream = recogniser.stream(frames, fps=30, regions="frame")
    next(stream)
    (found,) = next(stream).scene.objects
    assert found.recognition.state == "untrained"
    recogniser.teach("flask", deepcopy(found))
    assert [result.scene.objects[0].recognition.label for result in stream] == ["flask"]
    assert "skipped frame 3" in caplog.text


def test_a_bad_stream_names_its_cause(recogniser, tmp_path, cup):
    for frames, options, cause in [
        ([cup[0]], {}, "give `fps`"),
        ([cup[0]], {"fps": 0}, "between 0.001"),
        ([(True, cup[0])], {}, r"a pair \(seconds, picture\)"),
        ([(float("nan"), cup[0])], {}, "time is nan"),
        (cup[0], {"fps": 30}, r"\(640, 3\)"),
        ([], {"fps": 30}, "no frame that could be used"),
        ("missing.mp4", {}, "does not exist"),
        ([], {"regions": "detections"}, "has no detections"),
        (0, {}, "have the type int"),
        (["missing.png"] * 10 + [cup[0]], {"fps": 30}, "10 frames in a row.*No such file"),
        ([], {"rules": {"rules": []}}, "as the names of files"),
        ([], {"timeout": 0}, "timeout cannot be 0"),
        ([], {"regions": "zones"}, "must name a zone file"),
        ([], {"rules": tmp_path / "missing.yaml"}, "cannot read the rule file"),
    ]:
        with pytest.raises(NoveltyError, match=cause):
            list(recogniser.stream(frames, **{"regions": "frame"} | options))


def test_an_object_that_was_just_swapped_in_is_not_taught_from_the_old_view(tmp_path):
    def frames():
        buffer = np.full((480, 640, 3), 200, np.uint8)  # As a driver would, it reuses one array.
        for colour in [(220, 30, 30)] + [(30, 30, 220)] * 5:
            yield cv2.circle(buffer, (320, 240), 80, colour, -1)

    with Recogniser(tmp_path / "lessons.db", backbone=SMALL_BACKBONE) as robot:
        results = list(robot.stream(frames(), fps=30))
        (pending,), (examined,) = results[1].scene.objects, results[-1].scene.objects
        with pytest.raises(NoveltyError, match="still pending"):
            robot.teach("blue", pending)
        robot.teach("blue", examined)
    with closing(Store(tmp_path / "lessons.db")) as store:
        ((example,),) = store.examples()
        red, _, blue = decode_compressed(store.crop(example.picture)).mean(axis=(0, 1))
    assert blue > red
    assert results[0].image[240, 320].tolist() == [220, 30, 30]


def test_a_slow_camera_can_have_a_longer_timeout(recogniser, tmp_path, cup):
    (rules := tmp_path / "rules.yaml").write_text("rules: [{name: a, count: {max: 0}, for: 5}]")
    results = recogniser.stream(cup[:4], fps=1 / 3, rules=rules, regions="frame", timeout=4)
    assert [result.verdicts[0].state for result in results] == ["ok", "ok", "violated", "violated"]
