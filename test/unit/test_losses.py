"""Tests the loss terms on a linear model, for which the right answers can be derived."""

import numpy as np
import pytest
import torch

from novelty_ros.config.tuning.training import AdversarialTuning, VATTuning
from novelty_ros.training.losses.adversarial import AdversarialLoss, pgd_attack
from novelty_ros.training.losses.base import Batch
from novelty_ros.training.losses.sentry import SentryLoss, entropy
from novelty_ros.training.losses.vat import VATLoss


class LinearModel(torch.nn.Module):
    """Class 1 where the first pixel is over 100. The other pixels do not count."""

    def __init__(self):
        super().__init__()
        self.slope = torch.nn.Parameter(torch.tensor(0.1))

    def classifier(self, pixels):
        return self.slope * (pixels[:, 0, 0, :1] - 100) * torch.tensor([0.0, 1.0])

    logits_from_pixels = classifier


class GreyImages:
    def __init__(self, levels, altered_by=0):
        self._levels, self._altered_by, self.drawn = torch.tensor(levels).float(), altered_by, []

    def __len__(self):
        return len(self._levels)

    def pixels(self, rows):
        self.drawn += rows.tolist()
        return self._levels[rows].view(-1, 1, 1, 1).repeat(1, 3, 2, 2)

    def augmented(self, rows):
        return self.pixels(rows) + self._altered_by


def batch_of(pictures, labels, epoch=1):
    rows = np.arange(len(labels)) % len(pictures)
    return Batch(epoch, rows, torch.tensor(labels), pictures.pixels(torch.tensor(rows)))


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize(("altered_by", "sign"), [(-4, 1), (-16, -1)], ids=["agrees", "disagrees"])
def test_sentry_lowers_entropy_only_where_the_committee_agrees(altered_by, sign):
    pictures, model = GreyImages([110], altered_by), LinearModel()
    loss = SentryLoss(1, pictures, 2)(model, batch_of(pictures, [0]))
    expected = (
        sign * entropy(model.logits_from_pixels(pictures.augmented(torch.tensor([0])))).item()
    )
    assert loss.item() == pytest.approx(expected + 0.1 * np.log(0.5), abs=0.01)


def test_sentry_draws_a_rare_label_as_often_as_a_common_one():
    pictures = GreyImages([150] * 38 + [50] * 2)
    term, batch = SentryLoss(1, pictures, 2), batch_of(pictures, [0] * 64)
    for _ in range(10):
        term(LinearModel(), batch)
    assert np.mean(np.array(pictures.drawn[-1000:]) >= 38) == pytest.approx(0.5, abs=0.1)


def test_vat_spends_its_whole_step_on_the_pixel_that_counts():
    pictures, model = GreyImages([100]), LinearModel()
    loss = VATLoss(1, pictures)(model, batch_of(pictures, [0] * 8))
    shift = 0.1 * VATTuning().perturbation_rms * np.sqrt(12)
    assert loss.item() == pytest.approx(np.log(np.cosh(shift / 2)), rel=1e-3)


def test_a_perturbation_goes_as_far_as_it_may_and_no_farther():
    pixels = GreyImages([110, 3]).pixels(torch.arange(2))
    moved = pgd_attack(LinearModel(), pixels, torch.tensor([1, 1]), torch.tensor([4.0, 8.0]))
    assert moved[:, 0, 0, 0].tolist() == [106, 0]
    assert (moved - pixels)[0].abs().max() <= 4


@pytest.mark.parametrize("epoch", [0, 1])
def test_each_radius_drifts_to_what_its_picture_can_bear(epoch):
    pictures, stride = GreyImages([150, 109, 104, 90]), 8 * AdversarialTuning().radius_step
    (term := AdversarialLoss(8, pictures))(LinearModel(), batch_of(pictures, [1] * 4, epoch))
    proposed = np.array([8 + stride, 8, 8 - stride, 0] if epoch else [8] * 4)
    np.testing.assert_allclose(term.radii, 0.9 * 8 + 0.1 * proposed, rtol=1e-6)
