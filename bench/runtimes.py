"""One pass of the backbone: ours, against eager torch, ONNX Runtime and OpenVINO.

Install OpenVINO with `pip install --no-deps openvino`, which leaves out its usage reporting.
"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnxruntime
import openvino
import torch
from torch.utils.flop_counter import FlopCounterMode

from novelty_ros.config.settings import DEFAULT_BACKBONE
from novelty_ros.models.backbone import Backbone
from novelty_ros.models.weights import load_network

ROUNDS, SIDE = 30, 2048


def seconds(passes):
    """Their medians. They take turns, so that a busy moment hits all alike."""
    times = {name: [] for name in passes}
    for _ in range(ROUNDS):
        for name, run in passes.items():
            time.sleep(0.05)  # For the last one's threads to stop spinning.
            run()
            began = time.perf_counter()
            run()
            times[name].append(time.perf_counter() - began)
    return {name: np.median(taken) for name, taken in times.items()}


@torch.inference_mode()
def main():
    ours, network = Backbone(DEFAULT_BACKBONE, "cpu"), load_network(DEFAULT_BACKBONE).module
    crop, square = torch.randn(1, 3, 224, 224), torch.randn(SIDE, SIDE, dtype=ours.precision)
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    with TemporaryDirectory() as scratch:
        torch.onnx.export(
            network, (crop,), file := str(Path(scratch, "backbone.onnx")), verbose=False
        )
        session = onnxruntime.InferenceSession(file, options)
        compiled = openvino.Core().compile_model(
            file, "CPU", {"INFERENCE_NUM_THREADS": torch.get_num_threads()}
        )
    passes = {
        f"ours, {ours.precision}": lambda: ours._module(crop.to(ours.precision)).float(),
        "torch, eager float32": lambda: network(crop),
        "ONNX Runtime": lambda: session.run(None, {session.get_inputs()[0].name: crop.numpy()})[0],
        f"OpenVINO, {compiled.get_property('INFERENCE_PRECISION_HINT')}": lambda: compiled(
            crop.numpy()
        )[0],
    }
    times = seconds(passes | {"product": lambda: square @ square})
    rate = 2 * SIDE**3 / times.pop("product")
    with (
        FlopCounterMode(display=False) as counter,
        torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.MATH),
    ):
        truth = network(crop)
    work = counter.get_total_flops()
    print(f"a pass is {work / 1e9:.1f} GFLOP; a large product runs at {rate / 1e9:.0f} a second")
    print("| | ms | of the fastest's time | of that rate | cosine to float32 |")
    for name, taken in times.items():
        cosine = torch.cosine_similarity(torch.as_tensor(passes[name]()), truth).item()
        slower, share = taken / min(times.values()), work / taken / rate
        print(f"| {name} | {1000 * taken:.1f} | {slower:.2f} | {share:.0%} | {cosine:.4f} |")


if __name__ == "__main__":
    main()
