"""Perception on two hosts and the learner on a third, in network namespaces. It needs root.

The namespaces are joined to each other and to nothing else. This program runs on the first host,
with the monitor, and plays both cameras.
"""

import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, closing
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from commands import FOOTAGE
from sensor_msgs.msg import CompressedImage

from demo.rig import Rig
from novelty_ros.io.inputs import open_recording
from novelty_ros.io.messages import header_fields
from novelty_ros.io.messages.images import compressed_fields
from novelty_ros.ros import topics
from novelty_ros.ros.support.messages import send
from novelty_ros.types.time import SECOND, read_stamp

HOSTS, CAMERAS, FPS = ("front", "rear", "learner"), ("front", "rear"), 15
SUBSCRIBER = """
import sys, rclpy
from novelty_ros.nodes import topics
rclpy.init()
node = rclpy.create_node("slow", namespace=sys.argv[1])
for topic in (topics.OVERLAY.of("front"), topics.OVERLAY.of("rear"), topics.VIEWS, topics.MODEL):
    node.create_subscription(topic.type, topic.name, lambda _: None, topic.qos)
rclpy.spin(node)
"""


def ip(*arguments):
    subprocess.run(["ip", *arguments], check=True)


def on(network, host):
    """The start of a command. Each host has its own shared memory, too."""
    own_memory = 'mount -t tmpfs none /dev/shm && exec "$@"'
    return ["ip", "netns", "exec", f"{network}-{host}", "sh", "-c", own_memory, "sh"]


def wire_up(network, stack):
    for host in (*HOSTS, "switch"):
        ip("netns", "add", f"{network}-{host}")
        stack.callback(ip, "netns", "delete", f"{network}-{host}")
    switch = "-n", f"{network}-switch"
    ip(*switch, "link", "add", "hub", "up", "type", "bridge", "mcast_snooping", "0")
    for number, host in enumerate(HOSTS, start=1):
        inside = "-n", f"{network}-{host}"
        ip(*switch, "link", "add", host, "type", "veth", "peer", "eth0", "netns", inside[1])
        ip(*switch, "link", "set", host, "master", "hub", "up")
        ip(*inside, "address", "add", f"192.0.2.{number}/24", "dev", "eth0")
        for link in ("lo", "eth0"):
            ip(*inside, "link", "set", link, "up")
        ip(*inside, "route", "add", "224.0.0.0/4", "dev", "eth0")


class Run:
    def __init__(self, rig, network):
        (rules := rig.folder / "rules.yaml").write_text(
            "rules: [{name: a, count: {label: flask, min: 1}}]"
        )
        for name in CAMERAS:
            settings = {"cameras": name, "hub": rig.namespace, "regions": "frame"}
            rig.start("perception", before=on(network, name), below=name, **settings)
        rig.start("learner", before=on(network, "learner"))
        rig.start("monitor", rules=str(rules))
        self.rig, self.labels, self.delays, self._frames = rig, {}, [], count()
        self.cameras = [
            rig.node.create_publisher(CompressedImage, f"{n}/image", 5) for n in CAMERAS
        ]
        self.events = rig.listen(topics.EVENTS)
        rig.node.create_subscription(*topics.SCENE[:2], self._on_scene, 100)
        self.clips = {
            name: [
                recorded.decode()
                for recorded, _ in zip(
                    open_recording(FOOTAGE / name).frames, range(30), strict=False
                )
            ]
            for name in ("cup.mp4", "box.mp4")
        }

    def show(self, clip="cup.mp4"):
        began, image = time.monotonic(), self.clips[clip][next(self._frames) % 30]
        fields = compressed_fields(image, header_fields(time.time_ns(), "camera"))
        for camera in self.cameras:
            send(camera, fields)
        self.rig.spin(began + 1 / FPS - time.monotonic())

    def watch(self, what, seconds):
        self.rig.spin(0.3)
        self.delays.clear()
        for _ in range(seconds * FPS):
            self.show()
        self.rig.spin(0.3)
        share, labels = len(self.delays) / (2 * seconds * FPS), set(self.labels.values())
        p99, longest = 1000 * np.percentile(self.delays, [99, 100])
        delays = f"p99 {p99:.0f} ms, at most {longest:.0f}"
        print(f"| {what} | {share:.1%} | {delays} | {labels} |", flush=True)

    def teach(self, label, clip):
        """On one camera. Returns the seconds until both know it."""
        began, request = time.monotonic(), topics.TEACH.type.Request(label=label, camera="front")
        call, asked = None, 0.0
        while list(self.labels.values()) != [label] * 2:
            self.show(clip)
            assert time.monotonic() < began + 90, "".join(map(self.rig.log, self.rig.processes))
            failed = call is None or not (call.done() and call.result().success)
            if failed and time.monotonic() > max(asked + 4, began + 1):
                call, asked = self.rig.teacher.call_async(request), time.monotonic()
        return time.monotonic() - began

    def _on_scene(self, scene):
        self.delays.append((time.time_ns() - read_stamp(scene.header.stamp)) / SECOND)
        self.labels[scene.camera] = scene.objects[0].label


def on_first_host(network):
    with TemporaryDirectory() as scratch, closing(Rig(Path(scratch), walled_in=True)) as rig:
        run, link = Run(rig, network), ("-n", f"{network}-switch", "link", "set", "learner")
        run.teach("flask", "cup.mp4")
        print("| | frames with a scene | from stamp to scene | labels |")
        run.watch("all is well", 10)
        command = [*on(network, "rear"), sys.executable, "-c", SUBSCRIBER, rig.namespace]
        with subprocess.Popen(command, cwd=scratch) as slow:
            run.watch("a subscriber to overlays, views and model", 8)
            slow.send_signal(signal.SIGSTOP)
            run.watch("that subscriber is stopped", 10)
            slow.kill()
        ip(*link, "down")
        run.watch("the learner's link is cut", 30)
        print(f"violations so far: {sum(event.state == 'violated' for event in run.events)}")
        print(
            *(line for line in rig.log("perceptionrear").splitlines() if "learner" in line),
            sep="\n",
        )
        ip(*link, "up")
        print(f"until both know a new label: {run.teach('box', 'box.mp4'):.1f} s")
        run.watch("the link is back", 5)


def main():
    if len(sys.argv) > 1:
        return on_first_host(sys.argv[1])
    with ExitStack() as stack:
        wire_up(network := f"novelty{os.getpid()}", stack)
        return subprocess.run([*on(network, "front"), sys.executable, __file__, network]).returncode


if __name__ == "__main__":
    sys.exit(main())
