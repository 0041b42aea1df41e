"""What the demo shows. Each claim is checked against what the nodes really published."""

from collections.abc import Iterator
from pathlib import Path
from statistics import mean

from demo.stage import Stage
from novelty_ros.errors import BrokenFrameError, NoveltyError
from novelty_ros.replay.inputs import open_recording
from novelty_ros.replay.recording import Shot
from novelty_ros.scene import Pixels, RuleState, Scene, Verdict

FOOTAGE = Path(".cache/footage")
ENOUGH = 0.6
"""The share of scenes that must bear a claim out. On a slow processor, one miss lasts a second."""
LONGEST = 60
"""Seconds of the user's own footage."""


def flask_and_box(stage: Stage) -> None:
    cup = open_recording(FOOTAGE / "cup.mp4").shots
    box = open_recording(FOOTAGE / "box.mp4").shots
    stage.wait_for_nodes(_first_picture(cup))

    stage.tell("Nothing has been taught. The flask is new.")
    _expect(stage, "untrained", stage.play(cup, 1)[0])

    stage.teach("flask")
    stage.play(cup, 1)

    stage.tell("The flask is known from new angles.")
    _expect(stage, "flask", stage.play(cup, 6)[0])

    stage.tell("The box is unknown, which breaks a rule.")
    stage.cut_to(box)
    scenes, verdicts = stage.play(box, 2.5)
    _expect(stage, "unknown", scenes)
    _expect_rule(stage, RuleState.VIOLATED, verdicts)

    stage.teach("box")
    stage.play(box, 1)
    stage.tell("The box is known, and the rule holds again.")
    scenes, verdicts = stage.play(box, 2)
    _expect(stage, "box", scenes)
    known = [sum(bool(found.recognition.label) for found in scene.objects) for scene in scenes]
    _check(stage, "novelty/scene: nothing else known", [count == 1 for count in known])
    _expect_rule(stage, RuleState.OK, verdicts)

    stage.teach_background()
    stage.play(box, 0.5)
    _expect_fewer(stage, scenes, stage.play(box, 2)[0])

    stage.tell("Nothing was forgotten: the flask is still known.")
    cup = open_recording(FOOTAGE / "cup.mp4").shots
    stage.cut_to(cup)
    _expect(stage, "flask", stage.play(cup, 3)[0])


def your_own(stage: Stage, shots: Iterator[Shot]) -> None:
    """Teach what the footage opens with, then tell what becomes of it."""
    stage.wait_for_nodes(_first_picture(shots))
    stage.teach("first thing")

    told, ever_known = None, False
    for _ in range(2 * LONGEST):
        scenes, verdicts = stage.play(shots, 0.5)
        known = any(found.recognition.label for scene in scenes[-1:] for found in scene.objects)
        if scenes and known != told:
            told = known
            stage.tell(f"The first thing is {'in' if known else 'out of'} view.")
            if verdicts:
                stage.note(verdicts[-1].why)
        ever_known |= known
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


def _expect(stage: Stage, name: str, scenes: list[Scene]) -> None:
    subjects = [found and found.recognition for found in map(stage.subject, scenes)]
    names = [seen and (seen.label or seen.state.value) for seen in subjects]
    _check(stage, f"novelty/scene: {name}", [seen == name for seen in names])


def _expect_rule(stage: Stage, state: RuleState, verdicts: list[Verdict]) -> None:
    _check(stage, f"novelty/verdicts: {state.value}", [v.state is state for v in verdicts])
    stage.note(next(f"{v.rule}: {v.why}" for v in reversed(verdicts) if v.state is state))


def _expect_fewer(stage: Stage, before: list[Scene], after: list[Scene]) -> None:
    usual = mean(len(scene.objects) for scene in before)
    claim = f"novelty/scene: fewer than {usual:.1f} objects"
    _check(stage, claim, [len(scene.objects) < usual for scene in after])


def _check(stage: Stage, claim: str, frames: list[bool]) -> None:
    result = f"{claim} in {sum(frames)} of {len(frames)} frames"
    if not frames or sum(frames) < ENOUGH * len(frames):
        raise NoveltyError(f"the story did not happen: {result}")
    stage.note(result)
