"""Whether a lesson's views are fit to learn, and whether its label can be meant."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from novelty_ros.errors import NoveltyError
from novelty_ros.learning.learner import Learner
from novelty_ros.types.arrays import Floats
from novelty_ros.types.embeddings import EmbeddingSpace, View
from novelty_ros.types.labels import BACKGROUND, label_key, split_attribute

SIDE = 64
"""Sharpness is judged at this size, so that a small, distant view does not count as blurred."""
BLANK = 2.5
"""The standard deviation, in grey levels, under which a crop shows nothing."""
BLURRED = 0.45
"""As a share of the sharpness of the lesson's sharper views."""
THE_SAME = 0.15
"""In radii. So near to an example, a view is that very thing and no look-alike."""
MUCH_NEARER = 2.0
"""How many times as far, in d², its own label must be as the other."""


class ValidatedViews(NamedTuple):
    views: list[View]
    left_out: Counter[str]
    """By reason."""

    @property
    def remark(self) -> str:
        reasons = ", ".join(f"{count} {reason}" for reason, count in self.left_out.items())
        return f"; left out {reasons}" if reasons else ""


def validate_views(
    label: str, views: Sequence[View], space: EmbeddingSpace, learner: Learner, *, force: bool
) -> ValidatedViews:
    """Raises a refusal, which says that `force` would overrule it."""
    if force or label == BACKGROUND:
        return ValidatedViews(list(views), Counter())
    faults = _faults(views)
    if not (clear := [view for view, fault in zip(views, faults, strict=True) if not fault]):
        raise NoveltyError("the view is blank; show the object, or use force if that is meant")

    learner.store.check_space(space)
    rivals = [contradicted(label, view.embedding, learner) for view in clear]
    others = Counter(filter(None, rivals))
    if 2 * others.total() > len(clear):
        raise NoveltyError(
            f"this looks like {others.most_common()[0][0]!r}, not {label!r}; "
            "use force if it is meant, or undo the lesson that was wrong"
        )
    left_out = Counter(filter(None, faults)) + Counter({f"of {k!r}": n for k, n in others.items()})
    return ValidatedViews(
        [view for view, rival in zip(clear, rivals, strict=True) if not rival], left_out
    )


def contradicted(label: str, view: Floats, learner: Learner) -> str | None:
    """The other label that the view is firmly known by."""
    model, statistics = learner.model, learner.statistics
    if not (model and statistics and (classifier := model.classifier_for(label))):
        return None
    if attribute := split_attribute(label):
        statistics = statistics.attributes[label_key(attribute[0])]
    names, ((distances,), _, (ratios,)) = statistics.lda.labels, classifier.scores(view[None])
    keys = list(map(label_key, names))
    if ratios[best := int(distances.argmin())] > 1 or keys[best] == label_key(label):
        return None
    if label_key(label) in keys and not attribute:
        own = keys.index(label_key(label))
        is_firm = ratios[own] > 1 and distances[own] > MUCH_NEARER * distances[best]
    else:  # A new label may well be a look-alike, and a known thing may have a new value.
        theirs = np.stack([example.embedding for example in statistics.sample[names[best]]])
        is_firm = np.linalg.norm(theirs - view, axis=1).min() < THE_SAME * statistics.space.radius
    return names[best] if is_firm else None


def _faults(views: Sequence[View]) -> list[str | None]:
    contrast, detail = np.array([_contrast_and_detail(view.jpeg) for view in views]).T
    shown, sharpness = contrast >= BLANK, detail / np.maximum(contrast, BLANK)
    least = BLURRED * np.quantile(sharpness[shown], 0.75) if shown.any() else 0
    return [
        "blank" if not is_shown else "blurred" if sharp < least else None
        for is_shown, sharp in zip(shown, sharpness, strict=True)
    ]


def _contrast_and_detail(jpeg: bytes) -> tuple[float, float]:
    if (crop := cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)) is None:
        return 0, 0
    small = cv2.resize(crop, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    spreads = (cv2.meanStdDev(one)[1].max() for one in (small, cv2.Laplacian(small, cv2.CV_32F)))
    return float(next(spreads)), float(next(spreads))
