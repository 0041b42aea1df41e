"""`novelty classify --regions objects` and `novelty evaluate`, on drawn pictures."""

import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from pycocotools import mask as coco
from samples import save

RULE = "one \x1b[2J[b]disc"
DISC = [60, 70, 100, 100]


def drawn(*centres):
    image = np.random.default_rng(0).integers(195, 205, (240, 400, 3), np.uint8)
    for x in centres:
        cv2.circle(image, (x, 120), 50, (200, 30, 30), -1)
    return image


@pytest.fixture(autouse=True)
def photos(novelty, shared_engine, tmp_path, monkeypatch):
    """A store that knows the disc, a rule, and photos of one disc, two discs and nothing."""
    monkeypatch.chdir(tmp_path)
    save(Path("lessons/disc/1.png"), drawn(110))
    assert novelty("learn", "lessons", "--store", "db", "--regions", "objects")[0] == 0
    save(Path("photos/a/1.png"), drawn(110))
    save(Path("photos/b/1.png"), drawn(110, 290))
    save(Path("photos/b/1.jpg"), np.zeros((240, 400, 3), np.uint8))
    rule = {"name": RULE, "count": {"label": "disc", "equals": 1}, "for": 60}
    Path("rules.yaml").write_text(json.dumps({"rules": [rule]}))


def test_classify_gives_each_picture_its_own_objects_and_verdicts(novelty):
    options = "--store", "db", "--regions", "objects", "--rules", "rules.yaml"
    status, printed, _ = novelty("classify", "photos", *options, "--json", "--out", "out")
    one, black, two = map(json.loads, printed.splitlines())
    assert (status, list(one)) == (
        0,
        ["path", "objects", "verdicts", "blind", "background_objects"],
    )
    assert [(found["id"], found["label"]) for found in two["objects"]] == [(1, "disc"), (2, "disc")]
    assert one["objects"][0]["box"] == pytest.approx(DISC, abs=6)
    disc = coco.decode(one["objects"][0]["mask"]) > 0
    assert np.mean(disc != (drawn(110)[..., 1] < 99)) < 0.005
    states = [line["verdicts"][0]["state"] for line in (one, black, two)]
    assert (states, one["blind"], bool(black["blind"])) == (["ok", "no_data", "violated"], None, 1)
    written = {str(file) for file in Path("out").rglob("*.jpg")}
    assert written == {f"out/{name}.annotated.jpg" for name in ("a/1.png", "b/1.png", "b/1.jpg")}

    text = novelty("classify", "photos/a", *options)[1]
    assert text.startswith("photos/a/1.png: 1 object\n  #1 disc (novelty 0.")
    assert "\n  ok: one \\x1b[2J[b]disc: " in text

    copy = "out/a/1.png.annotated.jpg"
    for inputs, out in (["photos"], "photos/a/new"), (["photos"], "db"), ([copy], copy):
        assert novelty("classify", *inputs, *options, "--out", out)[:2] == (1, "")
    save(Path("out/a/1.png"), drawn())
    said = novelty("classify", "out/a/1.png", copy, *options, "--out", "out/a")[2]
    assert "would write into the input" in said
    assert novelty("classify", "photos", "--store", "db", "--rules", "rules.yaml")[0] == 2


def test_evaluate_reports_mistakes_and_leaves_the_store_alone(novelty):
    dataset = {
        "images": [{"id": name, "file_name": f"photos/{name}/1.png"} for name in "ab"],
        "categories": [{"id": 1, "name": "DISC"}],
        "annotations": [{"image_id": name, "category_id": 1, "bbox": DISC} for name in "ab"],
    }
    Path("set.json").write_text(json.dumps(dataset))
    before, command = Path("db").read_bytes(), ["evaluate", "set.json", "--rules", "rules.yaml"]
    status, printed, _ = novelty(*command, "--store", "db", "--out", "out", "--json")
    metrics = json.loads(printed)
    assert (status, metrics["overall"]["f1"], metrics["exact_pictures"]) == (0, 0.8, 1)
    assert metrics["confusions"] == [{"labelled": None, "seen": "disc", "count": 1}]
    assert metrics["rules"][RULE]["false_rejects"] == 1
    assert Path("out/report.html").read_text().count("<img") == 1
    assert "one \\x1b[2J[b]disc  1 " in novelty(*command, "--store", "db")[1]
    assert Path("db").read_bytes() == before

    assert novelty(*command, "--store", "gone") == (1, "", "error: the store gone does not exist\n")
    assert not Path("gone").exists()
