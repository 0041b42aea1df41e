"""One pass of the backbone, against eager torch, ONNX Runtime and OpenVINO."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.resources import seconds_for
from benchmarks.suite import Run, Suite
from benchmarks.tables import Column, Measurements, Table
from novelty_ros.models.device import choose_precision
from novelty_ros.models.weight_packing import pack_linear_weights
from novelty_ros.models.weights import load_network

Pass = Callable[[], object]
OPENVINO_PRECISIONS = {"bf16": "bfloat16", "f16": "float16", "f32": "float32"}

PASSES = Table(
    "passes",
    Column("", "{runtime}"),
    Column("precision", "{precision}"),
    Column("ms", "{ms:.1f}"),
    Column("of the fastest's time", "{relative_time:.2f}"),
    Column("of a matrix product's rate", "{utilisation:.0%}"),
)
WORK = Table(
    "work",
    Column("one pass", "{gflop:.1f} GFLOP"),
    Column("a large matrix product", "{product_gflop_per_s:.0f} GFLOP a second"),
)


@torch.inference_mode()
def measure(run: Run) -> Measurements:
    """Time one crop in each runtime, and a large matrix product for comparison."""
    precision, side = choose_precision(torch.device("cpu")), run.size(2048, 256)
    eager = load_network(run.backbone).module
    pack_linear_weights(packed := load_network(run.backbone).module.to(precision))
    crop, matrix = torch.randn(1, 3, 224, 224), torch.randn(side, side, dtype=precision)
    torch.onnx.export(eager, (crop,), file := run.scratch / "backbone.onnx", verbose=False)
    passes: list[tuple[str, str, Pass]] = [
        (
            "Ours: torch, packed weights",
            str(precision).removeprefix("torch."),
            lambda: packed(crop.to(precision)).float(),
        ),
        ("torch", "float32", lambda: eager(crop)),
        ("ONNX Runtime", *_onnx_runtime(file, crop)),
        ("OpenVINO", *_openvino(file, crop)),
    ]
    timed = [*(one_pass for *_, one_pass in passes), lambda: matrix @ matrix]
    *times, product_time = _median_seconds(timed, run.size(30, 2))
    with FlopCounterMode(display=False) as counter, sdpa_kernel(SDPBackend.MATH):
        eager(crop)
    flop, rate = counter.get_total_flops(), 2 * side**3 / product_time
    rows = [
        (runtime, its_precision, 1000 * seconds, seconds / min(times), flop / seconds / rate)
        for (runtime, its_precision, _), seconds in zip(passes, times, strict=True)
    ]
    return {PASSES: rows, WORK: [(flop / 1e9, rate / 1e9)]}


def _onnx_runtime(file: Path, crop: torch.Tensor) -> tuple[str, Pass]:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(str(file), options)
    return "float32", lambda: session.run(None, {session.get_inputs()[0].name: crop.numpy()})


def _openvino(file: Path, crop: torch.Tensor) -> tuple[str, Pass]:
    import openvino

    threads = {"INFERENCE_NUM_THREADS": torch.get_num_threads()}
    compiled = openvino.Core().compile_model(str(file), "CPU", threads)
    precision = compiled.get_property("INFERENCE_PRECISION_HINT").get_type_name()
    return OPENVINO_PRECISIONS[precision], lambda: compiled(crop.numpy())


def _median_seconds(passes: Sequence[Pass], rounds: int) -> list[float]:
    """Time the passes in turns, so that a busy moment affects all of them alike."""

    def warm_time(one_pass: Pass) -> float:
        time.sleep(0.05)  # Lets the previous runtime's threads stop spinning.
        one_pass()
        return seconds_for(one_pass)

    return list(np.median([list(map(warm_time, passes)) for _ in range(rounds)], axis=0))


SUITE = Suite(measure, (PASSES, WORK))
