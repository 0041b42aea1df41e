import gc
import signal
from pathlib import Path

import pytest
import rclpy
from ament_index_python import get_package_prefix
from diagnostic_msgs.msg import DiagnosticStatus
from lifecycle_msgs.msg import Transition
from live import connect, diagnosis, look, set_parameter, transition, wait_for_label
from samples import SMALL_BACKBONE

from demo.rig import keep_dds_on_this_machine
from novelty_ros.models.backbone import Backbone
from novelty_ros.ros.perception_node import PerceptionNode

pytestmark = pytest.mark.unhurried

CONFIGURE, ACTIVATE = Transition.TRANSITION_CONFIGURE, Transition.TRANSITION_ACTIVATE
DEACTIVATE, CLEANUP = Transition.TRANSITION_DEACTIVATE, Transition.TRANSITION_CLEANUP


def test_the_nodes_work_after_a_whole_round_of_the_lifecycle(rig, cup):
    nodes = ("perception", "learner", "monitor")
    for node in nodes:
        rig.start(node, autostart=False, **({"regions": "frame"} if node == "perception" else {}))
    assert "not active" in rig.teach("flask").message
    for node in nodes:
        assert not transition(rig, node, ACTIVATE)
        for step in (CONFIGURE, ACTIVATE, DEACTIVATE, ACTIVATE, DEACTIVATE, CLEANUP):
            assert transition(rig, node, step)
        assert transition(rig, node, CONFIGURE)
        assert transition(rig, node, ACTIVATE)

    scenes = connect(rig)
    look(rig, scenes, cup[0])
    assert rig.teach("flask").success
    wait_for_label(rig, scenes, cup[1], "flask")
    assert [rig.stop(node, signal.SIGTERM) for node in nodes] == [0] * 3
    assert not any("Traceback" in rig.log(node) for node in nodes)


def test_cameras_share_one_model_and_cleaning_up_frees_it():
    keep_dds_on_this_machine()
    given = {"regions": "frame", "backbone": SMALL_BACKBONE, "cameras": "a,b"}
    rclpy.init(args=["--ros-args", *(w for k, v in given.items() for w in ("-p", f"{k}:={v}"))])
    try:
        node, before = PerceptionNode(), backbones_alive()
        node.trigger_configure()
        node.trigger_activate()
        assert backbones_alive() == before + 1
        node.trigger_deactivate()
        node.trigger_cleanup()
        assert backbones_alive() == before
    finally:
        rclpy.shutdown()


def backbones_alive():
    gc.collect()
    return sum(type(thing) is Backbone for thing in gc.get_objects())


@pytest.mark.parametrize("node", ["perception", "learner", "monitor"])
def test_an_installed_node_starts_with_the_python_of_the_users_venv(node):
    program = Path(get_package_prefix("novelty_ros"), "lib/novelty_ros", node)
    assert program.read_text().startswith("#!/usr/bin/env python3\n")


def test_bad_settings_get_one_message(rig):
    cases = [
        ("monitor", {"rules": "/missing.yaml"}, "cannot read the rule file /missing.yaml"),
        ("monitor", {"timeout": -1}, "timeout cannot be -1"),
        ("monitor", {"timeuot": 1}, "did you mean 'timeout'"),
        ("learner", {"store": "/"}, "cannot use the store /"),
        ("perception", {"regions": "everywhere"}, "'zones' or 'detections'"),
        ("perception", {"regions": "zones"}, "must name a zone file"),
        ("monitor", {"cameras": "front left"}, "valid as part of a topic name"),
        ("perception", {"backbone": "no_such_model"}, "neither a folder nor"),
    ]
    for number, (node, parameters, _) in enumerate(cases):
        rig.start(node, below=f"n{number}", **parameters)
    for number, (node, _, cause) in enumerate(cases):
        diagnosis(rig, node, cause, below=f"n{number}")
        (line,) = rig.log(f"{node}n{number}").splitlines()
        assert cause in line


def test_a_parameter_can_be_put_right_while_the_node_is_unconfigured(rig):
    rig.start("monitor", timeout="soon")
    assert "cannot be 0" in set_parameter(rig, "monitor", "timeout", 0).reason
    assert set_parameter(rig, "monitor", "timeout", 5).successful
    assert transition(rig, "monitor", CONFIGURE)
    assert "clean up first" in set_parameter(rig, "monitor", "timeout", 6.0).reason


def test_ctrl_c_while_a_node_is_still_importing_is_quiet(rig):
    rig.start("perception")
    maps = Path(f"/proc/{rig.processes['perception'].pid}/maps")
    rig.until(lambda: "libtorch" in maps.read_text(), "torch's import to begin")
    assert rig.stop("perception") == -signal.SIGINT
    assert rig.log("perception") == ""


def test_simulated_time_with_no_clock_is_an_error(rig):
    rig.start("monitor", use_sim_time=True, timeout_margin="another node's parameter")
    assert diagnosis(rig, "monitor", "/clock").level == DiagnosticStatus.ERROR
