"""Searches of only the changed part of a stream's frame, with the real networks."""

from plates import plate

from demo.sweets import AWAY, HOME, Sweets
from novelty_ros import Recogniser


def test_an_object_with_a_new_scratch_stays_one_object(shared_engine, tmp_path):
    with Recogniser(tmp_path / "store.db") as robot:
        for seed in range(2):
            robot.teach("plate", plate(seed), box=(90, 50, 140, 140))
        for result in robot.stream([plate(7)] * 2 + [plate(7, "scratch")] * 4, fps=5):
            (found,) = result.scene.objects
            assert (found.noun, found.mask.area > 15_000) == ("plate", True)


def test_an_object_is_not_found_twice_after_a_pan(shared_engine, tmp_path):
    story = Sweets()
    pan = [shot.image for shot in story.pan(HOME, AWAY)]
    # The pan is over before the next search is due, as on a slow processor.
    frames = [(n / 30, story.first_picture) for n in range(4)]
    frames += [(0.101 + n / 1000, image) for n, image in enumerate(pan)]
    frames += [(0.15 + n / 30, pan[-1]) for n in range(20)]
    with Recogniser(tmp_path / "store.db") as robot:
        *_, last = robot.stream(frames)
    boxes = [found.box for found in last.scene.objects]
    assert len(boxes) >= 3
    assert [sum(box.iou(other) > 0.5 for other in boxes) for box in boxes] == [1] * len(boxes)
