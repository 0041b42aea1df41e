"""Chooses the device that the networks run on, and their precision."""

import re
from pathlib import Path

import torch

from novelty_ros.config.settings import DEVICES
from novelty_ros.errors import NoveltyError


def choose_device(requested: str) -> torch.device:
    """Return the device for "auto", "cpu", "cuda" or "cuda:N". "auto" prefers a GPU."""
    if not re.fullmatch(DEVICES, requested):
        raise NoveltyError(f"there is no device {requested!r}; use auto, cpu, cuda or cuda:N")
    if requested == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    device = torch.device(requested)
    if device.type == "cuda" and (device.index or 0) >= (count := torch.cuda.device_count()):
        raise NoveltyError(f"device is {requested}, but torch sees {count} GPUs; use auto or cpu")
    return device


def choose_precision(device: torch.device) -> torch.dtype:
    """Return the floating-point type in which inference is fastest on the device."""
    if device.type == "cuda":
        return torch.float16
    # bfloat16 is faster than float32 where the processor has it, and far slower where it has not.
    cpu_info = Path("/proc/cpuinfo")
    native = cpu_info.exists() and "avx512_bf16" in cpu_info.read_text()
    return torch.bfloat16 if native else torch.float32
