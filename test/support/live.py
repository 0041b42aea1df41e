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
    rig.spin(1)  # Perception finds its subscribers a moment after they find it.
    if "learner" in rig.processes:
        wait_for_learner(rig)
    return scenes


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


def ask(rig, service, **fields):
    return rig.call(rig.node.create_client(*service), service.type.Request(**fields))


def diagnosis(rig, node, words, below=""):
    """Wait for a diagnostic that has these words."""
    heard = rig.listen(DIAGNOSTICS)
    name = f"{rig.namespace}/{below}/novelty_{node}".replace("//", "/")
    return rig.until(
        lambda: [s for m in heard for s in m.status if s.name == name and words in s.message],
        f"{node} to report {words!r}",
    )[-1]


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
