"""The figures and the report of an evaluation, on made-up scenes."""

from dataclasses import astuple
from pathlib import Path

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from samples import monitor_of, save, scene, seen_as

from novelty_ros.evaluation.html_report import MAX_PICTURES, write_report
from novelty_ros.evaluation.matching import confidence
from novelty_ros.evaluation.metrics import compute_metrics
from novelty_ros.evaluation.run import compare
from novelty_ros.io.annotations import LabelledBox, LabelledPicture
from novelty_ros.types.box import Box
from novelty_ros.types.scene import Regions


def slot(number):
    return Box(20 * number, 0, 10, 10)


def result(labelled, seen, *rules, path=Path("a.png"), **more):
    """Compare two rows of labels, which stand in the same slots. None leaves a slot empty."""
    boxes = [
        LabelledBox(label, slot(n)) if isinstance(label, str) else label
        for n, label in enumerate(labelled)
        if label
    ]
    things = [
        {"name": name, "box": slot(n)} if isinstance(name, str) else name
        for n, name in enumerate(seen)
        if name
    ]
    seen_scene = scene(*things, regions=Regions.OBJECTS, **more)
    picture = LabelledPicture(path, tuple(boxes))
    return compare(picture, seen_scene, monitor_of(*rules), {"mug", "bolt"})


def confusions(metrics):
    return {(c.labelled, c.seen): c.count for c in metrics.confusions}


def test_each_kind_of_mistake_is_counted():
    metrics = compute_metrics(
        [
            result([" MUG", "bolt", "background", "colour=red"], ["mug", "bolt"]),
            result(["mug", "bolt", "bolt", "bolt"], ["mug", "mug", "unknown", None, "bolt"]),
        ]
    )
    assert astuple(metrics.overall)[:6] == (6, 5, 3, 3 / 5, 3 / 6, 6 / 11)
    assert astuple(metrics.labels["mug"])[:6] == (2, 3, 2, 2 / 3, 1, 4 / 5)
    assert (metrics.found, metrics.exact_pictures) == (5 / 6, 1)
    pairs = ("bolt", "mug"), ("bolt", "unknown"), ("bolt", None), (None, "bolt")
    assert confusions(metrics) == dict.fromkeys(pairs, 1)


@pytest.mark.parametrize(("widths", "correct"), [([20], 1), ([20.1], 0), ([10, 11], 1)])
def test_a_box_is_matched_once_from_half_overlap(widths, correct):
    seen = [{"name": "mug", "box": Box(0, 0, width, 10)} for width in widths]
    assert compute_metrics([result(["mug"], seen)]).overall.correct == correct


def test_strangers_are_counted_apart_from_recall():
    twice = {"name": "mug", "box": slot(1)}
    seen = ["mug", "unknown", "unknown", "bolt", None, "unknown", twice]
    metrics = compute_metrics([result(["mug", "cat", "Cat", "dog", "dog"], seen), result([], [])])
    assert astuple(metrics.strangers) == (["cat", "dog"], 4, 2 / 4, 2 / 4, 1 / 2)
    assert (metrics.overall.recall, metrics.overall.precision, metrics.found) == (1, 1 / 3, 4 / 5)
    pairs = ("cat", "mug"), ("dog", "bolt"), ("dog", None), (None, "unknown")
    assert confusions(metrics) == dict.fromkeys(pairs, 1)


def test_crowd_and_difficult_boxes_count_for_nothing():
    crowd = LabelledBox("mug", Box(0, 0, 50, 10), crowd=True)
    difficult = [LabelledBox("bolt", slot(n), difficult=True) for n in (3, 4)]
    metrics = compute_metrics([result([crowd, *difficult], ["mug", "mug", "unknown", "bolt"])])
    assert astuple(metrics.overall) == (0, 0, 0, None, None, None, None)
    assert (metrics.exact_pictures, metrics.confusions) == (1, [])


def test_each_outcome_of_a_rule_is_counted():
    rule, one, two = "{count: {label: mug, equals: 2}, for: 9}", ["Mug"], ["mug", "mug"]
    cases = [(two, two)] + [(one, one)] * 2 + [(one, two)] * 3 + [(two, one)] * 4
    results = [result(*case, rule) for case in cases]
    results += [result(two, [], rule, blind="it is black")] * 5
    results += [result([LabelledBox("mug", slot(0), crowd=True)], one, rule)] * 6
    metrics = compute_metrics(results)
    assert (astuple(metrics.rules["it"]), metrics.blind) == ((1, 2, 3, 4, 5, 6), 5)


@pytest.mark.parametrize(
    ("rule", "state"),
    [
        ("count: {state: unknown, max: 0}", "violated"),
        ("count: {detected: mug, max: 0}", "violated"),
        ("{count: {max: 0}, zone: [100, 0, 9, 9]}", "ok"),
        ("{count: {max: 0}, when: {count: {detected: person, max: 0}}}", "no_data"),
        ("attribute: {label: mug, has: {colour: red}}", "no_data"),
        ("velocity: {label: mug, max: 1, unit: px/s}", "no_data"),
    ],
)
def test_the_true_verdict_uses_only_what_the_labels_say(rule, state):
    (pair,) = result(["mug", "cat"], [], rule, attributes=("colour=red",)).verdicts
    assert pair.true.state == state


@pytest.mark.parametrize("seed", range(5))
def test_average_precision_equals_that_of_pycocotools(seed):
    random, labels = np.random.default_rng(seed), ["mug", "bolt", "nut"]
    results, truth, detections = [], [], []
    for image in range(25):
        boxes, things = [], []
        for _ in range(random.integers(8)):
            crowd, label = random.random() < 0.2, str(random.choice(labels))
            box = np.array([*random.uniform(0, 60, 2), *random.uniform(20, 40, 2)])
            boxes.append(LabelledBox(label, Box(*box * [1, 1, 1 + crowd, 1 + crowd]), crowd))
            for _ in range(random.integers(3)):
                name = label if random.random() < 0.8 else str(random.choice(labels))
                seen = seen_as(random.integers(10) / 20, **{name: 1.0})  # Scores are often equal.
                things.append({"name": seen, "box": Box(*box + random.normal(0, 3, 4))})
        results.append(result(boxes, things, taught=labels))
        truth += [
            {"image_id": image, "category_id": labels.index(b.label), "iscrowd": int(b.crowd)}
            | {"bbox": list(b.box), "area": b.box.area}
            for b in boxes
        ]
        detections += [
            {"image_id": image, "category_id": labels.index(found.recognition.label)}
            | {"bbox": list(found.box), "score": confidence(found)}
            for found in results[-1].scene.objects
        ]
    reference = COCO()
    reference.dataset = {
        "info": {},
        "images": [{"id": image} for image in range(25)],
        "categories": [{"id": number} for number in range(3)],
        "annotations": [box | {"id": number} for number, box in enumerate(truth, start=1)],
    }
    reference.createIndex()
    evaluation = COCOeval(reference, reference.loadRes(detections), "bbox")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()

    metrics = compute_metrics(results)
    assert metrics.overall.known < len(detections), "no object fell on a crowd"
    assert metrics.overall.ap50 == pytest.approx(evaluation.stats[1], abs=1e-9)
    expected = evaluation.eval["precision"][0, :, :, 0, -1].mean(axis=0)
    assert [metrics.labels[label].ap50 for label in labels] == pytest.approx(expected, abs=1e-9)


def test_the_report_keeps_text_as_text_and_is_bounded(tmp_path):
    path = save(tmp_path / "<i>\x1b.png", np.zeros((40, 2000, 3), np.uint8))
    rule = f"{{name: <u>{'x' * 5000}, count: {{max: 0}}}}"
    results = [result(["<script>"] * 15, [], rule, path=path)] * (MAX_PICTURES + 5)
    write_report(tmp_path / "report.html", "<em>", compute_metrics(results), results)
    page = (tmp_path / "report.html").read_text()
    for text in "<script", "<i>", "<u>", "<em>", "\x1b", "x" * 500:
        assert text not in page
    assert "&lt;script&gt;: missed" in page
    assert page.count("<img") == page.count("and 4 more") == MAX_PICTURES


def test_a_blind_picture_is_never_exact():
    results = [result([], []), result([], [], blind="it is black")]
    assert compute_metrics(results).exact_pictures == 1
