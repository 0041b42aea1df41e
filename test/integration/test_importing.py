"""`novelty learn` on data sets, and `novelty store upgrade`, with the real networks."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
import pytest
from samples import SMALL_BACKBONE, save

from novelty_ros.io.annotations import read_dataset
from novelty_ros.store import underived
from novelty_ros.store.lessons import Store

DISC, SQUARE = [60, 70, 100, 100], [240, 80, 80, 80]
WIDTH, HEIGHT = 400, 240


def drawn(*, swapped=False):
    image = np.random.default_rng(0).integers(195, 205, (HEIGHT, WIDTH, 3), np.uint8)
    cv2.circle(image, (110, 120), 50, (200, 30, 30), -1)
    image[80:160, 240:320] = 30, 60, 200
    return image[:, ::-1] if swapped else image


def write_coco(path, boxes, picture="a.png"):
    """Each box is its label, its sides and, for a crowd, a 1."""
    annotations = [
        {"image_id": 1, "category_id": label, "bbox": box, "iscrowd": bool(crowd)}
        for label, box, *crowd in boxes
    ]
    categories = [{"id": name, "name": name} for name in {box[0] for box in boxes}]
    images = [{"id": 1, "file_name": picture}]
    content = {"images": images, "categories": categories, "annotations": annotations}
    Path(path).write_text(json.dumps(content))


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch, shared_engine):
    monkeypatch.chdir(tmp_path)
    save(Path("d/a.png"), drawn())


def labels(store="db"):
    with closing(Store(Path(store), read_only=True)) as opened:
        return opened.labels()


def found_in_a_new_picture(novelty, store="db", *options):
    picture = save(Path("new.png"), drawn(swapped=True))
    status, printed, said = novelty(
        "classify", picture, "--store", store, "--regions", "objects", "--json", *options
    )
    assert status == 0, said
    objects = sorted(json.loads(printed)["objects"], key=lambda found: found["box"])
    return [found["label"] for found in objects], said


def test_the_three_formats_teach_the_same_and_a_second_import_adds_nothing(novelty):
    write_coco("d/_annotations.coco.json", [("disc", DISC), ("square", SQUARE)])
    said = novelty("learn", "d", "--store", "db")[2]
    assert said == "pictures learned into db: 1; boxes: 2; labels: 2 (lessons 1-3)\n"
    assert found_in_a_new_picture(novelty)[0] == ["square", "disc"]

    objects, rows = "", ""
    for number, (name, (x, y, w, h)) in enumerate([("disc", DISC), ("square", SQUARE)]):
        corners = (
            f"<xmin>{x + 1}</xmin><ymin>{y + 1}</ymin><xmax>{x + w}</xmax><ymax>{y + h}</ymax>"
        )
        objects += f"<object><name>{name}</name><bndbox>{corners}</bndbox></object>"
        fractions = np.divide([x + w / 2, y + h / 2, w, h], [WIDTH, HEIGHT] * 2)
        rows += f"{number} {' '.join(f'{value:f}' for value in fractions)}\n"
    save(Path("voc/a.png"), drawn()).with_suffix(".xml").write_text(
        f"<annotation>{objects}</annotation>"
    )
    save(Path("yolo/images/a.png"), drawn()).with_suffix(".txt").write_text(rows)
    Path("yolo/classes.txt").write_text("disc\nsquare\n")
    before = Path("db").read_bytes()
    for folder in "voc", "yolo":
        said = novelty("learn", folder, "--store", "db")[2]
        assert said.endswith(": 0; boxes: 0; labels: 2; 1 already in the store\n")
    assert Path("db").read_bytes() == before


def test_odd_boxes_and_classes_teach_no_label_and_do_not_stop_the_import(novelty):
    odd = [("square", SQUARE, 1), ("Unknown", [0, 0, 30, 30]), ("Background", [340, 0, 60, 60])]
    odd += [
        ("speck", [9, 200, 0.01, 0.01]),
        ("hair", [399.5, 0, 1e300, 1e300]),
        ("no", [5, 5, 0, 0]),
    ]
    write_coco("d/x.json", [("disc", DISC), ("disc", DISC), ("wire", [-50, 230, 999, 2]), *odd])
    status, _, said = novelty("learn", "d/x.json", "--store", "db")
    assert (status, labels()) == (0, {"disc": 1, "wire": 1, "background": 1}), said
    assert ("'unknown' names a state" in said, said.count("too thin")) == (True, 2)
    novelty("store", "export", "out", "--format", "coco", "--store", "db")
    (picture,) = read_dataset(Path("out")).pictures
    ignored = [one.label for one in picture.boxes if one.ignored]
    assert ignored == ["square", "unknown", "speck", "hair"]


def test_a_picture_with_more_boxes_than_a_frame_may_have_is_refused_at_once(novelty):
    write_coco("d/x.json", [("disc", DISC)] * 20_000)
    status, _, said = novelty("learn", "d/x.json", "--store", "db")
    assert (status, "20000 boxes; the limit is 1000" in said, Path("db").exists()) == (1, True, 0)


def test_a_coco_export_is_learned_back_and_a_close_up_teaches_no_background(novelty):
    write_coco("d/x.json", [("disc", DISC), ("square", SQUARE, 1)])
    save(Path("photos/square/1.png"), drawn()[60:180, 220:340])
    for source in "d/x.json", "photos":
        assert novelty("learn", source, "--store", "db", "--regions", "objects")[0] == 0
    assert novelty("store", "export", "out", "--format", "coco", "--store", "db")[0] == 0
    assert novelty("learn", "out", "--store", "copy")[0] == 0
    assert labels("copy") == labels() == {"disc": 1, "square": 1, "background": 1}
    assert found_in_a_new_picture(novelty, "copy")[0] == ["square", "disc"]


def test_reembedding_derives_the_cutouts_again(novelty):
    write_coco("d/x.json", [("disc", DISC), ("square", SQUARE)])
    novelty("learn", "d/x.json", "--store", "db")
    small = "--backbone", SMALL_BACKBONE
    assert novelty("store", "reembed", "--store", "db", *small)[0] == 0
    assert found_in_a_new_picture(novelty, "db", *small) == (["square", "disc"], "")


def test_the_objects_of_a_format_3_store_are_found_before_and_after_an_upgrade(novelty):
    save(Path("photos/disc/1.png"), drawn()[60:180, 50:170])
    save(Path("photos/square/1.png"), drawn()[72:168, 232:328])
    novelty("learn", "photos", "--store", "db")
    with closing(sqlite3.connect("db")) as db:
        db.executescript(
            "DROP TABLE scene_boxes; DROP TABLE scenes; DROP TABLE cutouts; PRAGMA user_version = 3"
        )
    shutil.copy("db", "old")
    found, said = found_in_a_new_picture(novelty)
    assert (found, "`novelty store upgrade`" in said) == (["square", "disc"], True)
    assert Path("db").read_bytes() == Path("old").read_bytes()
    for count in 2, 0:
        said = novelty("store", "upgrade", "--store", "db")[2]
        assert said == f"pictures outlined: {count}; db is up to date\n"
    with closing(Store(Path("db"))) as store:
        assert underived.find(store) == []
    assert novelty("store", "undo", "--store", "db")[2] == "undid lesson 2 (teach 'square')\n"
    assert found_in_a_new_picture(novelty) == ([None, "disc"], "")


def test_imported_background_hides_nothing_from_a_rule_that_selects_by_detected(novelty):
    """The detector takes the red disc for a stop sign."""
    write_coco("d/x.json", [("square", SQUARE), ("background", DISC)])
    novelty("learn", "d/x.json", "--store", "db")
    selectors = {"detected": "stop sign"}, {"state": "unknown"}
    rules = [{"name": str(keys), "count": keys | {"max": 0}} for keys in selectors]
    Path("rules.yaml").write_text(json.dumps({"rules": rules}))
    options = "--store", "db", "--regions", "objects", "--rules", "rules.yaml", "--json"
    photo = json.loads(novelty("classify", "d/a.png", *options)[1])
    assert [found["label"] for found in photo["objects"]] == ["square"]
    assert "stop sign" in [found["detected"] for found in photo["background_objects"]]
    assert [verdict["state"] for verdict in photo["verdicts"]] == ["violated", "ok"]
