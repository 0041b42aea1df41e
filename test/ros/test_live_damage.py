"""Damage in the live nodes: perception inspects only while a rule or a viewer needs it."""

from live import ask, connect, set_parameter
from plates import SCRATCH, plate

from novelty_ros.io.messages.scenes import read_scene
from novelty_ros.ros import topics
from novelty_ros.ros.support.messages import image_message
from novelty_ros.types.box import Box
from novelty_ros.types.inspection import NOT_ASKED


def test_a_rule_or_a_viewer_makes_perception_inspect(rig, tmp_path):
    rules = tmp_path / "rules.yaml"
    rules.write_text("rules: [{name: sound, count: {damaged: true, max: 0}}]")
    rig.start("perception", frozen_after=0.0)
    rig.start("learner")
    rig.start("monitor", timeout=60.0)
    scenes, verdicts = connect(rig), rig.listen(topics.VERDICTS)

    def show_until(image, condition, what):
        def has_happened():
            rig.show(image), rig.spin(0.2)
            objects = read_scene(scenes[-1]).objects if scenes else ()
            return objects[0] if objects and condition(objects[0]) else None

        return rig.until(has_happened, what, timeout=90)

    def is_judged(state):
        return lambda _: verdicts and [v.state for v in verdicts[-1].verdicts] == [state]

    for seed in range(3):
        show_until(plate(seed), lambda _: True, "the plate")
        assert rig.teach("plate", place=Box(90, 50, 140, 140)).success
    known = show_until(plate(7), lambda found: found.recognition.label, "its label")
    assert known.inspection == NOT_ASKED

    assert set_parameter(rig, "monitor", "rules", str(rules)).successful
    assert show_until(plate(7), is_judged("ok"), "a sound plate").damage < 0.5
    scratched = show_until(plate(7, "scratch"), is_judged("violated"), "the violation")
    assert scratched.inspection.flaws[0].iou(SCRATCH) > 0.2

    assert set_parameter(rig, "monitor", "rules", "").successful
    show_until(plate(7), lambda found: found.inspection == NOT_ASKED, "the inspections to end")
    reply = ask(rig, topics.CLASSIFY, image=image_message(plate(8, "scratch"), rig.header()))
    assert reply.message.endswith("plate (damaged)")
    rig.listen(topics.COMPRESSED_OVERLAY)
    show_until(plate(7), lambda found: found.damage is not None, "a score for the viewer")
