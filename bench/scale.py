"""The real nodes on a store of 1,000 labels, with 10,000 examples and with 100,000."""

import argparse
import re
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from demo.rig import Rig
from novelty_ros.config.settings import DEFAULT_BACKBONE
from novelty_ros.io.datasets import pictures_in
from novelty_ros.io.decoding import decode_file
from novelty_ros.learning.recent_views import Target
from novelty_ros.models.backbone import Backbone
from novelty_ros.ros import topics
from novelty_ros.ros.teach_client import teach_request
from novelty_ros.store.lessons import Store
from novelty_ros.types.embeddings import View

LABELS, LESSONS = 1000, 20
CROP_BYTES = 25_000
FRAME_PERIOD = 0.1


def fill(path, examples, space, dimensions):
    """With made-up embeddings and crops of the real sizes, a lesson each."""
    random = np.random.default_rng(0)
    means = random.normal(size=(LABELS, dimensions))
    with closing(Store(path)) as store:
        for _ in range(examples // LABELS):
            embeddings = (means + 0.5 * random.normal(size=means.shape)).astype(np.float32)
            embeddings /= np.linalg.norm(embeddings, axis=1, keepdims=True)
            with store.transaction(writes=True):
                for label, embedding in enumerate(embeddings):
                    store.add(
                        f"part {label}", [View(embedding, random.bytes(CROP_BYTES))], space, 0
                    )


def show_until(rig, photo, happened):
    deadline = time.monotonic() + 30
    while not happened():
        assert time.monotonic() < deadline, rig.log("learner")
        rig.show(photo)
        next_frame = time.monotonic() + FRAME_PERIOD
        while time.monotonic() < next_frame and not happened():
            rig.spin(0.002)
    return time.monotonic()


def lesson(rig, scenes, photo, label):
    """Seconds from the call to its reply, and to the first scene with the label."""
    settled = time.monotonic() + 1.5
    show_until(rig, photo, lambda: time.monotonic() > settled)
    start = time.monotonic()
    reply = rig.teacher.call_async(teach_request(label, Target(scenes[-1].objects[0].id)))
    # Caller and camera share this process, and a frame sent at once can overwrite the request in
    # Fast DDS's shared memory. It would be sent again up to 3 s later.
    rig.spin(FRAME_PERIOD / 2)
    replied = show_until(rig, photo, reply.done)
    assert reply.result().success, reply.result().message
    seen = show_until(rig, photo, lambda: scenes[-1].objects[0].label == label)
    return replied - start, seen - start


def measure(folder, photos):
    with closing(Rig(folder)) as rig:
        models, start = rig.listen(topics.MODEL, keep=1), time.monotonic()
        rig.start("learner", store=str(folder / "store.db"))
        rig.until(lambda: models, "the model", timeout=300)
        start_up = time.monotonic() - start
        rig.start("perception", regions="frame")
        scenes = rig.listen(topics.SCENE, keep=1)
        rig.plug_in_camera()
        show_until(rig, photos[0], lambda: scenes and scenes[-1].taught)
        times = [lesson(rig, scenes, photo, f"photo {n}") for n, photo in enumerate(photos)]
        status = Path(f"/proc/{rig.processes['learner'].pid}/status").read_text()
        start = time.monotonic()
        undo = topics.UNDO.type.Request(lesson=1)
        assert rig.call(rig.node.create_client(*topics.UNDO), undo).success
        undone = time.monotonic() - start
    reply, effect = np.transpose(times)
    return (
        f"start-up {start_up:.1f} s, "
        f"peak memory {int(re.search(r'VmHWM:[^0-9]+([0-9]+)', status)[1]) / 1024:.0f} MiB, "
        f"a lesson {np.median(reply):.2f} s, "
        f"to its effect {np.median(effect):.2f} s (at most {effect.max():.2f}), undo {undone:.1f} s"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that has coco128/")
    data = parser.parse_args().data

    backbone = Backbone(DEFAULT_BACKBONE)
    photos = list(map(decode_file, pictures_in(data / "coco128/images")[:LESSONS]))
    for examples in (10_000, 100_000):
        with TemporaryDirectory() as folder:
            store = Path(folder, "store.db")
            fill(store, examples, backbone.space, len(backbone.embed_whole(photos[0])))
            size = f"{store.stat().st_size / 2**30:.1f} GiB"
            print(f"{examples} examples, {size}: {measure(Path(folder), photos)}", flush=True)


if __name__ == "__main__":
    main()
