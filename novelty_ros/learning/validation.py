"""Checks a lesson before it is learned: the quality of its views, and whether its label fits."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from novelty_ros.config.tuning.learning import ValidationTuning
from novelty_ros.errors import NoveltyError
from novelty_ros.learning.learner import Learner
from novelty_ros.types.embeddings import EmbeddingSpace, View
from novelty_ros.types.labels import BACKGROUND, label_key, split_attribute


class ValidatedViews(NamedTuple):
    """The views of a lesson that passed validation, and a count of those that did not."""

    views: list[View]
    left_out: Counter[str]
    """The number of rejected views, by reason."""

    @property
    def remark(self) -> str:
        """A suffix for the reply that says which views were left out. It is empty if none was."""
        reasons = ", ".join(f"{count} {reason}" for reason, count in self.left_out.items())
        return f"; left out {reasons}" if reasons else ""


def validate_views(
    label: str,
    views: Sequence[View],
    space: EmbeddingSpace,
    learner: Learner,
    *,
    force: bool,
    tuning: ValidationTuning | None = None,
) -> ValidatedViews:
    """Return the views that are not blank, blurred or clearly of another label.

    Raise NoveltyError if all views are blank, or if most are of another label. With `force`, and
    for background, every view passes. `tuning` defaults to that of the learner.
    """
    if force or label == BACKGROUND:
        return ValidatedViews(list(views), Counter())
    tuning = tuning or learner.tuning.validation
    defects = _image_defects(views, tuning)
    if not (clear := [view for view, defect in zip(views, defects, strict=True) if not defect]):
        raise NoveltyError("the view is blank; show the object, or use force if that is meant")

    learner.store.check_space(space)
    conflicts = [_conflicting_label(label, view, learner, tuning) for view in clear]
    others = Counter(filter(None, conflicts))
    if 2 * others.total() > len(clear):
        raise NoveltyError(
            f"this looks like {others.most_common()[0][0]!r}, not {label!r}; "
            "use force if it is meant, or undo the lesson that was wrong"
        )
    left_out = Counter(filter(None, defects)) + Counter({f"of {k!r}": n for k, n in others.items()})
    return ValidatedViews(
        [view for view, conflict in zip(clear, conflicts, strict=True) if not conflict], left_out
    )


def _conflicting_label(
    label: str, view: View, learner: Learner, tuning: ValidationTuning
) -> str | None:
    """Return another label that the model confidently gives the view, or None."""
    if not (learner.model and learner.statistics):
        return None
    model, embedding = learner.model.part_for(view)
    statistics = learner.statistics.cutouts if view.cutout else learner.statistics
    if not (model and statistics and (classifier := model.classifier_for(label))):
        return None
    if attribute := split_attribute(label):
        statistics = statistics.attributes[label_key(attribute[0])]
    names, ((distances,), _, (ratios,)) = statistics.lda.labels, classifier.scores(embedding[None])
    keys = list(map(label_key, names))
    if ratios[best := int(distances.argmin())] > 1 or keys[best] == label_key(label):
        return None
    if label_key(label) in keys and not attribute:
        own = keys.index(label_key(label))
        confident = (
            ratios[own] > 1 and distances[own] > tuning.contradiction_ratio * distances[best]
        )
    else:
        # A new label may be for a similar object, and a known object may get a new attribute
        # value. So only a near duplicate of an example, of the same size, counts as a conflict.
        max_distance = tuning.duplicate_distance * statistics.space.radius
        confident = any(
            np.linalg.norm(example.embedding - embedding) < max_distance
            and not (example.cutout and example.cutout.length.differs_from(view.length))
            for example in statistics.sample[names[best]]
        )
    return names[best] if confident else None


def _image_defects(views: Sequence[View], tuning: ValidationTuning) -> list[str | None]:
    """Return "blank", "blurred" or None for each view."""
    measures = [_contrast_and_detail(view.jpeg, tuning.crop_side_px) for view in views]
    contrast, detail = np.array(measures).T
    visible = contrast >= tuning.min_contrast
    sharpness = detail / np.maximum(contrast, tuning.min_contrast)
    quantile = tuning.reference_sharpness_quantile
    reference = np.quantile(sharpness[visible], quantile) if visible.any() else 0
    min_sharpness = tuning.min_relative_sharpness * reference
    return [
        "blank" if not is_visible else "blurred" if value < min_sharpness else None
        for is_visible, value in zip(visible, sharpness, strict=True)
    ]


def _contrast_and_detail(jpeg: bytes, side_px: int) -> tuple[float, float]:
    """Return the standard deviations of the resized crop and of its Laplacian, in grey levels."""
    if (crop := cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)) is None:
        return 0, 0
    small = cv2.resize(crop, (side_px, side_px), interpolation=cv2.INTER_AREA)
    laplacian = cv2.Laplacian(small, cv2.CV_32F)
    return float(cv2.meanStdDev(small)[1].max()), float(cv2.meanStdDev(laplacian)[1].max())
