import rclpy
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import Int32
from waiting import until

from demo.rig import keep_dds_on_this_machine
from novelty_ros.ros.support.rclpy_internals import given_parameters, take_message


def test_rclpy_still_lists_the_parameters_that_were_given_but_not_declared(tmp_path):
    (tmp_path / "params.yaml").write_text("/**: {ros__parameters: {regoins: frame, wheels: []}}")
    keep_dds_on_this_machine()
    rclpy.init(args=["--ros-args", "--params-file", str(tmp_path / "params.yaml")])
    try:
        node = rclpy.create_node("node")
    finally:
        rclpy.shutdown()

    advice = "rclpy keeps its parameter overrides in another way now; update rclpy_internals.py"
    assert hasattr(node, "_parameter_overrides"), advice
    values = {name: given.value for name, given in given_parameters(node).items()}
    assert values == {"regoins": "frame", "wheels": None}, advice


def test_messages_can_still_be_taken_without_an_executor():
    keep_dds_on_this_machine()
    rclpy.init()
    try:
        node = rclpy.create_node("node")
        latched = QoSProfile(depth=5, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        subscription = node.create_subscription(Int32, "~/taken", print, latched)
        node.create_publisher(Int32, "~/taken", latched).publish(Int32(data=7))
        message = until(lambda: take_message(subscription), "the message")
        assert (message, take_message(subscription)) == (Int32(data=7), None)
    finally:
        rclpy.shutdown()
