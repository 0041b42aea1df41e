"""The loss terms that are added to the cross-entropy, one per module."""

from collections.abc import Sequence

from novelty_ros.config.tuning.training import TrainingTuning
from novelty_ros.training.config import TrainConfig
from novelty_ros.training.image_loader import ImageLoader
from novelty_ros.training.losses.adversarial import AdversarialLoss
from novelty_ros.training.losses.base import LossTerm
from novelty_ros.training.losses.gaussianity import GaussianityLoss
from novelty_ros.training.losses.sentry import SentryLoss
from novelty_ros.training.losses.vat import VATLoss
from novelty_ros.training.model import FineTuneModel
from novelty_ros.training.samples import Sample


def build_loss_terms(
    config: TrainConfig,
    model: FineTuneModel,
    labelled: Sequence[Sample],
    unlabelled: Sequence[Sample],
    tuning: TrainingTuning,
) -> list[LossTerm]:
    """Return the loss terms that `config` asks for."""
    labelled_images, unlabelled_images = (
        ImageLoader(samples, model.network.input_size, model.device)
        for samples in (labelled, unlabelled)
    )
    terms: list[LossTerm] = [GaussianityLoss(config.gaussianity, model.stages.width)]
    if config.sentry:
        terms.append(
            SentryLoss(
                config.sentry, unlabelled_images, model.classifier.out_features, tuning.sentry
            )
        )
    if config.vat:
        terms.append(VATLoss(config.vat, unlabelled_images, tuning.vat))
    if config.adversarial:
        terms.append(AdversarialLoss(config.adversarial, labelled_images, tuning.adversarial))
    return terms
