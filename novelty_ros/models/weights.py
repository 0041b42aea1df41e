"""Loads and saves timm networks. Only safetensors files are read, never a pickle.

timm takes seconds to import, and the default backbone runs without it. So it is imported late.
"""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save

from novelty_ros.config.documents import expand_path
from novelty_ros.config.settings import DEFAULT_BACKBONE
from novelty_ros.config.tuning.models import BackboneTuning
from novelty_ros.errors import NoveltyError
from novelty_ros.models.dinov2 import Dinov2
from novelty_ros.models.hub import (
    PINNED_REVISIONS,
    cached_revisions,
    check_files,
    fetch_model_files,
)
from novelty_ros.models.inputs import IMAGENET_MEAN, IMAGENET_STD
from novelty_ros.models.layers import Weights
from novelty_ros.models.weight_packing import pack_linear_weights
from novelty_ros.types.embeddings import EmbeddingSpace

WEIGHTS_FILE = "model.safetensors"


@dataclass(frozen=True)
class Network:
    """A network without its classifier, and the description of its input."""

    module: torch.nn.Module
    weights_hash: str
    input_size: int
    """The side of the square input, in pixels."""
    mean: tuple[float, ...]
    std: tuple[float, ...]
    reach: float
    """The value for `EmbeddingSpace.reach`, which is 0 unless the network was fine-tuned."""
    arguments: dict[str, Any]
    """The arguments that timm needs to build the network, besides the architecture's name."""
    source: str = ""
    """The name or folder that loads these weights again, even after the publisher's next upload."""

    def normalise(self, pixels: torch.Tensor) -> torch.Tensor:
        """Convert pixels, (pictures, 3, size, size) in 0..255, to the network's input."""
        mean, std = 255 * pixels.new_tensor([self.mean, self.std])[..., None, None]
        return pixels.sub(mean).div(std)


class _ClassFeatures(torch.nn.Module):
    """DINOv2 as a module that gives each image's feature."""

    def __init__(self, network: Dinov2) -> None:
        super().__init__()
        self._network = network

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        return self._network.class_features(pixels)


def load_frozen(
    backbone: str, device: torch.device, precision: torch.dtype, tuning: BackboneTuning
) -> Network:
    """Load a network onto a device, for inference only."""
    if not _is_default(backbone):
        network = load_network(backbone, tuning=tuning)
        pack_linear_weights(network.module.to(device, precision))
        return network
    with _naming_the_backbone(backbone):
        tensors = load_file(weights_file(backbone))
        module = _ClassFeatures(Dinov2(Weights(tensors, device, precision)))
    inputs = tuning.reduced_size_px, IMAGENET_MEAN, IMAGENET_STD
    return Network(module, _hash_weights(tensors), *inputs, 0.0, {}, backbone)


def load_network(
    backbone: str, size: int | None = None, tuning: BackboneTuning = BackboneTuning()
) -> Network:
    """Load a network by its timm name or from a folder, in evaluation mode.

    `size` overrides the side of its input, in pixels.
    """
    import timm

    from novelty_ros.models.timm_internals import use_class_token_block

    folder = expand_path(backbone)
    with _naming_the_backbone(backbone):
        name, config, weights = (
            _locate_in_folder(folder) if folder.is_dir() else _locate_by_name(backbone)
        )
        weights_hash = _hash_weights(load_file(weights))
        native_size = config["input_size"][-1]
        keeps_size = native_size <= tuning.max_native_size_px or "novelty_reach" in config
        size = size or (native_size if keeps_size else tuning.reduced_size_px)
        sizing: dict[str, Any] = {"img_size": size} if config.get("fixed_input_size") else {}
        module = timm.create_model(
            name,
            pretrained=True,
            pretrained_cfg_overlay=None if folder.is_dir() else {"file": str(weights)},
            num_classes=0,
            **sizing,
        )
        use_class_token_block(module)
        reach = float(config.get("novelty_reach", 0))
        mean, std, arguments = config["mean"], config["std"], config.get("model_args", {}) | sizing
        commit = weights.parent.name
        is_fixed = folder.is_dir() or PINNED_REVISIONS.get(config["hf_hub_id"]) == commit
        source = backbone if is_fixed else f"{backbone.partition('@')[0]}@{commit}"
        return Network(module.eval(), weights_hash, size, mean, std, reach, arguments, source)


def weights_file(backbone: str) -> Path:
    """Return the file with a backbone's weights, and fetch it if necessary."""
    if _is_default(backbone):
        return _fetch_weights(f"timm/{DEFAULT_BACKBONE}", backbone)
    folder = expand_path(backbone)
    return (_locate_in_folder(folder) if folder.is_dir() else _locate_by_name(backbone))[2]


def revision_for(backbone: str, space: EmbeddingSpace) -> str | None:
    """Return the revision of a backbone that has a space's weights, as NAME@COMMIT.

    Return None if the space is another model's, or if `backbone` names a revision or a folder.
    """
    name, _, commit = space.backbone.partition("@")
    if expand_path(backbone).is_dir() or _timm_name(name) != _timm_name(backbone):
        return None
    # The cache may have the weights under another commit, and format 3 records no commit.
    for weights in cached_revisions(_hub_config(name)["hf_hub_id"], WEIGHTS_FILE):
        with suppress(OSError, SafetensorError):  # A damaged file is not the one.
            if _hash_weights(load_file(weights)) == space.weights_hash:
                return f"{name}@{weights.parent.name}"
    return space.backbone if commit else None


def save_network(network: Network, folder: Path) -> None:
    """Write a network to a folder that timm can load too.

    The weights are written last and atomically, so a folder that has them is complete.
    """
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


def _locate_in_folder(folder: Path) -> tuple[str, dict[str, Any], Path]:
    check_files(folder, ["config.json", WEIGHTS_FILE], f"the backbone folder {folder}")
    config = json.loads((folder / "config.json").read_bytes())
    return f"local-dir:{folder}", config | config.get("pretrained_cfg", {}), folder / WEIGHTS_FILE


def _locate_by_name(backbone: str) -> tuple[str, dict[str, Any], Path]:
    name, at, revision = backbone.partition("@")
    config = _hub_config(name)
    weights = _fetch_weights(f"{config['hf_hub_id']}{at}{revision}", backbone)
    return _timm_name(name), config, weights


def _fetch_weights(repository: str, backbone: str) -> Path:
    return fetch_model_files(repository, [WEIGHTS_FILE], f"the backbone {backbone}") / WEIGHTS_FILE


def _hub_config(backbone: str) -> dict[str, Any]:
    from timm.models import get_pretrained_cfg, is_model

    name = _timm_name(backbone)
    config = get_pretrained_cfg(name) if is_model(name) else None
    if config is None or not config.hf_hub_id:
        raise NoveltyError(
            f"the backbone {backbone} is neither a folder nor a pretrained timm model; "
            "names look like resnet18.a1_in1k"
        )
    return dict(config.to_dict())


def _timm_name(backbone: str) -> str:
    return backbone.removeprefix("timm/")


def _is_default(backbone: str) -> bool:
    return _timm_name(backbone) == DEFAULT_BACKBONE and not expand_path(backbone).is_dir()


@contextmanager
def _naming_the_backbone(backbone: str) -> Iterator[None]:
    try:
        yield
    except (OSError, KeyError, ValueError, RuntimeError, SafetensorError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise NoveltyError(f"cannot load the backbone {backbone}: {cause}") from error


def _hash_weights(tensors: Mapping[str, torch.Tensor]) -> str:
    """Return a hash of the tensors, which unlike the file's hash survives saving them again."""
    digest = hashlib.sha256()
    for name, tensor in sorted(tensors.items()):
        digest.update(name.encode())
        digest.update(tensor.flatten().view(torch.uint8).numpy().data)
    return digest.hexdigest()
