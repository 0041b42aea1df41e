"""Selects which of the recently seen views go into a lesson.

Every list of views here has the latest view first.
"""

from dataclasses import replace
from itertools import compress

import numpy as np

from novelty_ros.config.tuning.learning import ViewSelectionTuning
from novelty_ros.errors import NoveltyError
from novelty_ros.learning.model import Model, recognise_views
from novelty_ros.learning.sampling import farthest_point_sample, medoid
from novelty_ros.types.embeddings import Sighting, View
from novelty_ros.types.labels import BACKGROUND


def distance(one: View, other: View) -> float:
    """Return the Euclidean distance between the embeddings of two views."""
    return float(np.linalg.norm(one.embedding - other.embedding))


def is_near_copy(one: View, other: View, max_distance: float) -> bool:
    """Return whether two views have nearly the same crop and, if they have any, the same cutout."""
    if one.cutout and other.cutout:
        if np.linalg.norm(one.cutout.embedding - other.cutout.embedding) >= max_distance:
            return False
        if one.length.differs_from(other.length):
            return False
    elif one.cutout or other.cutout:
        return False
    return distance(one, other) < max_distance


def describe_ids(ids: list[int]) -> str:
    """Return a phrase for a message, such as "object 7" or "2 objects (7, 8)"."""
    if len(ids) > 1:
        return f"{len(ids)} objects ({', '.join(map(str, ids))})"
    return f"object {ids[0]}" if ids else "no object"


def without_outliers(views: list[View], radius: float, tuning: ViewSelectionTuning) -> list[View]:
    """Return the views that are near the medoid, which is the object's most typical view.

    In an outlier, a hand may have covered the object, or the box may have drifted off it.
    """
    embeddings = np.stack([view.embedding for view in views])
    distances = np.linalg.norm(embeddings - embeddings[medoid(embeddings)], axis=1)
    return list(compress(views, distances <= tuning.outlier_distance * radius))


def since_last_change(views: list[View], radius: float, tuning: ViewSelectionTuning) -> list[View]:
    """Return the views since the last sudden or large change of appearance.

    Before that change, the track may have followed a similar object.
    """
    embeddings = np.stack([view.embedding for view in views])
    steps = np.linalg.norm(np.diff(embeddings, axis=0, prepend=embeddings[:1]), axis=1)
    smooth = steps <= tuning.same_object_distance * radius
    near = np.linalg.norm(embeddings - embeddings[0], axis=1) <= tuning.outlier_distance * radius
    return list(compress(views, np.logical_and.accumulate(near & smooth)))


def varied_views(views: list[View], radius: float, tuning: ViewSelectionTuning) -> list[View]:
    """Return a diverse subset that starts with the latest view, and has no near copies."""
    embeddings = np.stack([view.embedding for view in views])
    count, min_distance = tuning.max_views_per_lesson, tuning.duplicate_distance * radius
    return [views[index] for index in farthest_point_sample(embeddings, [0], count, min_distance)]


def without_background(sightings: list[Sighting], model: Model | None) -> list[Sighting]:
    """Return the sightings with only the objects that the user sees: those not background.

    Raise NoveltyError if there are objects, but all of them are background.
    """
    shown = [
        replace(s, views={i: v for i, v in s.views.items() if _label(v, s, model) != BACKGROUND})
        for s in sightings
    ]
    if not any(s.views for s in shown) and (ids := [i for s in sightings for i in s.views]):
        raise NoveltyError(
            f"all in view is background: {describe_ids(ids)}; give an id to name one"
        )
    return shown


def unknown_views(sightings: list[Sighting], model: Model | None) -> list[View]:
    """Return the views that the model gives no label, or raise NoveltyError if there is none.

    Known objects are left out, because otherwise one call could turn them all into background.
    """
    views = [v for s in sightings for v in s.views.values() if not _label(v, s, model)]
    if not views:
        raise NoveltyError("nothing in view is unknown; give the id of a known object to hide it")
    return views


def _label(view: View, sighting: Sighting, model: Model | None) -> str | None:
    usable = model if model and model.space == sighting.space else None
    return recognise_views(usable, [view]).label
