"""Caches the output of the network's frozen stage, so that it is computed once for each picture."""

from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from novelty_ros.config.tuning.models import BackboneTuning
from novelty_ros.models.colour_histogram import colour_histogram
from novelty_ros.models.crops import Crop, resize_crops
from novelty_ros.models.device import choose_precision
from novelty_ros.models.weight_packing import pack_linear_weights
from novelty_ros.models.weights import Network
from novelty_ros.progress import Progress
from novelty_ros.training.outcome import Rows
from novelty_ros.training.samples import Sample
from novelty_ros.training.stages import split_network
from novelty_ros.types.arrays import Floats
from novelty_ros.types.embeddings import COLOUR_DIMENSIONS


class FeatureCache:
    """A file with the frozen stage's activations and the colour histogram of each sample."""

    @torch.inference_mode()
    def __init__(
        self,
        file: Path,
        samples: Sequence[Sample],
        network: Network,
        blocks: int,
        device: torch.device,
        progress: Progress,
        tuning: BackboneTuning = BackboneTuning(),
    ) -> None:
        """Fill the file. If it is partly filled already, that must be from the same samples."""
        self.samples, precision = samples, choose_precision(device)
        pack_linear_weights(module := deepcopy(network.module).to(device, precision))
        stages = split_network(module, blocks)

        def run_frozen(crops: Sequence[Crop]) -> NDArray[np.int16]:
            inputs = network.normalise(resize_crops(crops, network.input_size, device))
            # NumPy has no bfloat16, so the raw bits are stored as int16.
            return stages.frozen(inputs.to(precision)).bfloat16().view(torch.int16).cpu().numpy()

        shape = run_frozen([Crop.whole(samples[0].read())]).shape[1:]
        record = np.dtype([("bits", np.int16, shape), ("colours", np.float32, COLOUR_DIMENSIONS)])
        with file.open("ab") as cache:
            done, size = cache.tell() // record.itemsize, tuning.batch_size(device.type)
            cache.truncate(done * record.itemsize)
            starts = range(done, len(samples), size)
            for start in progress(starts, "Running the frozen part", len(starts)):
                crops = [Crop.whole(sample.read()) for sample in samples[start : start + size]]
                colours = (colour_histogram(crop.pixels, tuning.embedding) for crop in crops)
                rows = zip(run_frozen(crops), colours, strict=True)
                cache.write(np.array(list(rows), record).tobytes())
        self._records = np.memmap(file, record, "r")

    def activations(self, rows: Rows) -> torch.Tensor:
        """Return the frozen stage's output for these samples, in bfloat16."""
        return torch.from_numpy(self._records["bits"][rows]).view(torch.bfloat16)

    def colour_histograms(self, rows: Rows) -> Floats:
        """Return the histograms of these samples, with shape (rows, COLOUR_DIMENSIONS)."""
        return np.asarray(self._records["colours"][rows])
