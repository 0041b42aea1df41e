"""What is added to the cross-entropy, one term a file."""

from collections.abc import Sequence

from novelty_ros.training.config import TrainConfig
from novelty_ros.training.image_loader import Pictures
from novelty_ros.training.losses.adversarial import AdversarialLoss
from novelty_ros.training.losses.base import LossTerm
from novelty_ros.training.losses.gaussianity import GaussianityLoss
from novelty_ros.training.losses.sentry import SentryLoss
from novelty_ros.training.losses.vat import VATLoss
from novelty_ros.training.model import FineTuneModel
from novelty_ros.training.samples import Sample


def terms_of(
    config: TrainConfig,
    model: FineTuneModel,
    labelled: Sequence[Sample],
    unlabelled: Sequence[Sample],
) -> list[LossTerm]:
    ours, others = (
        Pictures(some, model.network.input_size, model.device) for some in (labelled, unlabelled)
    )
    terms: list[LossTerm] = [GaussianityLoss(config.gaussianity, model.stages.width)]
    if config.sentry:
        terms.append(SentryLoss(config.sentry, others, model.classifier.out_features))
    if config.vat:
        terms.append(VATLoss(config.vat, others))
    if config.adversarial:
        terms.append(AdversarialLoss(config.adversarial, ours))
    return terms
