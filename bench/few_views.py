"""Teach ETH-80 objects from a few views. Are their other views known, and other things not?"""

import argparse
from pathlib import Path

import altering
import numpy as np
from embedded import embeddings, judged, model_of
from pasting import eth80
from sklearn.metrics import roc_auc_score

from novelty_ros.config.settings import DEFAULT_BACKBONE
from novelty_ros.models.backbone import Backbone

SEEDS = 20
LIGHTS = altering.unchanged, altering.dimmer, altering.brighter, altering.warmer, altering.cooler
RELIT = slice(None, None, 4)
"""The views that are also seen in the other lights."""


class Trials:
    def __init__(self, backbone, kinds):
        self.backbone, self.kinds = backbone, kinds
        self.objects = [pictures for kind in kinds.values() for pictures in kind]

    def views(self, pictures, *altered):
        return embeddings(self.backbone, pictures, *altered)

    def teach(self, things, count, random):
        """Some views of each thing, labelled by its place. Also gives which were not taught."""
        untaught = [random.permutation(len(views)) >= count for views in things]
        examples = [views[~rest] for views, rest in zip(things, untaught, strict=True)]
        labels = np.repeat(range(len(things)), count)
        return model_of(labels, np.concatenate(examples), self.backbone.space), untaught

    def four_kinds(self, random, count):
        """Lost, caught, and lost in each other light."""
        order = [self.kinds[kind] for kind in random.permutation(sorted(self.kinds))]
        taught = [kind[random.integers(len(kind))] for kind in order[:4]]
        things = list(map(self.views, taught))
        model, untaught = self.teach(things, count, random)
        sets = [
            _only(things, untaught),
            np.concatenate([self.views(pictures) for kind in order[4:] for pictures in kind]),
        ]
        for light in LIGHTS:
            relit = [self.views(pictures[RELIT], light) for pictures in taught]
            sets.append(_only(relit, [rest[RELIT] for rest in untaught]))
        return [_unknown(model, views) for views in sets]

    def look_alikes(self, random):
        """Half the objects are taught. Accuracy, AUROC against the other half, and false alarms."""
        things = [self.views(self.objects[i]) for i in random.permutation(len(self.objects))]
        half = len(things) // 2
        model, untaught = self.teach(things[:half], 5, random)
        labels, _, known = judged(model, _only(things[:half], untaught))
        *_, strange = judged(model, np.concatenate(things[half:]))
        truth = np.repeat(range(half), [rest.sum() for rest in untaught])
        area = roc_auc_score([0] * len(known) + [1] * len(strange), [*known, *strange])
        return np.mean(labels.astype(int) == truth), area, np.mean(known > 0.5)

    def twins(self, random, coloured):
        """Four coloured objects. Right with their twins taught, and twins caught if not."""
        chosen = [coloured[i] for i in random.permutation(len(coloured))[:4]]
        things = [self.views(pictures) for pictures in chosen]
        twins = [self.views(pictures, altering.twin) for pictures in chosen]
        model, untaught = self.teach(things + twins, 5, random)
        labels, *_ = judged(model, _only(things + twins, untaught))
        truth = np.repeat(range(8), [rest.sum() for rest in untaught])
        caught = _unknown(self.teach(things, 5, random)[0], np.concatenate(twins))
        return np.mean(labels.astype(int) == truth), caught


def _only(things, wanted):
    return np.concatenate([views[rest] for views, rest in zip(things, wanted, strict=True)])


def _unknown(model, views):
    *_, novelty = judged(model, views)
    return np.mean(novelty > 0.5)


def averaged(trial, *arguments):
    return np.mean(
        [trial(np.random.default_rng(seed), *arguments) for seed in range(SEEDS)], axis=0
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that has eth80/ and eth80_masks/")
    parser.add_argument("--backbone", default=DEFAULT_BACKBONE)
    parser.add_argument("--tuning", action="store_true", help="use the objects numbered 3 and 5")
    arguments = parser.parse_args()

    backbone = Backbone(arguments.backbone)
    trials = Trials(backbone, eth80(arguments.data, arguments.tuning))
    for count in (1, 5):
        lost, caught, *relit = averaged(trials.four_kinds, count)
        lights = ", ".join(f"{f.__name__} {n:.1%}" for f, n in zip(LIGHTS, relit, strict=True))
        print(f"views taught: {count}, lost {lost:.1%}, caught {caught:.1%}; lost when {lights}")

    coloured = list(filter(altering.is_coloured, trials.objects))
    right, caught = averaged(trials.twins, coloured)
    print(
        f"{len(coloured)} coloured objects: right {right:.1%}, untaught twins caught {caught:.1%}"
    )

    pools = [trials]
    if not arguments.tuning:
        tuning = eth80(arguments.data, tuning=True)
        pools.append(Trials(backbone, {k: tuning[k] + trials.kinds[k] for k in tuning}))
    for pool in pools:
        accuracy, area, alarms = averaged(pool.look_alikes)
        print(
            f"look-alikes among {len(pool.objects)} objects: accuracy {accuracy:.3f}, "
            f"AUROC {area:.3f}, false alarms {alarms:.1%}"
        )


if __name__ == "__main__":
    main()
