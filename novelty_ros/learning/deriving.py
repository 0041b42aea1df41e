"""From evidence to a model."""

import numpy as np

from novelty_ros.learning import calibration
from novelty_ros.learning.evidence import Evidence
from novelty_ros.learning.held_out import HeldOut
from novelty_ros.learning.model import Classifier, Model
from novelty_ros.learning.scorer import Scorer
from novelty_ros.settings import LearnerSettings


def derive(evidence: Evidence, settings: LearnerSettings, held_out: HeldOut) -> Model | None:
    """None if nothing is taught."""
    space, lda = evidence.space, evidence.lda
    if not lda.counts:
        return Model(space, None, np.stack(evidence.background)) if evidence.background else None
    limits, trust = calibration.limits(lda, held_out, space.radius, settings.false_alarm_rate)
    classifier = Classifier(
        lda.labels,
        Scorer.fit(lda, space.radius, settings.scorer),
        limits.astype(np.float32),
        trust.astype(np.float32),
        calibration.temperature(held_out, space.radius),
    )
    background = np.array(evidence.background, np.float32).reshape(-1, len(lda.products))
    return Model(space, classifier, background)
