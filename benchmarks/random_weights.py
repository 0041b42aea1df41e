"""The default networks with random weights, for a computer that cannot download the real ones.

They take the same time as the real networks, and show whether two devices compute the same.
"""

import json
from pathlib import Path

import timm
import torch
import transformers
from safetensors.torch import save_file

from novelty_ros.config.settings import DEFAULT_BACKBONE

IMAGENET = {"mean": [0.485, 0.456, 0.406], "std": [0.229, 0.224, 0.225]}


def save_random_backbone(folder: Path) -> str:
    """Write a DINOv2-S with random weights, and return the value for the `backbone` setting."""
    torch.manual_seed(0)
    architecture = DEFAULT_BACKBONE.partition(".")[0]
    # By default each block starts at almost zero weight, and all images would get one embedding.
    network = timm.create_model(architecture, num_classes=0, img_size=224, init_values=1.0)
    inputs = IMAGENET | {"input_size": [3, 224, 224], "fixed_input_size": True}
    config = {"architecture": architecture, "num_classes": 0, "pretrained_cfg": inputs}
    folder.mkdir(parents=True)
    (folder / "config.json").write_text(json.dumps(config))
    save_file(network.state_dict(), folder / "model.safetensors")
    return str(folder)


def save_random_detector(folder: Path) -> str:
    """Write a DETR ResNet-50 with random weights, and return the value for `detector`."""
    torch.manual_seed(0)
    # With the default, smaller weights, the boxes would hardly depend on the image.
    config = transformers.DetrConfig(id2label={n: str(n) for n in range(91)}, init_std=0.1)
    transformers.logging.disable_progress_bar()
    transformers.DetrForObjectDetection(config).save_pretrained(folder)
    inputs = {f"image_{name}": values for name, values in IMAGENET.items()}
    (folder / "preprocessor_config.json").write_text(json.dumps(inputs))
    return str(folder)


def save_random_segmenter(folder: Path) -> str:
    """Write a SAM 2.1 tiny with random weights, and return the value for `segmenter`."""
    torch.manual_seed(0)
    transformers.logging.disable_progress_bar()
    transformers.Sam2Model(transformers.Sam2Config()).save_pretrained(folder)
    return str(folder)
