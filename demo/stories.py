"""What the demo shows. Each claim is checked against what the nodes really published."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from demo.stage import Stage
from novelty_ros.errors import BrokenFrameError, NoveltyError
from novelty_ros.replay.inputs import open_recording
from novelty_ros.replay.recording import Shot
from novelty_ros.scene import Pixels, RuleState, Scene, Verdict

FOOTAGE = Path(".cache/footage")
ENOUGH = 0.9
"""The share of scenes that must bear a claim out."""
SETTLE = 1.0
"""Seconds after a cut or a lesson, before a claim is checked."""
LONGEST = 60
"""Seconds of the user's own footage."""


def flask_and_box(stage: Stage) -> None:
    cup = open_recording(FOOTAGE / "cup.mp4").shots
    box = open_recording(FOOTAGE / "box.mp4").shots
    stage.wait_for_nodes(_first_picture(cup))

    stage.tell("Nothing has been taught. The flask is new.")
    _expect(stage, "untrained", stage.play(cup, 1)[0])

    stage.tell('One service call: this is a "flask".')
    stage.teach("flask")
    stage.play(cup, SETTLE)

    stage.tell("The flask is known from new angles.")
    _expect(stage, "flask", stage.play(cup, 6)[0])

    stage.tell("The box is unknown, which breaks a rule.")
    stage.play(box, SETTLE)
    scenes, verdicts = stage.play(box, 3)
    _expect(stage, "unknown", scenes)
    _expect_rule(stage, RuleState.VIOLATED, verdicts)

    stage.tell('One more call: this is a "box". The rule holds again.')
    stage.teach("box")
    stage.play(box, SETTLE)
    scenes, verdicts = stage.play(box, 3)
    _expect(stage, "box", scenes)
    _expect_rule(stage, RuleState.OK, verdicts)

    stage.tell("Nothing was forgotten: the flask is still known.")
    cup = islice(open_recording(FOOTAGE / "cup.mp4").shots, 60, None)
    stage.play(cup, SETTLE)
    _expect(stage, "flask", stage.play(cup, 3)[0])


def your_own(stage: Stage, shots: Iterator[Shot]) -> None:
    """Teach what the footage opens with, then tell what becomes of it."""
    stage.wait_for_nodes(_first_picture(shots))
    stage.tell('One service call: this is the "first thing".')
    stage.teach("first thing")

    told, ever_known = None, False
    for _ in range(2 * LONGEST):
        scenes, verdicts = stage.play(shots, 0.5)
        if scenes and (name := _name(scenes[-1])) != told:
            told = name
            stage.tell(f"In view: {name}.")
            if verdicts:
                stage.note(verdicts[-1].why)
        ever_known |= told == "first thing"
        if stage.ended:
            break
    if not ever_known:
        raise NoveltyError("the first thing was never recognised; hold it in view for a second")


def _first_picture(shots: Iterator[Shot]) -> Pixels:
    cause = "there is none"
    for shot in shots:
        try:
            return shot.decode()
        except BrokenFrameError as error:
            cause = str(error)
    raise NoveltyError(f"the footage has no frame that can be read: {cause}")


def _name(scene: Scene) -> str:
    recognition = scene.objects[0].recognition
    return recognition.label or recognition.state.value


def _expect(stage: Stage, name: str, scenes: list[Scene]) -> None:
    _check(stage, f"novelty/scene: {name}", [_name(scene) == name for scene in scenes])


def _expect_rule(stage: Stage, state: RuleState, verdicts: list[Verdict]) -> None:
    _check(stage, f"novelty/verdicts: {state.value}", [v.state is state for v in verdicts])
    stage.note(f"{verdicts[-1].rule}: {verdicts[-1].why}")


def _check(stage: Stage, claim: str, frames: list[bool]) -> None:
    result = f"{claim} in {sum(frames)} of {len(frames)} frames"
    if not frames or sum(frames) < ENOUGH * len(frames):
        raise NoveltyError(f"the story did not happen: {result}")
    stage.note(result)
