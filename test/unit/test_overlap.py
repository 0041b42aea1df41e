"""The vectorised overlap searches must give exactly what plain loops over `Box` give."""

import numpy as np
import pytest

from novelty_ros.config.tuning.detection import ExternalSourceTuning, OcclusionTuning
from novelty_ros.detection.cropping import crop_window
from novelty_ros.detection.sources import find_duplicates
from novelty_ros.geometry.overlap import pairwise_overlap
from novelty_ros.tracking.frame_record import find_crowded
from novelty_ros.tracking.scheduling.occlusion import find_occluders
from novelty_ros.types.box import Box, Detection

IMAGE = np.zeros((200, 300, 3), np.uint8)


@pytest.fixture(params=[(0, 1), (1, 1), (2, 1), (40, 0.1), (40, 10), (150, 10)], ids=str)
def detections(request):
    """Random boxes on a grid. On a coarse one, many touch or lie exactly on a threshold."""
    (count, grid), random = request.param, np.random.default_rng(0)
    sides = np.round(random.uniform([-4, -4, 10, 10], [280, 180, 60, 60], (count, 4)) / grid) * grid
    classes, scores = [None, "", "cup"], [0.0, 0.45, 0.5, 0.9, 1.0]
    return [
        Detection(
            Box(*box),
            classes[random.integers(3)],
            scores[random.integers(5)],
            random.random() < 0.3,
        )
        for box in sides.tolist()
    ]


def test_iou_and_ios_equal_those_of_a_box_to_the_last_bit(detections):
    boxes = [detection.box for detection in detections]
    overlap = pairwise_overlap(boxes, others := boxes[::2])
    assert overlap.iou().tolist() == [[box.iou(other) for other in others] for box in boxes]
    assert overlap.ios().tolist() == [[box.ios(other) for other in others] for box in boxes]


@pytest.mark.filterwarnings("error")
def test_empty_and_enormous_boxes_give_no_warning():
    boxes = [Box(5, 5, 0, 0), Box(0, 0, 1e200, 1e200), Box(0, 0, 10, 10)]
    overlap = pairwise_overlap(boxes, boxes)
    assert overlap.iou()[[0, 2]].tolist() == [[0, 0, 0], [0, 0, 1]]
    assert overlap.ios()[[0, 2]].tolist() == [[0, 0, 0], [0, 1, 1]]


def test_crowded_boxes(detections):
    def is_crowded(one):
        measure = one.box.ios if one.low_confidence else one.box.iou
        return any(measure(other.box) > 0.15 for other in detections if other is not one)

    assert find_crowded(detections, 0.15) == list(map(is_crowded, detections))


def test_duplicate_boxes(detections):
    def is_duplicate(one):
        return any(
            0 < one.score < 0.9 * other.score
            and one.detected == other.detected
            and one.box.ios(other.box) > 0.5
            for other in detections
        )

    tuning = ExternalSourceTuning(duplicate_score_ratio=0.9, duplicate_ios=0.5)
    assert find_duplicates(detections, tuning) == list(map(is_duplicate, detections))


@pytest.mark.parametrize("margin", [0.1, 0.5])
def test_occluders(detections, margin):
    boxes, whole = [detection.box for detection in detections], Box.around(IMAGE)

    def occludes(other, box):
        rows, columns = crop_window(box, IMAGE, margin)
        crop = Box(columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start)
        is_held = box.count_edges_touching(whole) and not other.count_edges_touching(whole)
        area = (other.intersection(box) if is_held else other).area
        return other.intersection(crop).area and area < 0.6 * box.area

    expected = [[other for other in boxes if occludes(other, box)] for box in boxes]
    assert find_occluders(boxes, IMAGE, margin, OcclusionTuning(max_area_ratio=0.6)) == expected
