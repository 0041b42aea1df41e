"""Kill the learner node at random moments while it is being taught. Is any lesson lost?"""

import argparse
import random
import signal
import time
from contextlib import closing
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from demo.rig import Rig
from novelty_ros.learning.recent_views import Target
from novelty_ros.ros import topics
from novelty_ros.ros.support import learner_messages
from novelty_ros.ros.teach_client import teach_request
from novelty_ros.store.lessons import Store
from novelty_ros.types.embeddings import EmbeddingSpace, Sighting, View

SPACE = EmbeddingSpace("00", 224, "made up", "none", 1.0)
CROP_BYTES = 25_000


def sighting(number):
    made_up = np.random.default_rng(number)
    embedding = made_up.normal(size=64).astype(np.float32)
    view = View(
        embedding / np.linalg.norm(embedding), b"\xff\xd8%b\xff\xd9" % made_up.bytes(CROP_BYTES)
    )
    return Sighting(number, "camera", "run", SPACE, {number: view}, number)


def one_life(rig, views, numbers, store):
    """Teach without a pause until the kill. Returns the labels that were acknowledged."""
    rig.start("learner", store=str(store))
    acknowledged, kill_at, give_up = [], None, time.monotonic() + 60
    while time.monotonic() < (kill_at or give_up):
        number = next(numbers)
        views.publish(learner_messages.sighting_message(sighting(number)))
        reply = rig.teacher.call_async(teach_request(str(number), Target(number), force=True))
        patience = kill_at or time.monotonic() + 0.3
        while not reply.done() and time.monotonic() < patience:
            rig.spin(0.0005)
        if reply.done() and reply.result().success:
            acknowledged.append(str(number))
            kill_at = kill_at or time.monotonic() + random.uniform(0, 0.15)
    rig.stop("learner", signal.SIGKILL)
    assert kill_at, f"the learner acknowledged nothing:\n{rig.log('learner')}"
    return acknowledged


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    kills = parser.parse_args().kills

    random.seed(0)
    with TemporaryDirectory() as folder, closing(Rig(Path(folder))) as rig:
        store, views = Path(folder, "store.db"), rig.node.create_publisher(*topics.VIEWS)
        numbers, acknowledged, mid_write = count(1), set(), 0
        for _ in range(kills):
            acknowledged.update(one_life(rig, views, numbers, store))
            mid_write += Path(f"{store}-journal").exists()
        with closing(Store(store)) as opened:
            lost = acknowledged - set(opened.labels())
    print(f"{kills} kills, {mid_write} of them in the middle of a write")
    print(f"{len(acknowledged)} lessons acknowledged, {len(lost)} lost")


if __name__ == "__main__":
    main()
