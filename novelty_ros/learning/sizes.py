"""Size as evidence: it decides between labels that look alike, as far as the lessons support it.

The logarithm of an object's length is modelled as the sum of its label's mean, its picture's scale
and noise (a random effects model). In metres there is no scale. In a frame, the scale stands for
the camera's distance: it is near zero if the lessons show a fixed camera, and otherwise follows
from the picture's other objects. docs/methods.md has the details.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import median
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from novelty_ros.config.tuning.fitting import SizeTuning
from novelty_ros.learning.scorers.base import ExampleSample
from novelty_ros.store.lessons import Example
from novelty_ros.types.arrays import Doubles
from novelty_ros.types.embeddings import Length
from novelty_ros.types.scene import Candidate, Recognition


class LabelSize(NamedTuple):
    """The mean and the standard deviation of the logarithm of a label's length."""

    mean: float
    std: float


@dataclass(frozen=True)
class SizeDistribution:
    """The lengths of the labels in one unit. Only labels with a reliable length are listed."""

    labels: Mapping[str, LabelSize] = field(default_factory=dict)
    scale_std: float = 0.0
    """The standard deviation of the pictures' log scales. It is 0 for metres."""
    doubt: float = 1.0
    """The probability that the camera is not where the lessons lead one to expect."""

    def reweigh(
        self, recognitions: Sequence[Recognition], lengths: Sequence[float], tuning: SizeTuning
    ) -> list[Recognition]:
        """Return the recognitions of one picture's objects, given lengths. 0 means unmeasured."""
        result = list(recognitions)
        contenders = {
            index: [candidate for candidate in one.contenders if candidate.label in self.labels]
            for index, one in enumerate(recognitions)
            if lengths[index] and one.label and any(c.label in self.labels for c in one.contenders)
        }
        if all(len(candidates) < 2 for candidates in contenders.values()):
            return result
        scales, prior = self._scale_prior(tuning)
        joint = [self._joint(c, lengths[index], scales, tuning) for index, c in contenders.items()]
        # A label with no reliable size explains every length equally well.
        rest = [[max(1 - sum(c.probability for c in listed), 0)] for listed in contenders.values()]
        evidence = np.log([d.sum(axis=0) for d in joint] + np.divide(rest, tuning.log_range))
        posterior = np.log(prior) + evidence.sum(axis=0)
        for (index, candidates), densities, own in zip(
            contenders.items(), joint, evidence, strict=True
        ):
            from_others = posterior - own
            weights = densities @ np.exp(from_others - from_others.max())
            result[index] = _with_weights(recognitions[index], candidates, weights)
        return result

    def _scale_prior(self, tuning: SizeTuning) -> tuple[Doubles, Doubles]:
        """Return log scales, and their probabilities. One more is for "lengths mean nothing"."""
        if not self.scale_std:
            return np.zeros(1), np.array([1 - self.doubt, self.doubt])
        scales = np.linspace(-tuning.log_range / 2, tuning.log_range / 2, tuning.scale_steps)
        expected = np.exp(-0.5 * (scales / self.scale_std) ** 2)
        prior = (1 - self.doubt) * expected / expected.sum() + self.doubt / 2 / len(scales)
        return scales, np.append(prior, self.doubt / 2)

    def _joint(
        self, candidates: list[Candidate], length: float, scales: Doubles, tuning: SizeTuning
    ) -> Doubles:
        """Return P(label) · p(length | label, scale), (candidates, scales + 1)."""
        means, stds = np.array([self.labels[one.label] for one in candidates]).T[..., None]
        deviations = (np.log(length) - scales - means) / stds
        normal = np.exp(-0.5 * deviations**2) / (stds * np.sqrt(2 * np.pi))
        uniform = np.full((len(candidates), 1), 1 / tuning.log_range)
        mixed = (1 - tuning.outlier_share) * normal + tuning.outlier_share * uniform
        probabilities = np.array([[one.probability] for one in candidates])
        return np.asarray(probabilities * np.hstack([mixed, uniform]))


@dataclass(frozen=True)
class SizeModel:
    """What the lessons say about each label's length, in the frame and in metres."""

    in_frame: SizeDistribution = SizeDistribution()
    metres: SizeDistribution = SizeDistribution()
    tuning: SizeTuning = SizeTuning()

    @classmethod
    def fit(cls, sample: ExampleSample, tuning: SizeTuning = SizeTuning()) -> "SizeModel":
        """Return the model of each label's examples, as far as their cutouts have a length."""
        in_frame, metres = [], []
        for examples in sample.values():
            in_frame += _samples(examples, lambda length: length.in_frame, tuning)
            metres += _samples(examples, lambda length: length.metres, tuning)
        return cls(
            _fit(in_frame, tuning, has_scales=True), _fit(metres, tuning, has_scales=False), tuning
        )

    def reweigh(
        self, recognitions: Sequence[Recognition], lengths: Sequence[Length]
    ) -> list[Recognition]:
        """Return the recognitions of one picture's objects, with their lengths as evidence.

        Only labels and their probabilities change. No object becomes known or unknown.
        """
        in_metres = self.metres.reweigh(recognitions, [one.metres for one in lengths], self.tuning)
        shares = [one.in_frame for one in lengths]
        in_frame = self.in_frame.reweigh(recognitions, shares, self.tuning)
        return [
            by_metres if length.metres and self._has_metres(one) else by_frame
            for one, length, by_metres, by_frame in zip(
                recognitions, lengths, in_metres, in_frame, strict=True
            )
        ]

    def _has_metres(self, recognition: Recognition) -> bool:
        """Whether the two likeliest labels were both taught with metres."""
        return all(one.label in self.metres.labels for one in recognition.contenders[:2])


def _with_weights(
    recognition: Recognition, measured: list[Candidate], weights: Doubles
) -> Recognition:
    """Share the probability of the measured labels anew. Any other label keeps its own."""
    shares = weights / weights.sum() * sum(one.probability for one in measured)
    updated = dict(zip((one.label for one in measured), shares.tolist(), strict=True))
    ranked = sorted(
        (Candidate(c.label, updated.get(c.label, c.probability)) for c in recognition.contenders),
        key=lambda candidate: -candidate.probability,
    )
    # The remaining candidates are too unlikely to be contenders.
    listed = (*ranked, *recognition.candidates[len(ranked) :])[: len(recognition.candidates)]
    return replace(recognition, label=ranked[0].label, candidates=listed, contenders=tuple(ranked))


class _Sample(NamedTuple):
    label: str
    lesson: str
    frame: int
    log_length: float


def _samples(
    examples: Sequence[Example], value_of: Callable[[Length], float], tuning: SizeTuning
) -> list[_Sample]:
    """Return one label's lengths. If nearly all agree, the others are left out as outliers."""
    samples = [
        _Sample(e.label, e.label + e.lesson.hex(), e.cutout.length.frame, math.log(value))
        for e in examples
        if e.cutout and (value := value_of(e.cutout.length))
    ]
    middle = median([sample.log_length for sample in samples] or [0])
    typical = [sample for sample in samples if abs(sample.log_length - middle) <= tuning.max_std]
    return typical if len(typical) >= tuning.min_typical_share * len(samples) else samples


def _fit(samples: Sequence[_Sample], tuning: SizeTuning, *, has_scales: bool) -> SizeDistribution:
    """Fit the lengths in one unit. `has_scales` says that they depend on the camera's distance."""
    if not samples:
        return SizeDistribution()
    labels, lessons, frames, logs = map(np.array, zip(*samples, strict=True))
    names, label = np.unique(labels, return_inverse=True)
    lesson, frame = (np.unique(keys, return_inverse=True)[1] for keys in (lessons, frames))
    weights = 1 / np.bincount(lesson)[lesson]  # The views of one lesson count as one.

    # A picture's scale can be told from its objects' noise only if it shows several labels.
    has_scale = has_scales & (_distinct_per_group(frame, label) > 1)
    scales = np.zeros(len(has_scale))
    for _ in range(tuning.fit_iterations):
        means = _mean_per_group(label, logs - scales[frame], weights)
        scales = has_scale * _mean_per_group(frame, logs - means[label], weights)
    residuals = logs - means[label] - scales[frame]

    counts = np.bincount(label, weights)
    freedom = weights * (1 - 1 / counts[label]) * (1 - has_scale / np.bincount(frame))[frame]
    squares, degrees = np.bincount(label, weights * residuals**2), np.bincount(label, freedom)
    # With the median, a few labels that come in all sizes do not make the others unreliable.
    typical = median([s / d for s, d in zip(squares, degrees, strict=True) if d > 1e-6] or [0])
    pooled = _shrunk(typical * degrees.sum(), degrees.sum(), tuning.prior_std**2, tuning)
    variances = _shrunk(squares, degrees, pooled, tuning) * (1 + 1 / counts)
    stds = np.sqrt(variances + tuning.min_std**2)

    scale_variance = _shrunk(
        np.sum(scales**2), max(has_scale.sum() - 1, 0), tuning.min_std**2, tuning
    )
    # Laplace's rule of succession, over the separate occasions on which something was taught.
    occasions = min(len(scales), lesson.max() + 1)
    sizes = zip(names.tolist(), map(LabelSize, means.tolist(), stds.tolist()), strict=True)
    return SizeDistribution(
        {name: size for name, size in sizes if size.std <= tuning.max_std},
        float(np.sqrt(scale_variance)) if has_scales else 0.0,
        float(1 / (occasions + 2)),
    )


def _shrunk(
    squares: ArrayLike, degrees: ArrayLike, prior: Doubles | float, tuning: SizeTuning
) -> Doubles:
    """Return a variance from a sum of squares and its degrees of freedom, shrunk to a prior."""
    weight = tuning.prior_lessons
    return np.asarray(np.add(squares, weight * prior) / np.add(degrees, weight))


def _mean_per_group(group: NDArray[np.intp], values: Doubles, weights: Doubles) -> Doubles:
    return np.asarray(np.bincount(group, weights * values) / np.bincount(group, weights))


def _distinct_per_group(group: NDArray[np.intp], values: NDArray[np.intp]) -> NDArray[np.intp]:
    return np.bincount(np.unique([group, values], axis=1)[0])
