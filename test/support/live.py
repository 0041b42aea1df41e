"""Ways to question the nodes while they run as processes on real DDS."""

from diagnostic_msgs.msg import DiagnosticArray
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from vision_msgs.msg import Detection2D, Detection2DArray, ObjectHypothesisWithPose

from novelty_ros.ros import topics

DIAGNOSTICS = topics.Topic(DiagnosticArray, "/diagnostics", 10)


def scene_of(rig, scenes, header):
    return rig.until(lambda: [s for s in scenes if s.header == header], "the frame's scene")[0]


def connect(rig, **camera):
    """Plug in a camera, and return the list that scenes arrive in."""
    scenes = rig.listen(topics.SCENE)
    rig.plug_in_camera(**camera)
    settle(rig)
    if "learner" in rig.processes:
        wait_for_learner(rig)
    return scenes


def settle(rig, node="perception"):
    """Wait until a node has found our subscribers, and has handled what was sent to it so far.

    Its second report from now shows that it has run for a whole period, however busy the machine.
    """
    heard, name = rig.listen(DIAGNOSTICS), f"{rig.namespace}/novelty_{node}"
    rig.until(lambda: sum(s.name == name for m in heard for s in m.status) >= 2, f"{node} to run")


def film_until(rig, send, heard, is_wanted, what):
    """Send frames at up to 10 Hz, and return the first wanted message about any one of them.

    `send` publishes a frame, and returns its header.
    """
    sent = []

    def first_wanted():
        sent.append(send())
        rig.spin(0.1)
        return next((m for m in heard if is_wanted(m) and m.header in sent), None)

    return rig.until(first_wanted, what)


def wait_for_learner(rig):
    """That can take 3 s, and views sent sooner go to nobody."""
    reports = rig.listen(DIAGNOSTICS)

    def has_found_the_learner():
        figures = [value for m in reports for status in m.status for value in status.values]
        return any(f.key == "subscribers to views" and f.value != "0" for f in figures)

    rig.until(has_found_the_learner, "perception to find the learner")


def look(rig, scenes, image):
    """Show one frame, and return the object in its scene."""
    return scene_of(rig, scenes, rig.show(image)).objects[0]


def wait_for_label(rig, scenes, image, label):
    """Show a frame until it has the label, since a new model reaches perception after the reply."""
    rig.until(lambda: look(rig, scenes, image).label == label, f"the label {label!r}")


def ask(rig, service, **fields):
    return rig.call(rig.node.create_client(*service), service.type.Request(**fields))


def diagnosis(rig, node, words, below="", meanwhile=lambda: None):
    """Wait for a diagnostic that has these words. `meanwhile` keeps up the state in question."""
    heard = rig.listen(DIAGNOSTICS)
    name = f"{rig.namespace}/{below}/novelty_{node}".replace("//", "/")

    def reports():
        meanwhile()
        return [s for m in heard for s in m.status if s.name == name and words in s.message]

    return rig.until(reports, f"{node} to report {words!r}")[-1]


def transition(rig, node, number):
    request = ChangeState.Request()
    request.transition.id = number
    client = rig.node.create_client(ChangeState, f"novelty_{node}/change_state")
    return rig.call(client, request).success


def set_parameter(rig, node, name, value):
    request = SetParameters.Request(parameters=[Parameter(name, value=value).to_parameter_msg()])
    client = rig.node.create_client(SetParameters, f"novelty_{node}/set_parameters")
    return rig.call(client, request).results[0]


def detections_of(header, *boxes):
    message = Detection2DArray(header=header)
    for box in boxes:
        detection = Detection2D(results=[ObjectHypothesisWithPose(), ObjectHypothesisWithPose()])
        detection.bbox.center.position.x, detection.bbox.center.position.y = box.centre
        detection.bbox.size_x, detection.bbox.size_y = float(box.width), float(box.height)
        detection.results[0].hypothesis.class_id = "vase"
        detection.results[1].hypothesis.class_id = "bottle"
        detection.results[1].hypothesis.score = 0.9
        message.detections.append(detection)
    return message
