import cv2
import numpy as np
import pytest
from samples import learned

from novelty_ros.models.colour_histogram import colour_histogram
from novelty_ros.types.box import Box

RED, GREEN, BLUE = (200, 40, 40), (40, 170, 60), (40, 70, 200)
WHITE, BLACK = (225, 225, 225), (25, 25, 25)


def mug(paint, table=(150, 140, 130), turned=0):
    image = np.full((224, 224, 3), table, np.uint8)
    cv2.ellipse(image, (160, 112), (40 - 8 * turned, 40), 0, 0, 360, paint, 14)
    cv2.rectangle(image, (40, 45 + 3 * turned), (160, 185), paint, cv2.FILLED)
    cv2.ellipse(image, (100, 45 + 3 * turned), (60, 10 + 4 * turned), 0, 0, 360, (90, 90, 90), -1)
    return image


def with_gain(image, gain):
    return np.clip(image * np.array(gain), 0, 255).astype(np.uint8)


def colour_distance(one, other):
    return np.linalg.norm(colour_histogram(one) - colour_histogram(other))


@pytest.mark.parametrize("paint", [RED, GREEN, BLUE, WHITE])
def test_hues_are_the_objects_and_not_the_lights_or_the_tables(paint):
    others = [with_gain(mug(paint), gain) for gain in (0.6, 1.3, (1.06, 1, 0.94), (0.94, 1, 1.06))]
    others += [mug(paint, table) for table in [(230, 200, 40), (120, 30, 140)]]
    assert max(colour_distance(mug(paint), other) for other in others) < 0.4
    other_paints = {RED, GREEN, BLUE, WHITE, BLACK} - {paint}
    assert min(colour_distance(mug(paint), mug(other)) for other in other_paints) > 0.7


@pytest.mark.parametrize("shape", [(1, 1, 3), (2, 900, 3)])
@pytest.mark.parametrize("value", [0, 255])
def test_any_crop_has_hues(shape, value):
    assert np.linalg.norm(colour_histogram(np.full(shape, value, np.uint8))) == pytest.approx(1)


def test_one_thing_in_three_colours_is_three_labels_in_any_light(backbone):
    paints = {"red": RED, "green": GREEN, "blue": BLUE}
    whole = [Box.around(mug(RED))]
    lessons = [(n, *backbone.views(mug(paints[n], turned=t), whole)) for t, n in enumerate(paints)]
    model = learned(lessons, backbone.space)
    for name, paint in paints.items():
        for gain in (0.6, (1.1, 1, 0.9)):
            assert model.recognise(backbone.embed_whole(with_gain(mug(paint), gain))).label == name
