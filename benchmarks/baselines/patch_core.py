"""anomalib's PatchCore (Roth et al. 2022) on ResNet-50, and otherwise with its defaults."""

from collections.abc import Iterable

import torch

from novelty_ros.types.arrays import Pixels


class PatchCore:
    """Scores whole pictures. It has no threshold, because anomalib sets that on faulty pictures."""

    def __init__(self, good: Iterable[Pixels]) -> None:
        from anomalib.models import Patchcore

        torch.manual_seed(0)
        self._module = Patchcore(backbone="resnet50")
        self._module.model.train().feature_extractor.eval()
        for image in good:
            self._module.model(self._input(image))
        self._module.fit()
        self._module.eval()

    def score(self, image: Pixels) -> float:
        """Return a picture's anomaly score."""
        return float(self._module.model(self._input(image)).pred_score)

    def _input(self, image: Pixels) -> torch.Tensor:
        pixels = torch.tensor(image).permute(2, 0, 1)[None] / 255
        transformed: torch.Tensor = self._module.pre_processor.transform(pixels)
        return transformed
