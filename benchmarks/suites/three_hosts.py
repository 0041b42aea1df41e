"""Perception on two hosts and the learner on a third, in network namespaces. It needs root.

The namespaces are connected to each other and to nothing else. The suite starts this module again
on the first host, where it runs the monitor and plays both cameras.
"""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, closing
from itertools import count, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sensor_msgs.msg import CompressedImage

from benchmarks.datasets import clips
from benchmarks.suite import ROOT, Run, Suite
from benchmarks.tables import Column, Measurements, Row, Table
from demo.rig import Rig
from novelty_ros.errors import NoveltyError
from novelty_ros.io.inputs import open_recording
from novelty_ros.io.messages import header_fields
from novelty_ros.io.messages.images import compressed_fields
from novelty_ros.ros import topics
from novelty_ros.ros.support.messages import send
from novelty_ros.types.time import SECOND, read_stamp

HOSTS, CAMERAS, FPS = ("front", "rear", "learner"), ("front", "rear"), 15
RULES = "rules: [{name: a flask, count: {label: flask, min: 1}}]"
SUBSCRIBER = """
import sys, rclpy
from novelty_ros.ros import topics
rclpy.init()
node = rclpy.create_node("slow", namespace=sys.argv[1])
for topic in (topics.OVERLAY.of("front"), topics.OVERLAY.of("rear"), topics.VIEWS, topics.MODEL):
    node.create_subscription(topic.type, topic.name, lambda _: None, topic.qos)
rclpy.spin(node)
"""

PHASES = Table(
    "phases",
    Column("frames with a scene, in the worst phase", "{answered:.0%}"),
    Column("right labels", "{right:.0%}"),
    Column("p99 of stamp to scene, by phase", "{min_p99_ms:.0f} to {max_p99_ms:.0f} ms"),
    Column("from the link's return to a new label on both cameras", "{recovery_s:.1f} s"),
)


class Experiment(NamedTuple):
    """What the process on the first host has to know. It is passed as JSON."""

    network: str
    folder: str
    clip_files: dict[str, str]
    """The clip that shows each label."""
    backbone: str
    time_scale: float


class Cameras:
    """Starts the nodes on their hosts, and sends the same frames from both cameras."""

    def __init__(self, rig: Rig, experiment: Experiment) -> None:
        (rules := rig.folder / "rules.yaml").write_text(RULES)
        for name in CAMERAS:
            rig.start(
                "perception",
                before=_on_host(experiment.network, name),
                below=name,
                cameras=name,
                hub=rig.namespace,
                regions="frame",
                backbone=experiment.backbone,
            )
        rig.start("learner", before=_on_host(experiment.network, "learner"))
        rig.start("monitor", rules=str(rules))
        self._rig, self._time_scale, self._frames = rig, experiment.time_scale, count()
        self._labels: dict[str, str] = {}
        self._delays: list[float] = []
        self._publishers = [
            rig.node.create_publisher(CompressedImage, f"{name}/image", 5) for name in CAMERAS
        ]
        rig.node.create_subscription(*topics.SCENE[:2], self._on_scene, 100)
        self._images = {
            label: [frame.decode() for frame in islice(open_recording(Path(file)).frames, 30)]
            for label, file in experiment.clip_files.items()
        }

    def watch(self, seconds: int, label: str = "flask") -> tuple[float, float, float]:
        """Show an object. Return the share of answered frames, of right labels, and the p99."""
        self._rig.spin(0.3)
        self._delays.clear()
        for _ in range(frames := round(self._time_scale * seconds * FPS)):
            self._show(label)
        self._rig.spin(0.3)
        right = np.mean([self._labels[camera] == label for camera in CAMERAS])
        answered = len(self._delays) / (len(CAMERAS) * frames)
        return answered, float(right), float(1000 * np.percentile(self._delays, 99))

    def teach(self, label: str) -> float:
        """Teach a label on one camera, and return the seconds until both cameras report it."""
        began, request = time.monotonic(), topics.TEACH.type.Request(label=label, camera="front")
        call, asked = None, 0.0
        while list(self._labels.values()) != [label] * len(CAMERAS):
            self._show(label)
            if time.monotonic() > began + 90:
                logs = "".join(map(self._rig.log, self._rig.processes))
                raise NoveltyError(f"{label!r} was not learned. The nodes said:\n{logs}")
            succeeded = call is not None and call.done() and call.result().success
            if not succeeded and time.monotonic() > max(asked + 4, began + 1):
                call, asked = self._rig.teacher.call_async(request), time.monotonic()
        return time.monotonic() - began

    def _show(self, label: str) -> None:
        began, images = time.monotonic(), self._images[label]
        image = images[next(self._frames) % len(images)]
        fields = compressed_fields(image, header_fields(time.time_ns(), "camera"))
        for publisher in self._publishers:
            send(publisher, fields)
        self._rig.spin(began + 1 / FPS - time.monotonic())

    def _on_scene(self, scene: Any) -> None:
        self._delays.append((time.time_ns() - read_stamp(scene.header.stamp)) / SECOND)
        self._labels[scene.camera] = scene.objects[0].label


def measure(run: Run) -> Measurements:
    """Make the network, and run the experiment on its first host."""
    if os.geteuid():
        raise NoveltyError("three_hosts makes network namespaces, so run it with `sudo -E`")
    network, folder = f"novelty{os.getpid()}", run.new_folder()
    shown = {"flask": clips.FLASK, "box": clips.BOX}
    files = {label: str(clips.path_of(run, clip)) for label, clip in shown.items()}
    experiment = Experiment(network, str(folder), files, run.backbone, run.size(1.0, 0.2))
    with ExitStack() as stack:
        _make_network(network, stack)
        command = [sys.executable, "-m", __name__, json.dumps(experiment)]
        subprocess.run([*_on_host(network, "front"), *command], cwd=ROOT, check=True)
    return {PHASES: [json.loads((folder / "row.json").read_text())]}


def _on_first_host(experiment: Experiment) -> Row:
    learner_link = "-n", f"{experiment.network}-switch", "link", "set", "learner"
    with closing(Rig(Path(experiment.folder), walled_in=True)) as rig:
        cameras = Cameras(rig, experiment)
        cameras.teach("flask")
        phases = [cameras.watch(10)]
        command = [sys.executable, "-c", SUBSCRIBER, rig.namespace]
        with subprocess.Popen([*_on_host(experiment.network, "rear"), *command]) as subscriber:
            try:
                phases.append(cameras.watch(8))
                subscriber.send_signal(signal.SIGSTOP)
                phases.append(cameras.watch(10))
            finally:
                subscriber.kill()
        _ip(*learner_link, "down")
        phases.append(cameras.watch(30))
        _ip(*learner_link, "up")
        recovery_s = cameras.teach("box")
        phases.append(cameras.watch(5, "box"))
    answered, right, p99_ms = zip(*phases, strict=True)
    return min(answered), min(right), min(p99_ms), max(p99_ms), recovery_s


def _ip(*arguments: str) -> None:
    subprocess.run(["ip", *arguments], check=True)


def _on_host(network: str, host: str) -> list[str]:
    """Return the start of a command that runs on a host, with that host's own shared memory."""
    own_memory = 'mount -t tmpfs none /dev/shm && exec "$@"'
    return ["ip", "netns", "exec", f"{network}-{host}", "sh", "-c", own_memory, "sh"]


def _make_network(network: str, stack: ExitStack) -> None:
    for host in (*HOSTS, "switch"):
        _ip("netns", "add", f"{network}-{host}")
        stack.callback(_ip, "netns", "delete", f"{network}-{host}")
    switch = "-n", f"{network}-switch"
    _ip(*switch, "link", "add", "hub", "up", "type", "bridge", "mcast_snooping", "0")
    for number, host in enumerate(HOSTS, start=1):
        inside = "-n", f"{network}-{host}"
        _ip(*switch, "link", "add", host, "type", "veth", "peer", "eth0", "netns", inside[1])
        _ip(*switch, "link", "set", host, "master", "hub", "up")
        _ip(*inside, "address", "add", f"192.0.2.{number}/24", "dev", "eth0")
        for link in ("lo", "eth0"):
            _ip(*inside, "link", "set", link, "up")
        _ip(*inside, "route", "add", "224.0.0.0/4", "dev", "eth0")


SUITE = Suite(measure, (PHASES,), tuned=clips.CLIP_TUNING)

if __name__ == "__main__":
    given = Experiment(*json.loads(sys.argv[1]))
    Path(given.folder, "row.json").write_text(json.dumps(_on_first_host(given)))
