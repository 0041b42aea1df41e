"""What the frozen part makes of each picture. It is worked out once, and kept on disk."""

from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from novelty_ros.models.backbone import BATCH_SIZES
from novelty_ros.models.colour_histogram import colour_histogram
from novelty_ros.models.crops import Crop, resized
from novelty_ros.models.device import choose_precision
from novelty_ros.models.weight_packing import pack
from novelty_ros.models.weights import Network
from novelty_ros.progress import Progress
from novelty_ros.training.samples import Sample
from novelty_ros.training.stages import cut
from novelty_ros.types.arrays import Floats
from novelty_ros.types.embeddings import COLOUR_DIMENSIONS

Rows = NDArray[np.int_]


class FeatureCache:
    @torch.inference_mode()
    def __init__(
        self,
        file: Path,
        samples: Sequence[Sample],
        network: Network,
        blocks: int,
        device: torch.device,
        progress: Progress,
    ) -> None:
        """It goes on from what the file has, which must be of these same pictures."""
        self.samples, precision = samples, choose_precision(device)
        pack(module := deepcopy(network.module).to(device, precision))
        stages = cut(module, blocks)

        def passed(crops: Sequence[Crop]) -> NDArray[np.int16]:
            inputs = network.normalised(resized(crops, network.input_size, device))
            # NumPy has no bfloat16, so it holds only the bits.
            return stages.frozen(inputs.to(precision)).bfloat16().view(torch.int16).cpu().numpy()

        shape = passed([Crop.whole(samples[0].read())]).shape[1:]
        record = np.dtype([("bits", np.int16, shape), ("hues", np.float32, COLOUR_DIMENSIONS)])
        with file.open("ab") as kept:
            done, size = kept.tell() // record.itemsize, BATCH_SIZES[device.type]
            kept.truncate(done * record.itemsize)
            starts = range(done, len(samples), size)
            for start in progress(starts, "Running the frozen part", len(starts)):
                crops = [Crop.whole(one.read()) for one in samples[start : start + size]]
                rows = zip(
                    passed(crops), (colour_histogram(crop.pixels) for crop in crops), strict=True
                )
                kept.write(np.array(list(rows), record).tobytes())
        self._records = np.memmap(file, record, "r")

    def activations(self, rows: Rows) -> torch.Tensor:
        return torch.from_numpy(self._records["bits"][rows]).view(torch.bfloat16)

    def hues(self, rows: Rows) -> Floats:
        return np.asarray(self._records["hues"][rows])
