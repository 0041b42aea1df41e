"""The patch bank: a bounded sample of the lessons' patch features, which guides the search."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from novelty_ros.config.tuning.fitting import RecognitionTuning
from novelty_ros.config.tuning.search import PatchBankTuning
from novelty_ros.learning.sampling import farthest_point_sample, medoid
from novelty_ros.types.arrays import Floats
from novelty_ros.types.embeddings import PATCH_DIMENSIONS, Cutout, unit_length

KMEANS_ITERATIONS = 4
NO_PATCHES: Floats = np.zeros((0, PATCH_DIMENSIONS), np.float32)


class PatchEvidence(NamedTuple):
    """What an object's patches say against each label. Both arrays are (labels,)."""

    costs: Floats
    """Added to the OOD scores when labels compete. It is 0 for the label that fits best."""
    novelty_factors: Floats
    """Multiplies the novelty score. It is above 1 if the background fits about as well."""


@dataclass(frozen=True, eq=False)
class PatchBank:
    """Patch features of each label and of the background. All have unit length."""

    objects: tuple[Floats, ...] = ()
    """The patches of each of the cutout classifier's labels, each (patches, PATCH_DIMENSIONS)."""
    sizes: tuple[float, ...] = ()
    """Each label's typical size, as a `Cutout.size`. 0 if it was never taught in a scene."""
    background: Floats = field(default_factory=NO_PATCHES.copy)
    tuning: PatchBankTuning = PatchBankTuning()

    @classmethod
    def fit(
        cls,
        cutouts: Mapping[str, Sequence[Cutout]],
        scenes: Sequence[Floats],
        tuning: PatchBankTuning = PatchBankTuning(),
    ) -> "PatchBank":
        """Return the bank of each label's cutouts and of each background picture's patches."""
        quota = max(tuning.max_object_patches // max(len(cutouts), 1), tuning.min_patches_per_label)
        objects, sizes = [], []
        for label in sorted(cutouts):
            patches = np.vstack([cutout.patches for cutout in cutouts[label][:quota]])
            objects.append(patches[np.unique(np.linspace(0, len(patches) - 1, quota).astype(int))])
            in_scenes = [cutout.size for cutout in cutouts[label] if cutout.size]
            sizes.append(float(np.median(in_scenes or [0])))
        background = np.vstack([NO_PATCHES, *scenes])
        if objects:  # An object may have been taught after a background picture that shows it.
            nearest = (background @ np.vstack(objects).T).max(axis=1)
            background = background[nearest < tuning.override_similarity]
        return cls(tuple(objects), tuple(sizes), background, tuning)

    @cached_property
    def checksum(self) -> int:
        """A number that changes with the patches. A frame is searched again when it does."""
        return zlib.crc32(np.vstack([*self.objects, self.background]).data)

    @property
    def smallest_size(self) -> float:
        """The size of the smallest label, as a `Cutout.size`. It is 1 if no size is known."""
        return min(filter(None, self.sizes), default=1.0)

    def label_similarity(self, patches: Floats) -> Floats:
        """Return how much each of the patches resembles each label, (patches, labels)."""
        columns = [self._similarity(patches, bank) for bank in self.objects]
        return np.array(columns, np.float32).reshape(len(columns), len(patches)).T

    def background_similarity(self, patches: Floats) -> Floats:
        """Return how much each patch resembles the background, or 0 if none was taught."""
        return self._similarity(patches, self.background)

    def background_distance(self, patches: Floats) -> Floats:
        """Return each patch's cosine distance to the nearest background patch, or 1 with none."""
        return np.asarray(1 - (patches @ self.background.T).max(axis=1, initial=0))

    def has_more_background_than(self, other: "PatchBank") -> bool:
        """Return whether this bank has a background patch that the other one lacks."""
        return self is not other and not (
            set(map(bytes, self.background)) <= set(map(bytes, other.background))
        )

    def evidence(self, patches: Floats, tuning: RecognitionTuning) -> PatchEvidence:
        """Return what an object's patches say against each label.

        Patches depend on the scene around them. So they say nothing against a label that was
        taught only from crops, which would always seem to fit badly.
        """
        in_scenes = np.array(self.sizes) > 0
        similarity = self.label_similarity(patches).mean(axis=0) * in_scenes
        margin = similarity - max(
            self.background_similarity(patches).mean(), tuning.chance_similarity
        )
        shortfall = (similarity.max() - similarity) * in_scenes
        lack = np.maximum(tuning.clear_patch_margin - margin, 0) * in_scenes
        return PatchEvidence(
            tuning.patch_weight * np.maximum(shortfall - tuning.patch_tolerance, 0),
            np.exp(tuning.patch_margin_weight * lack),
        )

    def _similarity(self, patches: Floats, bank: Floats) -> Floats:
        if not (count := min(self.tuning.neighbours, len(bank))):
            return np.zeros(len(patches), np.float32)
        return np.asarray(np.partition(patches @ bank.T, -count, axis=1)[:, -count:].mean(axis=1))


def prototypes(patches: Floats, count: int) -> Floats:
    """Summarise patches by at most `count` centres of spherical k-means.

    The first centres are chosen by farthest-point sampling, so small distinct parts get one too.
    """
    if len(patches) <= count:
        return patches
    centres = patches[farthest_point_sample(patches, [medoid(patches)], count)]
    for _ in range(KMEANS_ITERATIONS):
        members = np.eye(len(centres), dtype=np.float32)[(patches @ centres.T).argmax(axis=1)]
        centres = unit_length(members[:, members.any(axis=0)].T @ patches)
    return centres


def with_outliers(centres: Floats, patches: Floats, count: int) -> Floats:
    """Return the centres, and up to `count` of the patches that they describe worst."""
    rows, total = np.vstack([centres, patches]), min(len(centres) + count, len(patches))
    return rows[farthest_point_sample(rows, range(len(centres)), total)]


def most_varied(scenes: Sequence[Floats], max_patches: int) -> tuple[Floats, ...]:
    """Drop the older of the two most similar pictures, until their patches fit into the limit.

    Many pictures of one place therefore never push out the only picture of another.
    """
    kept = [scene for scene in scenes if len(scene)]
    while len(kept) > 1 and sum(map(len, kept)) > max_patches:
        means = unit_length(np.stack([scene.mean(axis=0) for scene in kept]))
        del kept[int(np.triu(means @ means.T + 1, 1).max(axis=1).argmax())]
    return tuple(kept)
