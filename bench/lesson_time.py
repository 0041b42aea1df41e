"""From one more example to a first answer with it, at 200 classes: ours and Avalanche's SLDA."""

import argparse
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from bird_rivals import Avalanche
from birds import Birds, labelled
from embedded import as_view, teach

from novelty_ros.config.settings import DEFAULT_BACKBONE
from novelty_ros.learning.cross_validation import cross_validate
from novelty_ros.learning.fit import fit_model
from novelty_ros.learning.learner import Learner
from novelty_ros.models.backbone import Backbone
from novelty_ros.replay.timing import StageTimer
from novelty_ros.store.lessons import Example, Store

LESSONS = 50


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that has cub200/ and flowers17/")
    birds = Birds(Backbone(DEFAULT_BACKBONE), parser.parse_args().data)
    (examples, labels), rival, stages = labelled(birds.train), Avalanche(), StageTimer()
    rival.learn(examples, labels)
    with TemporaryDirectory() as scratch, closing(Store(Path(scratch, "store.db"))) as store:
        teach(store, labels, examples, birds.space)
        learner = Learner(store)
        held_out = cross_validate(learner.statistics)

        def in_memory(label, view):
            mark = view[:8].tobytes()
            statistics = learner.statistics.learn([Example(str(label), mark, mark, view)])
            fit_model(statistics, learner.settings, held_out, learner.model.classifier).recognise(
                view
            )

        def with_the_store(label, view):
            learner.teach(str(label), [as_view(view)], birds.space, 0)

        def avalanche(label, view):
            rival.learn(view[None], np.array([label]))
            rival.judge(view[None])

        for way in (in_memory, with_the_store, avalanche):
            time.sleep(0.5)
            for label in range(LESSONS):
                stages.timed(way.__name__, way)(label, birds.test[label][0])
    print(*stages.table(LESSONS), sep="\n")
    *ours, theirs = map(np.median, stages.seconds.values())
    print(
        f"{theirs / ours[0]:.1f} times as fast in memory, and {theirs / ours[1]:.1f} with the store"
    )


if __name__ == "__main__":
    main()
