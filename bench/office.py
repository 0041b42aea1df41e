"""Teach one catalogue photo a class, and adapt on half of the webcam's pictures, unlabelled."""

import argparse
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from embedded import as_view, embeddings, judged, teach

from novelty_ros.config.settings import DEFAULT_BACKBONE
from novelty_ros.io.datasets import pictures_in
from novelty_ros.io.decoding import decode_file
from novelty_ros.learning import self_training
from novelty_ros.learning.learner import Learner
from novelty_ros.models.backbone import Backbone
from novelty_ros.store.lessons import Store

DRAWS, IMBALANCE = 5, 10
CASES = {
    "as they come": {},
    "skewed": {"skewed": True},
    "half never taught": {"taught": 5},
    "and two taught ones absent": {"taught": 5, "absent": 2},
}


class Office:
    def __init__(self, data):
        self.backbone = Backbone(DEFAULT_BACKBONE)
        self.catalogue, webcam = (
            {f.name: pictures_in(f) for f in sorted((data / "office10" / domain).iterdir())}
            for domain in ("amazon", "webcam")
        )
        self.webcam, self.truth, self._files, self._committees = {}, {}, {}, {}
        for label, files in webcam.items():
            self.webcam[label] = list(map(as_view, embeddings(self.backbone, files)))
            self.truth |= dict.fromkeys(self.webcam[label], label)
            self._files |= zip(self.webcam[label], files, strict=True)

    def poll(self, view):
        if view not in self._committees:
            self._committees[view] = self.backbone.committee(decode_file(self._files[view]))
        return self._committees[view]

    def draw(self, random, taught=10, absent=0, skewed=False):
        labels, pool, test = random.permutation(list(self.webcam)).tolist(), [], []
        for rank, label in enumerate(labels):
            views = random.permutation(self.webcam[label]).tolist()
            share = (rank >= absent) * IMBALANCE ** (-skewed * rank / 9)
            pool += views[: round(share * (len(views) // 2))]
            test += views[len(views) // 2 :]
        photos = [random.choice(self.catalogue[label]) for label in labels[:taught]]
        lessons = labels[:taught], embeddings(self.backbone, photos)
        methods = {"not adapted": lambda *_: [], "every pseudo-label": every, "ours": self.ours}
        return {name: self.tried(method, lessons, pool, test) for name, method in methods.items()}

    def ours(self, learner, views):
        pool = self_training.ViewPool(len(views), self.backbone.space.radius)
        for view in views:
            if self_training.is_promising(learner.model, view):
                pool.add(view)
        return self_training.choose(learner.model, learner.statistics, list(pool.views), self.poll)

    def tried(self, method, lessons, pool, test):
        with TemporaryDirectory() as folder, closing(Store(Path(folder, "store.db"))) as store:
            teach(store, *lessons, self.backbone.space)
            learner = Learner(store)
            self_training.learn(learner, chosen := method(learner, pool), 0)
        best, _, novelty = judged(learner.model, [view.embedding for view in test])
        truth = np.array([self.truth[view] for view in test])
        ours, known = np.isin(truth, lessons[0]), novelty <= 0.5
        return [
            np.mean(((best == truth) & known)[ours]),
            np.mean((best == truth)[ours]),
            np.mean(~known[~ours]) if not ours.all() else np.nan,
            len(chosen),
            sum(self.truth[view] != label for label, view in chosen),
            sum(self.truth[view] not in lessons[0] for _, view in chosen),
        ]


def every(learner, views):
    labels, *_ = judged(learner.model, [view.embedding for view in views])
    return list(zip(labels.tolist(), views, strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that has office10/")
    office = Office(parser.parse_args().data)
    print(
        "| | | named right | first candidate right | others unknown | learned | wrong | foreign |"
    )
    for case, options in CASES.items():
        draws = [office.draw(np.random.default_rng(seed), **options) for seed in range(DRAWS)]
        for method in draws[0]:
            means = np.mean([draw[method] for draw in draws], axis=0)
            cells = [f"{m:.1%} |" for m in means[:3]] + [f"{m:.1f} |" for m in means[3:]]
            print(f"| {case} | {method} |", *cells)


if __name__ == "__main__":
    main()
