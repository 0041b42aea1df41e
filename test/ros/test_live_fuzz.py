"""Malformed messages, rule files and service calls, sent to the real nodes."""

import resource
from array import array
from contextlib import closing, suppress
from pathlib import Path
from random import Random

import cv2
import numpy as np
import pytest
from live import detections_of, film_until, set_parameter
from mangling import CASES, mangled, mangled_text
from samples import SMALL_BACKBONE, encoded
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from test_live_objects import transform
from vision_msgs.msg import Detection2DArray
from world import MOUNT, OPTICAL

from novelty_ros.errors import NoveltyError
from novelty_ros.learning.learner import Learner
from novelty_ros.ros import topics
from novelty_ros.ros.support.messages import image_message
from novelty_ros.rules.rule import load_rules
from novelty_ros.store.lessons import Store
from novelty_ros.types.box import Box

MEMORY_CAP = 3 * 2**30
RULES = (Path(__file__).parents[2] / "config/rules.yaml").read_bytes()


@pytest.mark.unhurried
def test_nothing_malformed_crashes_or_hangs_a_node_or_harms_the_store(rig, tmp_path, cup):
    picture, box = cv2.resize(cup[0], (160, 120)), Box(60, 25, 40, 75)
    (rules := tmp_path / "rules.yaml").write_bytes(RULES)
    settings = {"regions": "detections", "backbone": SMALL_BACKBONE, "cameras": "raw, packed"}
    rig.start("perception", frozen_after=0.0, **settings)
    rig.start("learner", store=str(tmp_path / "store.db"))
    rig.start("monitor", rules=str(rules))
    for process in rig.processes.values():
        resource.prlimit(process.pid, resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    inputs = [
        (Image, "raw/image", 10),
        (CompressedImage, "packed/image", 10),
        (Image, "raw/depth", 10),
        (CameraInfo, "raw/camera_info", 10),
        *[(Detection2DArray, f"{camera}/detections", 10) for camera in ("raw", "packed")],
    ]
    publishers = {name: rig.node.create_publisher(kind, name, qos) for kind, name, qos in inputs}
    scenes = rig.listen(topics.SCENE.of("raw"), keep=50)
    heard = {t.name: rig.listen(t, keep=1) for t in (topics.VIEWS, topics.MODEL, topics.VERDICTS)}
    rig.until(lambda: all(p.get_subscription_count() for p in publishers.values()), "nodes")

    def frame():
        header = rig.header()
        depth = array("B", np.full((120, 160), 900, np.uint16).tobytes())
        jpeg = array("B", encoded(picture, ".jpg"))
        return {
            "raw/image": image_message(picture, header),
            "raw/depth": Image(
                header=header, height=120, width=160, step=320, encoding="16UC1", data=depth
            ),
            "raw/camera_info": CameraInfo(
                width=160, height=120, k=[99.0, 0, 80, 0, 99, 60, 0, 0, 1]
            ),
            "raw/detections": detections_of(header, box),
            "packed/image": CompressedImage(header=header, format="jpeg", data=jpeg),
            "packed/detections": detections_of(header, box),
            "/tf": transform(0, "odom", "camera", MOUNT, OPTICAL),
        }

    def send():
        for name, message in (messages := frame()).items():
            publishers[name].publish(message)
        return messages["raw/image"].header

    def works(what, label=None):
        def is_wanted(scene):
            return scene.objects and label in (None, scene.objects[0].label)

        return film_until(rig, send, scenes, is_wanted, what)

    publishers["/tf"] = rig.node.create_publisher(*topics.TF)
    rig.until(
        lambda: works("a scene") and rig.teach("flask", camera="raw").success, "a first lesson"
    )
    between = {topics.SCENE.name: works("a first label", "flask")}
    rig.until(lambda: all(heard.values()) and heard[topics.VIEWS.name][0].examined, "views")
    between |= {name: latest[0] for name, latest in heard.items()}
    asked, answered = rig.listen(topics.QUERIES, keep=1), rig.listen(topics.ANSWERS, keep=1)
    rig.until(lambda: rig.teach("flask", camera="raw", place=box) and asked and answered, "a box")
    between |= {topics.QUERIES.name: asked[0], topics.ANSWERS.name: answered[0]}
    inner = topics.VIEWS, topics.MODEL, topics.QUERIES, topics.ANSWERS
    for topic in (topics.SCENE, topics.VERDICTS, *inner):
        publishers[topic.name] = rig.node.create_publisher(*topic)
    calls = {
        topics.TEACH: {"label": "junk", "camera": "raw"},
        topics.UNDO: {"lesson": 999},
        topics.FORGET: {"label": "junk"},
        topics.RENAME: {"label": "junk", "new_label": "rubbish"},
        topics.LIST: {},
        topics.CLASSIFY: {"image": image_message(picture, rig.header())},
        topics.CHECK: {"timeout": 0.01},
    }
    clients = {service: rig.node.create_client(*service) for service in calls}
    rig.until(lambda: all(client.service_is_ready() for client in clients.values()), "services")

    random, replies = Random(0), []
    for case in range(CASES):
        if (sort := random.random()) < 0.4:
            messages = frame()
            spoiled = random.choice(list(messages))
            for name, message in messages.items():
                if name.startswith(("/", spoiled[:3])) or spoiled == "/tf":
                    publishers[name].publish(
                        mangled(message, random) if name == spoiled else message
                    )
        elif sort < 0.7:
            topic = random.choice(list(between))
            publishers[topic].publish(mangled(between[topic], random))
        elif sort < 0.85:
            service = random.choice(list(calls))
            request = mangled(service.type.Request(**calls[service]), random)
            # These two are sound: the one would take the flask back, the other wait for long.
            if getattr(request, "lesson", 0) == 1 or 1 < getattr(request, "timeout", 0) <= 600:
                continue
            replies.append(clients[service].call_async(request))
        else:
            (file := tmp_path / "mangled.yaml").write_bytes(mangled_text(RULES, random))
            with suppress(NoveltyError):
                load_rules(file)
            if case % 10 == 0:
                set_parameter(rig, "monitor", "rules", str(file))
        rig.spin(0.008)  # So that few are dropped unread.
    rig.until(lambda: all(reply.done() for reply in replies), "every call to be answered")
    assert not [r.result().message for r in replies if r.result().message.startswith("it failed")]

    publishers[topics.MODEL.name].publish(between[topics.MODEL.name])
    works("perception to work as before", "flask")
    assert rig.call(clients[topics.LIST], topics.LIST.type.Request()).success
    with closing(Store(tmp_path / "store.db", read_only=True)) as store:
        assert store.labels()["flask"] >= 1
        assert np.isfinite(Learner(store).model.classifier.metric.whitening).all()
    assert "MemoryError" not in "".join(map(rig.log, rig.processes))
