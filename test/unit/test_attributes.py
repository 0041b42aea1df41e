import json
from contextlib import closing

import cv2
import numpy as np
import pytest
from samples import SPACE, assert_same_model, learned, save, view

from novelty_ros.learning.learner import Learner
from novelty_ros.store.lessons import Store
from novelty_ros.types.labels import checked_label, split_attribute


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        (" colour  = dark red", ("colour", "dark red")),
        ("रंग=लाल", ("रंग", "लाल")),
        *((text, None) for text in ["mug", "=1+1", "a=", "a==b", '<a href="x">', "x' OR '1'='1"]),
    ],
)
def test_only_a_name_with_one_value_is_an_attribute(text, parts):
    assert split_attribute(text) == parts
    assert checked_label(text) == ("=".join(parts) if parts else text)


def test_an_attribute_leaves_the_labels_be_and_is_taken_back_like_one(tmp_path):
    names = [("mug", view(0)), ("bolt", view(1)), ("background", view(2))]
    with closing(Store(tmp_path / "store.db")) as store:
        learner = Learner(store)
        for label, shown in [*names, ("size = big", view(0)), ("Size=small", view(1))]:
            learner.teach(label, [shown], SPACE, 0)
        learner.teach("size=big", [view(2)], SPACE, 0)
        seen = learner.model.recognise(view(1, 0.2).embedding)
        assert (seen.label, seen.attributes["Size"].label) == ("bolt", "small")
        assert learner.model.labels == ("bolt", "mug")
        assert learner.model.recognise(view(2).embedding).label == "background"
        assert learner.model.recognise(view(5).embedding).attributes["Size"].label is None

        for label in ("SIZE = big", "size=small"):
            store.forget(label, 0)
        learner.sync()
        assert_same_model(learner.model, learned(names))


def stop_sign(colour, turn=0.0):
    image = np.full((200, 200, 3), 170, np.uint8)
    angles = np.pi / 8 + turn + np.arange(8) * np.pi / 4
    cv2.fillPoly(image, [np.int32(100 + 90 * np.c_[np.cos(angles), np.sin(angles)])], colour)
    return cv2.putText(image, "STOP", (30, 118), cv2.FONT_HERSHEY_SIMPLEX, 1.8, (255,) * 3, 6)


def test_a_blue_stop_sign_is_caught_though_only_red_ones_were_taught(novelty, tmp_path, cup):
    for turn in (0, 0.1, -0.1):
        for label in ("stop sign", "colour=red"):
            save(tmp_path / f"lessons/{label}/{turn}.png", stop_sign((200, 20, 30), turn))
    store, rules = ["--store", tmp_path / "db"], tmp_path / "rules.yaml"
    novelty("learn", tmp_path / "lessons", *store)
    for number, image in enumerate(
        [stop_sign((220, 30, 30), 0.05), stop_sign((20, 40, 200)), cup[0]]
    ):
        save(tmp_path / f"frames/{number}.png", image)
    rules.write_text("rules: [{name: it, attribute: {label: stop sign, has: {colour: red}}}]")
    options = ["--regions", "frame", "--fps", 1, "--rules", rules, "--out", tmp_path]
    novelty("replay", tmp_path / "frames", *store, *options)

    frames = list(map(json.loads, (tmp_path / "scenes.jsonl").read_text().splitlines()))
    assert [frame["verdicts"][0]["state"] for frame in frames] == ["ok", "violated", "ok"]
    assert [len(frame["events"]) for frame in frames] == [0, 1, 1]
    assert [frame["objects"][0]["label"] for frame in frames] == ["stop sign", None, None]
    assert frames[0]["objects"][0]["attributes"] == {"colour": "red"}
    assert novelty("classify", tmp_path / "frames/0.png", *store)[1].endswith(", colour=red\n")
