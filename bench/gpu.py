"""The checks of a GPU, with no ROS. `--device cpu` only shows that they run."""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice
from multiprocessing import get_context

import cv2
import numpy as np
from commands import FOOTAGE
from embedded import model_of
from plain import Plain

from novelty_ros.config.settings import PerceptionSettings
from novelty_ros.io.frame import Frame
from novelty_ros.io.inputs import open_recording
from novelty_ros.models.engine import InferenceEngine
from novelty_ros.pipeline.camera import CameraPipeline
from novelty_ros.pipeline.stream import Player
from novelty_ros.types.time import SECOND

CAMERAS, FPS = 8, 30


def pipeline(engine, model):
    made = CameraPipeline("camera", PerceptionSettings(), engine.backbone.space, count(1))
    made.model = model
    return made


def timed(play, frames):
    play(frames[0])
    began = time.perf_counter()
    return [play(recorded) for recorded in frames[1:]], time.perf_counter() - began


def one_node(device, model, cameras, frames, start):
    """As the node has it: one thread follows every camera's boxes, and one examines in batches."""
    frames = islice(open_recording(FOOTAGE / "cup.mp4").frames, frames)
    images = [cv2.resize(recorded.decode(), (1920, 1080)) for recorded in frames]
    engine = InferenceEngine.load(PerceptionSettings(device=device))
    engine.examples(images[0])
    cameras, requests, examined = [pipeline(engine, model) for _ in range(cameras)], [], 0
    start.wait()
    with ThreadPoolExecutor(1) as worker:
        began, batch = time.perf_counter(), worker.submit(list)
        for number in range(len(images)):
            time.sleep(max(began + number / FPS - time.perf_counter(), 0))
            for offset, camera in enumerate(cameras):
                camera.step(Frame(number * SECOND // FPS, images[(number - offset) % len(images)]))
                camera.scene()
            if batch.done():
                for (camera, request), result in zip(requests, batch.result(), strict=True):
                    camera.complete(request, result)
                examined += len(requests)
                requests = [(camera, camera.request()) for camera in cameras if camera.is_due()]
                batch = worker.submit(engine.run, [request for _, request in requests])
        seconds = time.perf_counter() - began
    return len(images) / seconds, examined / len(cameras) / seconds


def many_cameras(nodes, device, model, frames):
    """The slowest node's frames and jobs a second, for each of its cameras."""
    spawning = get_context("spawn")
    with spawning.Manager() as manager, spawning.Pool(nodes) as pool:
        share = device, model, CAMERAS // nodes, frames, manager.Barrier(nodes)
        return min(pool.starmap(one_node, [share] * nodes, chunksize=1))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--frames", type=int, default=200, help="of each clip")
    parser.add_argument("--nodes", type=int, nargs="*", default=[1, 4], choices=[1, 2, 4, 8])
    options = parser.parse_args()
    clips = [
        list(islice(open_recording(FOOTAGE / c).frames, options.frames))
        for c in ("cup.mp4", "box.mp4")
    ]
    cpu, gpu = (InferenceEngine.load(PerceptionSettings(device=d)) for d in ("cpu", options.device))
    lessons = [
        (label, view.embedding)
        for label, frames in zip(["flask", "box"], clips, strict=True)
        for recorded in frames[:27:6]
        for view in cpu.examples(recorded.decode())
    ]
    model = model_of(*zip(*lessons, strict=True), cpu.backbone.space)

    same, plain, seconds = [], Plain(model, searches=True, device=options.device), np.zeros(2)
    for frames in clips:
        played, ours = timed(Player(pipeline(gpu, model), gpu, []).play, frames)
        seconds += ours, timed(plain.labels, frames)[1]
        for frame in played[::2]:
            if boxes := [found.box for found in frame.scene.objects]:
                both = (engine.backbone.embed(frame.image, boxes) for engine in (cpu, gpu))
                same += [
                    model.recognise(a).label == model.recognise(b).label
                    for a, b in zip(*both, strict=True)
                ]
    print(f"the CPU's label, box for box: {np.mean(same):.2%} of {len(same)} (aim: 99.5%)")
    print(f"{seconds[1] / seconds[0]:.1f} times the plain node on {options.device} (aim: 5)")
    for nodes in options.nodes:
        rate, requests = many_cameras(nodes, options.device, model, options.frames)
        print(
            f"{CAMERAS} cameras at 1080p on {nodes} nodes: {rate:.1f} Hz each (aim: {FPS}), "
            f"and {requests:.1f} examinations a second"
        )


if __name__ == "__main__":
    main()
