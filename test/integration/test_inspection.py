"""Inspecting drawn plates for damage, with the real networks."""

import json

import cv2
import numpy as np
import pytest
from plates import CENTRE, RADIUS, SCRATCH, plate
from samples import learned, save, scene

from novelty_ros import Recogniser
from novelty_ros.config.settings import PerceptionSettings
from novelty_ros.detection.visibility import HIDDEN
from novelty_ros.models.steps import finish
from novelty_ros.pipeline.inspecting import DamageInspector
from novelty_ros.types.box import Box
from novelty_ros.types.mask import Mask

RULES = "rules: [{name: sound, count: {label: plate, damaged: true, max: 0}}]"
DISC = cv2.circle(np.zeros((240, 320), np.uint8), CENTRE, RADIUS, 1, -1) > 0


def test_classify_and_a_stream_find_a_scratch_and_keep_the_label(novelty, shared_engine, tmp_path):
    store, rules = tmp_path / "store.db", tmp_path / "rules.yaml"
    rules.write_text(RULES)
    for seed in range(3):
        save(tmp_path / f"lessons/plate/{seed}.png", plate(seed))
    assert novelty("learn", tmp_path / "lessons", "--store", store, "--regions", "objects")[0] == 0
    save(tmp_path / "photos/1.png", plate(7)), save(tmp_path / "photos/2.png", plate(8, "scratch"))
    options = "--store", store, "--regions", "objects", "--rules", rules, "--json"
    lines = list(
        map(json.loads, novelty("classify", tmp_path / "photos", *options)[1].splitlines())
    )
    (good,), (scratched,) = (line["objects"] for line in lines)
    assert (good["label"], good["damage"] < 0.5, good["flaws"]) == ("plate", True, [])
    assert (scratched["label"], scratched["damage"] > 0.5) == ("plate", True)
    assert Box(*scratched["flaws"][0]).iou(SCRATCH) > 0.2
    assert [line["verdicts"][0]["state"] for line in lines] == ["ok", "violated"]

    with Recogniser(store) as robot:
        frames = [plate(7)] * 2 + [plate(7, "scratch")] * 7
        states = [r.verdicts[0].state for r in robot.stream(frames, fps=10, rules=rules)]
    assert (states[:2], "ok" in states[2:], states[-1]) == (["ok", "ok"], False, "violated")


@pytest.fixture(scope="module")
def inspect(engines):
    """Inspect the first of some outlined things as a plate. Two plates were taught."""
    engine = engines(PerceptionSettings())
    views = [engine.lessons.pointed(plate(seed), Box(90, 50, 140, 140))[1] for seed in range(2)]
    model, inspector = learned([("plate", *views)], engine.backbone.space), DamageInspector(engine)

    def inspect(image, *bitmaps):
        masks = [Mask.trimmed(bitmap, 0, 0, image.shape) for bitmap in bitmaps]
        seen = scene(*({"name": "plate", "box": mask.box, "mask": mask} for mask in masks))
        return finish(inspector.inspect(seen.objects[0], seen, image, model))

    return inspect


def test_a_missing_piece_is_damage_unless_another_object_lies_there(inspect):
    image, bite = plate(5), cv2.circle(np.zeros(DISC.shape, np.uint8), (230, 120), 26, 1, -1) > 0
    image[bite] = 70, 80, 90
    chipped = inspect(image, DISC & ~bite)
    assert chipped.damaged
    assert chipped.flaws[0].iou(Box(204, 94, 26, 52)) > 0.2
    assert inspect(image, DISC & ~bite, bite).why_not == HIDDEN


def test_the_size_and_the_table_do_not_matter(inspect):
    image = np.where(DISC[..., None], plate(5), plate(6)[::-1, :, ::-1] // 2)
    image, disc = (cv2.resize(a.astype(np.uint8), None, fx=1.5, fy=1.5) for a in (image, DISC))
    assert inspect(image, disc > 0).damage < 0.5


def test_an_untaught_side_has_no_score(inspect):
    back = plate(5)
    back[DISC] = 215, 180, 90
    back[DISC & (np.arange(320) % 12 < 4)] = 90, 70, 40
    inspection = inspect(back, DISC)
    assert (inspection.damage, inspection.damaged) == (None, False)
    assert "from this side" in inspection.why_not
