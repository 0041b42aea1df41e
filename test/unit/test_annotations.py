"""The readers of COCO, YOLO and Pascal VOC."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from samples import save

from novelty_ros.errors import NoveltyError
from novelty_ros.io.annotations import LabelledBox, is_dataset, read_dataset
from novelty_ros.io.datasets import labelled_pictures
from novelty_ros.progress import Reporter
from novelty_ros.types.box import Box

MUG = LabelledBox("mug", Box(50, 25, 100, 50))
MUG_ROW = "0 0.5 0.5 0.5 0.5"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(files):
    """Write text files, and a picture of 200 x 100 pixels for each name whose text is None."""
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            save(Path(name), np.zeros((100, 200, 3), np.uint8))
        else:
            Path(name).write_text(text, encoding="utf-8")


def boxes_in(path, reporter=Reporter(), **options):
    pictures = read_dataset(Path(path), reporter, **options).pictures
    return {picture.path.name: list(picture.boxes) for picture in pictures}


def coco(image=(), category=(), **annotation):
    box = {"image_id": 1, "category_id": 7, "bbox": MUG.box}
    return json.dumps(
        {
            "images": [{"id": 1, "file_name": "a.jpg", "width": 200, "height": 100, **dict(image)}],
            "categories": [{"id": 7, "name": "mug", **dict(category)}],
            "annotations": [box | annotation],
        }
    )


def voc(xmin=51, more="", filename="a.jpg"):
    corners = f"<xmin>{xmin}</xmin><ymin>26</ymin><xmax>150</xmax><ymax>75</ymax>"
    return (
        f"<annotation><filename>{filename}</filename><size><width>200</width><height>100</height>"
        f"</size><object>{more}<name>mug</name><bndbox>{corners}</bndbox></object></annotation>"
    )


def yolo(row=MUG_ROW, settings="val: images\nnames: [mug]"):
    return {"d/data.yaml": settings, "d/images/a.jpg": None, "d/labels/a.txt": row}


LAYOUTS = {
    "coco": ("x.json", {"x.json": "\ufeff" + coco(image_id="1"), "a.jpg": None}),
    "coco from Windows": ("x.json", {"x.json": coco({"file_name": r"p\a.jpg"}), "p/a.jpg": None}),
    "coco's own": (
        "annotations/instances_val2017.json",
        {"annotations/instances_val2017.json": coco(), "val2017/a.jpg": None},
    ),
    "yolo": ("d/data.yaml", yolo()),
    "yolo's folder": ("d", yolo(settings="names: {0: mug}")),
    "yolo's pictures": ("d/images", yolo()),
    "yolo with a path": (
        "x.yaml",
        yolo() | {"x.yaml": "path: d\nval: [images]\ntest:\nnames: [mug]"},
    ),
    "yolo moved": ("d", yolo(settings="path: /content/gone\nval: images\nnames: [mug]")),
    "roboflow": ("d", yolo(settings="val: ../images\nnc: 1\nnames: ['mug']\nroboflow: {v: 1}")),
    "yolo list": ("d", yolo(settings="val: v.txt\nnames: [mug]") | {"d/v.txt": "./images/a.jpg\n"}),
    "yolo polygon": ("d", yolo("0 0.25 0.25 0.75 0.5 0.5 0.75")),
    "yolo pose": ("d", yolo(f"{MUG_ROW} 0.1 0.1", "val: images\nnames: [mug]\nkpt_shape: [1, 2]")),
    "yolo repeated": ("d", yolo(f"\ufeff{MUG_ROW}\r\n\r\n{MUG_ROW}\r\n")),
    "labelImg": ("d", {"d/classes.txt": "mug\n", "d/a.jpg": None, "d/a.txt": MUG_ROW}),
    "voc": ("d", {"d/Annotations/a.xml": voc(), "d/JPEGImages/a.jpg": None}),
    "voc renamed": ("d", {"d/a.xml": voc(filename="old.png"), "d/a.jpg": None}),
    "coco's folder": ("d", {"d/_annotations.coco.json": coco(), "d/a.jpg": None}),
    "coco's own folder": (
        "d",
        {f"d/annotations/{name}.json": coco() for name in ("instances_val2017", "captions_val2017")}
        | {
            "d/annotations/instances_train2017.json": coco(bbox=[1, 1, 1, 1]),
            "d/val2017/a.jpg": None,
        },
    ),
    "roboflow coco": (
        "d",
        {"d/valid/_annotations.coco.json": coco(), "d/valid/a.jpg": None}
        | {"d/train/_annotations.coco.json": coco(bbox=[1, 1, 1, 1]), "d/train/a.jpg": None},
    ),
    "roboflow voc": ("d", {"d/valid/a.xml": voc(), "d/valid/a.jpg": None, "d/train/b.jpg": None}),
    "voc devkit": ("d", {"d/VOC2007/Annotations/a.xml": voc(), "d/VOC2007/JPEGImages/a.jpg": None}),
    "yolo in an archive": ("z", {f"z/{name}": text for name, text in yolo().items()}),
    "yolo's other yaml": (
        "d",
        {"d/mugs.yaml": "train: images\nnames: [mug]", "d/images/a.jpg": None}
        | {"d/labels/a.txt": MUG_ROW},
    ),
    "yolo splits inside": (
        "d",
        {"d/classes.txt": "mug", "d/images/val/a.jpg": None, "d/labels/val/a.txt": MUG_ROW}
        | {"d/images/train/b.jpg": None},
    ),
    "yolo splits outside": (
        "d",
        {"d/classes.txt": "mug", "d/valid/images/a.jpg": None, "d/valid/labels/a.txt": MUG_ROW}
        | {"d/train/images/b.jpg": None},
    ),
    "darknet": ("d", {"d/obj.names": "mug", "d/obj/a.jpg": None, "d/obj/a.txt": MUG_ROW}),
    "voc part": ("a.xml", {"a.xml": voc(more="<part><name>ear</name></part>"), "a.jpg": None}),
}


@pytest.mark.parametrize(("given", "files"), LAYOUTS.values(), ids=LAYOUTS)
def test_every_layout_gives_the_same_box(given, files):
    write(files)
    assert boxes_in(given) == {"a.jpg": [MUG]}
    assert is_dataset(Path(given)) or given == "d/images"


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"d/images/a.jpg": None, "d/labels/a.txt": MUG_ROW}, "no data.yaml or classes.txt"),
        ({"d/train/images/a.jpg": None, "d/train/labels/a.txt": MUG_ROW}, "no data.yaml"),
        ({"d/train/a.jpg": None, "d/train/_annotations.csv": "filename,xmin"}, "no data.yaml"),
        ({"d/pics/a.jpg": None, "d/teach.json": coco(), "d/dev.json": coco()}, "several JSON"),
        ({"d/pics/a.jpg": None, "d/pics/a.json": '{"shapes": []}'}, "not a COCO file"),
        ({"d/images/a.jpg": None, "d/labels/a.txt": ""}, "not to show the labels images;"),
        ({"d/train/a.jpg": None, "d/valid/a.jpg": None}, "not to show the labels train, valid;"),
        ({"d/train/images/a.jpg": None, "d/val/images/a.jpg": None}, "the labels images;"),
        ({"d/test/mug/a.jpg": None, "d/valid/mug/a.jpg": None}, "no split called 'train'"),
    ],
)
def test_a_data_set_that_cannot_be_read_is_never_learned_as_its_folders(novelty, files, cause):
    write(files)
    status, _, said = novelty("learn", "d", "--store", "db")
    assert (status, cause in said, Path("db").exists()) == (1, True, False), said


@pytest.mark.parametrize(
    ("labels", "others"),
    [
        (["train"], {}),
        (
            ["car", "labels", "train"],
            {"d/labels/notes.txt": "1 roll", "d/camera.xml": "<storage/>"},
        ),
        (["mug", "nut"], {"d/mug/a.xml": voc(), "d/info.json": '{"by": "me"}'}),
    ],
)
def test_a_folder_for_each_label_is_no_data_set(labels, others):
    write({f"d/{label}/a.jpg": None for label in labels} | others)
    assert not is_dataset(Path("d"))
    assert list(labelled_pictures(Path("d"), Reporter()).values()) == labels


def test_folders_for_labels_may_be_inside_splits():
    write(dict.fromkeys(["d/train/mug/a.jpg", "d/valid/nut/a.jpg", "d/extras/a.jpg"]))
    for split, label in (None, "mug"), ("val", "nut"), ("valid", "nut"):
        assert list(labelled_pictures(Path("d"), Reporter(), split).values()) == [label]


def test_a_class_that_is_named_after_a_state_is_ignored_and_reported():
    write({"x.json": coco(category={"name": "Unknown"}), "a.jpg": None})
    said = []
    assert [one.ignored for one in boxes_in("x.json", Reporter(said.append))["a.jpg"]] == [True]
    assert "'unknown' names a state" in said[0]


def test_crowd_and_difficult_boxes_are_marked():
    write({"x.json": coco(iscrowd=1), "a.xml": voc(more="<difficult>1</difficult>"), "a.jpg": None})
    assert boxes_in("x.json")["a.jpg"] == [MUG._replace(crowd=True)]
    assert boxes_in("a.xml")["a.jpg"] == [MUG._replace(difficult=True)]


def test_what_is_left_out_is_reported():
    write(yolo("0 0.5 0.5 0 0.5") | {"d/images/b.jpg": None, "d/images/c.jpg": "junk"})
    said = []
    assert boxes_in("d", Reporter(said.append)) == {"a.jpg": [], "b.jpg": []}
    assert read_dataset(Path("d")).skipped == 1
    for cause in "2 pictures have no label file", "has no area", "skipped d/images/c.jpg":
        assert cause in "\n".join(said)


def test_a_split_is_chosen():
    write(yolo(settings="train: images/b.jpg\nval: images/a.jpg\nnames: ['no', 007]"))
    write({"d/images/b.jpg": None, "d/labels/b.txt": "1 0.5 0.5 0.5 0.5"})
    assert boxes_in("d") == {"a.jpg": [MUG._replace(label="no")]}
    assert boxes_in("d", default_splits=["train"]) == {"b.jpg": [MUG._replace(label="007")]}
    with pytest.raises(NoveltyError, match="no split called 'test'; it has train, val"):
        boxes_in("d", split="test")
    for name, split in ("a", "val"), ("b", "test"):
        write({f"v/Annotations/{name}.xml": voc(), f"v/JPEGImages/{name}.jpg": None})
        write({f"v/ImageSets/Main/{split}.txt": name})
    assert [*boxes_in("v"), *boxes_in("v", split="test")] == ["a.jpg", "b.jpg"]


def test_boxes_refer_to_the_picture_after_its_exif_rotation():
    write(yolo() | {"d/x.json": coco(), "d/raw.json": coco({"width": 100, "height": 200})})
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (100, 200)).save("d/images/a.jpg", exif=exif)
    assert boxes_in("d") == boxes_in("d/x.json") == {"a.jpg": [MUG]}
    with pytest.raises(NoveltyError, match=r"raw\.json says .* 100 x 200 .* EXIF"):
        boxes_in("d/raw.json")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("x.json", "{\n,", "x.json:2: not valid JSON"),
        ("x.json", "[]", "x.json is not a COCO file"),
        ("x.json", coco(bbox=[1, 2, -3, 4]), "x.json: annotations[0].bbox[2]"),
        ("x.json", coco(bbox=[float("nan"), 2, 3, 4]), "finite"),
        ("x.json", coco(bbox=[300, 2, 3, 4]), "x.json: a box of 'mug' in a.jpg lies outside"),
        ("x.json", coco(image_id=2), "no image has the id 2"),
        ("x.json", coco(category_id=2), "no category has the id 2"),
        ("x.json", coco(category={"name": " "}), "annotations[0]: the label is empty"),
        ("x.json", coco({"file_name": "b.jpg"}), "x.json: the picture b.jpg does not exist"),
        ("x.json", coco({"width": 400}), "400 x 100 pixels, but it is 200 x 100"),
        ("a.xml", "<annotation>", "a.xml: not valid XML"),
        ("a.xml", "<annotations/>", "a.xml is not Pascal VOC"),
        ("a.xml", voc("5,5"), "a.xml: object 1: <bndbox/xmin> is '5,5'"),
        ("a.xml", voc(160), "less than xmin"),
        ("b.xml", voc(filename="b.jpg"), "b.xml: its picture b.jpg"),
        ("d/data.yaml", "val: images", "data.yaml:1: `names` is missing"),
        ("d/data.yaml", "val: gone\nnames: [mug]", "data.yaml: d/gone does not exist"),
        ("d/data.yaml", "val: images\nnc: 2\nnames: [mug]", "nc is 2"),
        ("d/data.yaml", "val: ../a.jpg\nnames: [mug]", "no picture has a label file"),
        ("d/labels/a.txt", "\n1 0.5 0.5 0.5 0.5", "a.txt:2: class 1 is not among"),
        ("d/labels/a.txt", "0 50 25 100 50", "a.txt:1: coordinates must be from 0 to 1"),
        ("d/labels/a.txt", "0 nan 0.5 0.5 0.5", "a.txt:1: coordinates"),
        ("d/labels/a.txt", f"{MUG_ROW} 0.9", "a.txt:1: the row has 6 numbers"),
        ("d/labels/a.txt", "0 0,5 0,5 0,5 0,5", "a.txt:1: expected numbers"),
        ("x.csv", "", "x.csv is not a data set"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(name, text, cause):
    write(yolo() | {"a.jpg": None, name: text})
    with pytest.raises(NoveltyError) as refusal:
        boxes_in("d" if name.startswith("d/") else name)
    assert cause in str(refusal.value)
