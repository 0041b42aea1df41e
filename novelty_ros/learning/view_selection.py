"""Which of the views that were seen go into a lesson. Lists of views have the latest first."""

from dataclasses import replace
from itertools import compress

import numpy as np

from novelty_ros.errors import NoveltyError
from novelty_ros.learning.model import Model, recognise
from novelty_ros.types.embeddings import Sighting, View
from novelty_ros.types.labels import BACKGROUND

NEAR_COPY = 0.1
"""Views closer than this share of the backbone's radius are kept, and taught, as one."""
ALIKE = 0.5
"""Views closer than this share of it show the same thing, a moment apart."""
TYPICAL = 0.75
"""Views farther than this share of it from an object's usual look may show something else."""
MAX_VIEWS_A_LESSON = 16


def distance(one: View, other: View) -> float:
    return float(np.linalg.norm(one.embedding - other.embedding))


def listed(ids: list[int]) -> str:
    if len(ids) > 1:
        return f"{len(ids)} objects ({', '.join(map(str, ids))})"
    return f"object {ids[0]}" if ids else "no object"


def typical(views: list[View], radius: float) -> list[View]:
    """Less those in which, say, a hand covered the object or its box slid off it."""
    embeddings = np.stack([view.embedding for view in views])
    usual = embeddings[np.argmax(embeddings @ embeddings.mean(axis=0))]
    return list(compress(views, np.linalg.norm(embeddings - usual, axis=1) <= TYPICAL * radius))


def like_the_latest(views: list[View], radius: float) -> list[View]:
    """Back to the last sudden or large change, before which it may have been a look-alike."""
    embeddings = np.stack([view.embedding for view in views])
    steps = np.linalg.norm(np.diff(embeddings, axis=0, prepend=embeddings[:1]), axis=1)
    near = np.linalg.norm(embeddings - embeddings[0], axis=1) <= TYPICAL * radius
    return list(compress(views, np.logical_and.accumulate(near & (steps <= ALIKE * radius))))


def spread(views: list[View], radius: float) -> list[View]:
    """The first view, then each time the one least like those already taken."""
    embeddings = np.stack([view.embedding for view in views])
    to_taken = np.full(len(views), np.inf)
    taken: list[View] = []
    while len(taken) < MAX_VIEWS_A_LESSON and to_taken.max() >= NEAR_COPY * radius:
        taken.append(views[int(to_taken.argmax())])
        to_taken = np.minimum(to_taken, np.linalg.norm(embeddings - taken[-1].embedding, axis=1))
    return taken


def without_background(sightings: list[Sighting], model: Model | None) -> list[Sighting]:
    """The objects that the user is shown."""
    shown = [
        replace(s, views={i: v for i, v in s.views.items() if _label(v, s, model) != BACKGROUND})
        for s in sightings
    ]
    if not any(s.views for s in shown) and (ids := [i for s in sightings for i in s.views]):
        raise NoveltyError(f"all in view is background: {listed(ids)}; give an id to name one")
    return shown


def not_known(sightings: list[Sighting], model: Model | None) -> list[View]:
    """What has a name keeps it, or one call could hide every taught object."""
    views = [v for s in sightings for v in s.views.values() if not _label(v, s, model)]
    if not views:
        raise NoveltyError("nothing in view is unknown; give the id of a known object to hide it")
    return views


def _label(view: View, sighting: Sighting, model: Model | None) -> str | None:
    return recognise(
        model if model and model.space == sighting.space else None, view.embedding
    ).label
