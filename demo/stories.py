"""What the demo shows. Each claim is checked against what the nodes really published."""

from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import mean

from demo.stage import Stage
from novelty_ros.errors import BrokenFrameError, NoveltyError
from novelty_ros.io.frame import RecordedFrame
from novelty_ros.io.inputs import open_recording
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.scene import Scene, SceneObject
from novelty_ros.types.verdict import RuleState, Verdict

FOOTAGE = Path(".cache/footage")
ENOUGH = 0.6
"""The share of scenes that must bear a claim out. On a slow processor, one miss lasts a second."""
PACES = (1, 1 / 3, *[1 / 9] * 6)
"""A verdict changes after two examinations. On a slow processor, that can outlast several tries."""
LONGEST = 60
"""Seconds of the user's own footage."""

ExternalDetection = Callable[[list[Scene], list[Verdict]], tuple[str, list[bool]]]
"""Gives its words, and whether each frame bears it out."""


def flask_and_box(stage: Stage) -> None:
    cup, box = _clip("cup.mp4"), _clip("box.mp4")
    stage.wait_for_nodes(_first_picture(cup))

    def subject_is(name: str) -> ExternalDetection:
        return _of_scenes(name, lambda scene: _name(stage.subject(scene)) == name)

    stage.tell("Nothing has been taught. The flask is new.")
    _show(stage, cup, 1, subject_is("untrained"))

    stage.teach("flask")
    stage.play(cup, 1)
    stage.tell("The flask is known from new angles.")
    _show(stage, cup, 6, subject_is("flask"))

    stage.tell("The box is unknown, which breaks a rule.")
    stage.cut_to(box)
    _show(stage, box, 2.5, subject_is("unknown"), _of_verdicts(RuleState.VIOLATED))

    stage.teach("box")
    stage.play(box, 1)
    stage.tell("The box is known, and the rule holds again.")
    scenes = _show(stage, box, 2, subject_is("box"), _of_verdicts(RuleState.OK))

    usual = mean(len(scene.objects) for scene in scenes)
    stage.teach_background()
    stage.play(box, 0.5)
    _show(stage, box, 2, _of_scenes(f"under {usual:.1f} objects", lambda s: len(s.objects) < usual))

    stage.tell("Nothing was forgotten: the flask is still known.")
    cup = _clip("cup.mp4")
    stage.cut_to(cup)
    _show(stage, cup, 3, subject_is("flask"))


def your_own(stage: Stage, frames: Iterator[RecordedFrame]) -> None:
    """Teach what the footage opens with, then tell what becomes of it."""
    stage.wait_for_nodes(_first_picture(frames))
    stage.teach("first thing")

    told, ever_known = None, False
    for _ in range(2 * LONGEST):
        scenes, verdicts = stage.play(frames, 0.5)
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


def _clip(name: str) -> Iterator[RecordedFrame]:
    """Over and over, so that slow motion does not run out of it."""
    for _ in range(3):
        yield from open_recording(FOOTAGE / name).frames


def _first_picture(frames: Iterator[RecordedFrame]) -> Pixels:
    cause = "there is none"
    for recorded in frames:
        try:
            return recorded.decode()
        except BrokenFrameError as error:
            cause = str(error)
    raise NoveltyError(f"the footage has no frame that can be read: {cause}")


def _name(found: SceneObject | None) -> str | None:
    return str(found.recognition) if found else None


def _of_scenes(words: str, holds: Callable[[Scene], bool]) -> ExternalDetection:
    return lambda scenes, _: (f"novelty/scene: {words}", list(map(holds, scenes)))


def _of_verdicts(state: RuleState) -> ExternalDetection:
    def claim(_: list[Scene], verdicts: list[Verdict]) -> tuple[str, list[bool]]:
        telling = [verdict for verdict in verdicts if verdict.state is state] or verdicts
        why = f" ({telling[-1].why})" if telling else ""
        return f"novelty/verdicts: {state.value}{why}", [v.state is state for v in verdicts]

    return claim


def _show(
    stage: Stage, frames: Iterator[RecordedFrame], seconds: float, *claims: ExternalDetection
) -> list[Scene]:
    """Play until the claims are borne out. A slow processor gets more footage, in slow motion."""
    for pace in PACES:
        if pace < 1:
            stage.note("once more, in slow motion")
        scenes, verdicts = stage.play(frames, seconds, pace)
        failure = None
        for words, held in (claim(scenes, verdicts) for claim in claims):
            stage.note(result := f"{words} in {sum(held)} of {len(held)} frames")
            if not held or sum(held) < ENOUGH * len(held):
                failure = failure or result
        if failure is None:
            return scenes
    raise NoveltyError(f"the story did not happen: {failure}")
