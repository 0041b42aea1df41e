"""The threaded runner's order of work, on a clock and a worker that the test advances."""

from functools import partial
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest
from samples import SPACE, learned, ns, view

from novelty_ros.config.settings import PerceptionSettings
from novelty_ros.config.tuning.pipeline import RunnerTuning
from novelty_ros.errors import NoveltyError
from novelty_ros.io.frame import RecordedFrame
from novelty_ros.models.engine import InferenceEngine
from novelty_ros.pipeline.camera import CameraPipeline
from novelty_ros.pipeline.live_camera import PendingInference
from novelty_ros.pipeline.queries import BackgroundQuery, PlaceQuery
from novelty_ros.pipeline.single_picture import PictureTask
from novelty_ros.pipeline.threaded import ThreadedRunner
from novelty_ros.pipeline.workers import InlineWorker
from novelty_ros.types.box import Box, Point

SETTINGS = PerceptionSettings(regions="frame")


def picture(thing):
    """Return a coarse random pattern. Its first pixel tells the stand-in backbone what it is."""
    cells = np.random.default_rng(thing).integers(0, 256, (8, 8, 3), np.uint8)
    image = cells.repeat(8, axis=0).repeat(8, axis=1)
    image[0, 0, 0] = thing
    return image


class Harness:
    """A runner with two cameras. It is also their listener, the worker and the backbone."""

    space = SPACE

    def __init__(self, tuning=RunnerTuning()):
        self.now, self.model_ready, self.error = 0.0, True, None
        self.batches, self.scenes, self.broken, self._work = [], [], [], None
        self.runner = ThreadedRunner(
            InferenceEngine(self), self, lambda: self.now, lambda: self.model_ready, tuning
        )
        ids = count(1)
        for name in ("front", "rear"):
            self.runner.add_camera(CameraPipeline(name, SETTINGS, SPACE, ids), self)
        self.runner.set_model(learned([(f"thing {n}", view(n)) for n in range(4)]))

    @property
    def busy(self):
        return self._work is not None

    def start(self, *work):
        self._work = work

    def finish_work(self):
        work, self._work = self._work, None
        InlineWorker().start(*work)

    def embed_crops(self, crops):
        self.batches.append([int(crop.picture.pixels[0, 0, 0]) for crop in crops])
        if self.error:
            raise self.error
        return [view(thing) for thing in self.batches[-1]]

    def on_frame(self, *_):
        pass

    def on_sighting(self, _):
        pass

    def on_scene(self, output):
        self.scenes.append((output.scene.camera, str(output.scene.objects[0].recognition)))

    def on_broken_frame(self, error, announced):
        self.broken.append(str(error))

    def show(self, camera, thing, decode=None, after_s=1):
        self.now += after_s
        frame = RecordedFrame(ns(self.now), 0, decode or (lambda: picture(thing)))
        self.runner.add_frame(camera, frame)

    def ask(self, thing):
        task = PictureTask(RecordedFrame(0, 0, lambda: picture(thing)), SETTINGS, SPACE, count(1))
        reply = SimpleNamespace(outcome=None)
        self.runner.add_picture(
            lambda: PendingInference(task.request(None), partial(setattr, reply, "outcome"))
        )
        return reply

    def views(self, image, boxes):
        return [view(int(image[0, 0, 0]))]

    def query(self, query):
        answers = []
        self.runner.add_query(query, "front", answers.append)
        return answers


def test_a_scene_waits_for_its_own_inference():
    harness = Harness()
    harness.show("front", 1)
    assert harness.scenes == []
    harness.finish_work()
    assert harness.scenes == [("front", "thing 1")]


@pytest.mark.parametrize(
    ("period_s", "inference_s", "waits"), [(0.03, 0.1, False), (0.1, 0.05, True), (0.2, 1, True)]
)
def test_a_scene_does_not_wait_if_a_stream_outruns_the_networks(period_s, inference_s, waits):
    harness = Harness()
    harness.show("front", 1)
    harness.now += inference_s
    harness.finish_work()
    for _ in range(12):
        harness.show("front", 1, after_s=period_s)
        while harness.busy:
            harness.finish_work()
    harness.scenes.clear()
    harness.show("front", 2, after_s=period_s)
    assert harness.scenes == ([] if waits else [("front", "pending")])
    harness.finish_work()
    assert harness.scenes == [("front", "thing 2" if waits else "pending")]


def test_frames_do_not_queue_and_all_cameras_share_one_batch():
    harness = Harness()
    for camera, thing in [("front", 0), ("front", 1), ("front", 2), ("rear", 3)]:
        harness.show(camera, thing)
    assert harness.scenes == [("front", "pending")] * 2
    harness.finish_work(), harness.finish_work()
    assert harness.batches == [[0], [2, 3]]
    assert harness.scenes[2:] == [("front", "thing 2"), ("rear", "thing 3")]


def test_single_pictures_take_turns_with_the_cameras():
    harness = Harness()
    harness.show("front", 0)
    harness.ask(10), harness.ask(11)
    harness.show("front", 1)
    while harness.busy:
        harness.finish_work()
    assert harness.batches == [[0], [10], [1], [11]]


def test_a_picture_waits_a_while_for_the_model_and_only_so_many_may_wait():
    harness = Harness(RunnerTuning(model_wait_s=2, max_waiting_pictures=1))
    harness.model_ready = False
    reply = harness.ask(1)
    with pytest.raises(NoveltyError, match="1 pictures are waiting"):
        harness.ask(2)
    harness.now = 1.9
    harness.runner.dispatch()
    assert not harness.busy
    harness.now = 2
    harness.runner.dispatch()
    harness.finish_work()
    assert len(reply.outcome().found) == 1


def test_any_error_costs_one_frame():
    harness = Harness()
    harness.show("front", 0, decode=lambda: 1 / 0)
    harness.error = RuntimeError("CUDA error")
    harness.show("front", 1)
    harness.finish_work()
    harness.error = None
    harness.show("front", 2)
    harness.finish_work()
    assert harness.broken == ["ZeroDivisionError('division by zero')", "RuntimeError('CUDA error')"]
    assert harness.scenes == [("front", "thing 2")]


def test_a_query_is_about_the_frame_with_its_stamp_and_takes_turns_with_the_cameras():
    harness = Harness()
    harness.show("front", 1)
    answers = harness.query(PlaceQuery(Box(0, 0, 20, 20), stamp=ns(1)))
    harness.show("front", 2), harness.show("front", 3)
    assert (answers, len(harness.scenes)) == ([], 2)
    harness.finish_work(), harness.finish_work()
    assert answers[0].result().view.jpeg == view(1).jpeg
    harness.finish_work()
    assert harness.batches == [[1], [3]]


def test_a_point_on_a_tracked_object_and_a_refusal_need_no_turn():
    harness = Harness()
    harness.show("front", 1), harness.finish_work(), harness.show("rear", 2)
    assert harness.busy
    assert harness.query(PlaceQuery(Point(5, 5)))[0].result().found == (1, ns(1))
    for query, cause in [
        (PlaceQuery(Point(64, 5)), "outside the frame of 64 by 64"),
        (PlaceQuery(Box(50, 0, 20, 20)), "reaches outside"),
        (PlaceQuery(Box(5, 5, 2, 20)), "a side under 4"),
        (PlaceQuery(Box(5, 5, 9, 9), found_only=True), "no object is in that box"),
        (PlaceQuery(Point(5, 5), stamp=ns(7)), "no frame stamped 7.000"),
        (BackgroundQuery(1), "only with `regions: objects`"),
    ]:
        with pytest.raises(NoveltyError, match=cause):
            harness.query(query)[0].result()


def test_only_so_many_queries_may_wait():
    harness = Harness(RunnerTuning(max_waiting_queries=1))
    harness.show("front", 1)
    assert harness.query(query := PlaceQuery(Box(0, 0, 20, 20))) == []
    assert "1 lessons are waiting" in str(harness.query(query)[0].exception())
