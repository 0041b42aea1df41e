"""Chooses the device that the networks run on, and their precision."""

import re
from functools import cache
from pathlib import Path

import torch

from novelty_ros.config.settings import DEVICES
from novelty_ros.errors import NoveltyError
from novelty_ros.progress import log_warning

NVIDIA_DRIVER_FILES = (Path("/proc/driver/nvidia"), Path("/etc/nv_tegra_release"))
"""One of these exists on a PC with NVIDIA's driver, and the other on a Jetson."""
ADVICE = 'see "Which torch" in docs/install.md'


def choose_device(requested: str) -> torch.device:
    """Return the device for "auto", "cpu", "cuda" or "cuda:N". "auto" prefers a working GPU."""
    if not re.fullmatch(DEVICES, requested):
        raise NoveltyError(f"there is no device {requested!r}; use auto, cpu, cuda or cuda:N")
    if requested == "auto":
        return _best_device()
    device = torch.device(requested)
    if device.type == "cpu":
        return device
    if (device.index or 0) >= (count := torch.cuda.device_count()):
        raise NoveltyError(f"device is {requested}, but torch sees {count} GPUs; use auto or cpu")
    if problem := _why_unusable(device):
        raise NoveltyError(f"device is {requested}, but {problem}; use cpu, or {ADVICE}")
    return device


def choose_precision(device: torch.device) -> torch.dtype:
    """Return the floating-point type in which inference is fastest on the device."""
    if device.type == "cuda":
        return torch.float16
    # bfloat16 is faster than float32 where the processor has it, and far slower where it has not.
    cpu_info = Path("/proc/cpuinfo")
    native = cpu_info.exists() and "avx512_bf16" in cpu_info.read_text()
    is_allowed = torch.backends.cpu.get_cpu_capability() == "AVX512"
    return torch.bfloat16 if native and is_allowed else torch.float32


@cache  # All networks get the same device, and the warning is given once.
def _best_device() -> torch.device:
    if torch.cuda.is_available():
        if not (problem := _why_unusable(torch.device("cuda"))):
            return torch.device("cuda")
        log_warning(f"using the CPU, because {problem}; {ADVICE}")
    elif any(file.exists() for file in NVIDIA_DRIVER_FILES):
        log_warning(f"using the CPU, because torch {torch.__version__} sees no GPU; {ADVICE}")
    return torch.device("cpu")


def _why_unusable(gpu: torch.device) -> str | None:
    """Try one operation. torch calls a GPU available even if it has no kernels for it."""
    try:
        matrix = torch.ones(8, 8, device=gpu, dtype=choose_precision(gpu))
        (matrix @ matrix).sum().item()  # CUDA may report an error only when the result is read.
    except RuntimeError as error:
        cause = str(error).partition("\n")[0]
        return f"torch {torch.__version__} cannot compute on the GPU ({cause})"
    return None
