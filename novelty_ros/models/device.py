"""Choose where the backbone runs, and in which precision."""

import re
from pathlib import Path

import torch

from novelty_ros.config.settings import DEVICES
from novelty_ros.errors import NoveltyError


def choose_device(wanted: str) -> torch.device:
    if not re.fullmatch(DEVICES, wanted):
        raise NoveltyError(f"there is no device {wanted!r}; use auto, cpu, cuda or cuda:N")
    if wanted == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    device = torch.device(wanted)
    if device.type == "cuda" and (device.index or 0) >= (count := torch.cuda.device_count()):
        raise NoveltyError(f"device is {wanted}, but torch sees {count} GPUs; use auto or cpu")
    return device


def choose_precision(device: torch.device) -> torch.dtype:
    if device.type == "cuda":
        return torch.float16
    # bfloat16 is faster than float32 where the processor has it, and far slower where it has not.
    processor = Path("/proc/cpuinfo")
    native = processor.exists() and "avx512_bf16" in processor.read_text()
    return torch.bfloat16 if native else torch.float32
