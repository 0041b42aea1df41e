"""Load a timm network by name or from a folder. Only safetensors are read, never a pickle."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import timm
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from timm.models import get_pretrained_cfg

from novelty_ros.config.documents import expand_path
from novelty_ros.errors import NoveltyError
from novelty_ros.models.class_token import shorten
from novelty_ros.models.hub import fetched, holding

WEIGHTS_FILE = "model.safetensors"
LARGEST_NATIVE_SIZE = 256
REDUCED_SIZE = 224
"""For networks trained on larger pictures, which a robot's processor could not keep up with."""


@dataclass(frozen=True)
class Network:
    module: torch.nn.Module
    weights_hash: str
    input_size: int
    mean: tuple[float, ...]
    std: tuple[float, ...]
    reach: float
    """As `EmbeddingSpace` has it."""
    arguments: dict[str, Any]
    """For timm, besides the architecture's name."""

    def normalised(self, pixels: torch.Tensor) -> torch.Tensor:
        """From (pictures, 3, size, size) in 0..255."""
        mean, std = 255 * pixels.new_tensor([self.mean, self.std])[..., None, None]
        return pixels.sub(mean).div(std)


def load_network(backbone: str, size: int | None = None) -> Network:
    """The network with no classifier, in evaluation mode, for inputs of its own size or that."""
    folder = expand_path(backbone)
    try:
        name, config, weights = _in_folder(folder) if folder.is_dir() else _by_name(backbone)
        weights_hash = _hash(weights)
        native_size = config["input_size"][-1]
        is_as_meant = native_size <= LARGEST_NATIVE_SIZE or "novelty_reach" in config
        size = size or (native_size if is_as_meant else REDUCED_SIZE)
        sizing: dict[str, Any] = {"img_size": size} if config.get("fixed_input_size") else {}
        module = timm.create_model(
            name,
            pretrained=True,
            pretrained_cfg_overlay=None if folder.is_dir() else {"file": str(weights)},
            num_classes=0,
            **sizing,
        )
        shorten(module)
        reach = float(config.get("novelty_reach", 0))
        mean, std, arguments = config["mean"], config["std"], config.get("model_args", {}) | sizing
        return Network(module.eval(), weights_hash, size, mean, std, reach, arguments)
    except (OSError, KeyError, ValueError, RuntimeError, SafetensorError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise NoveltyError(f"cannot load the backbone {backbone}: {cause}") from error


def save_network(network: Network, folder: Path) -> None:
    """As a folder that timm reads too. The weights come last, and whole."""
    original: dict[str, Any] = vars(network.module)["pretrained_cfg"]
    size = network.input_size
    inputs = {key: original[key] for key in ("mean", "std", "fixed_input_size") if key in original}
    config = {
        "architecture": original["architecture"],
        "num_classes": 0,
        "model_args": network.arguments,
        "pretrained_cfg": inputs | {"input_size": [3, size, size]},
        "novelty_reach": network.reach,
    }
    (folder / "config.json").write_text(json.dumps(config, indent=2))
    (partial := folder / f"{WEIGHTS_FILE}.partial").write_bytes(save(network.module.state_dict()))
    partial.replace(folder / WEIGHTS_FILE)


def _in_folder(folder: Path) -> tuple[str, dict[str, Any], Path]:
    holding(folder, ["config.json", WEIGHTS_FILE], f"the backbone folder {folder}")
    config = json.loads((folder / "config.json").read_bytes())
    return f"local-dir:{folder}", config | config.get("pretrained_cfg", {}), folder / WEIGHTS_FILE


def _by_name(backbone: str) -> tuple[str, dict[str, Any], Path]:
    name = backbone.removeprefix("timm/")
    config = get_pretrained_cfg(name) if timm.is_model(name) else None
    if config is None or not config.hf_hub_id:
        raise NoveltyError(
            f"the backbone {backbone} is neither a folder nor a pretrained timm model; "
            "names look like resnet18.a1_in1k"
        )
    folder = fetched(config.hf_hub_id, [WEIGHTS_FILE], f"the backbone {backbone}")
    return name, config.to_dict(), folder / WEIGHTS_FILE


def _hash(weights: Path) -> str:
    """Of the tensors, not of the file, so that weights saved anew are still the same weights."""
    digest = hashlib.sha256()
    for name, tensor in sorted(load_file(weights).items()):
        digest.update(name.encode())
        digest.update(tensor.flatten().view(torch.uint8).numpy().data)
    return digest.hexdigest()
