"""Teach the installed nodes a flask, and show them a box. Prints where they are installed."""

from contextlib import closing
from pathlib import Path

from rig import Rig

import novelty_ros.msg
import novelty_ros.ros
from novelty_ros.io.bags.typestore import ros2_types
from novelty_ros.io.decoding import decode_file
from novelty_ros.ros import topics


def show(name):
    rig.show(decode_file(Path(name)))
    rig.spin(0.2)
    return verdicts and verdicts[-1].verdicts[0].state


assert "novelty_ros/msg/Scene" in ros2_types().types
with closing(Rig(Path.cwd())) as rig:
    rig.start("perception", regions="frame", backbone="resnet18.a1_in1k", frozen_after=0)
    rig.start("learner")
    rig.start("monitor", rules="rules.yaml")
    verdicts = rig.listen(topics.VERDICTS)
    rig.plug_in_camera()
    rig.until(lambda: show("photos/flask/1.png") and rig.teach("flask").success, "a lesson")
    for name, state in [("new/2.png", "violated"), ("new/1.png", "ok")]:
        rig.until(lambda: show(name) == state, f"the rule to be {state}")  # noqa: B023
print(novelty_ros.msg.__file__, novelty_ros.ros.__file__, sep="\n")
