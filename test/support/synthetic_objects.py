"""Synthetic embeddings of similar objects, for tests of calibration and of the audit."""

import numpy as np
from samples import unit

from novelty_ros.types.embeddings import View


class World:
    """Synthetic objects that differ in 16 of 64 dimensions. Some views are noisier than others."""

    def __init__(self, variety=0.5):
        self.random, self.variety = np.random.default_rng(0), variety
        self.things = np.eye(64)[20] + np.pad(
            self.random.normal(0, 0.12, (80, 16)), [(0, 0), (0, 48)]
        )

    def views(self, thing, count):
        noise = self.random.normal(0, self.variety / 8, (count, 64))
        noise *= self.random.lognormal(0, 0.25, (count, 1))
        return [View(unit(row), row.tobytes()) for row in self.things[thing] + noise]

    def lessons(self, things=40, each=25):
        return [(str(thing), seen) for thing in range(things) for seen in self.views(thing, each)]

    def results(self, model, things=range(40)):
        return [
            model.recognise(seen.embedding) for thing in things for seen in self.views(thing, 50)
        ]
