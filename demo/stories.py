"""The stories that the demo shows. Each claim is checked against what the nodes published."""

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
MIN_SUPPORT = 0.6
"""The share of scenes that must support a claim. On a slow processor, one miss lasts a second."""
PACES = (1, 1 / 3, *[1 / 9] * 6)
"""The playing speed of each attempt.

A verdict changes only after two examinations, which on a slow processor can take several attempts.
"""
MAX_FOOTAGE_S = 60
"""The most footage of the user's that is played."""

Claim = Callable[[list[Scene], list[Verdict]], tuple[str, list[bool]]]
"""A function that returns a claim's text, and whether each frame supports the claim."""


def flask_and_box(stage: Stage) -> None:
    """Teach a flask, a box and the background, and check what is recognised after each lesson."""
    cup, box = _clip("cup.mp4"), _clip("box.mp4")
    stage.wait_for_nodes(_first_picture(cup))

    def subject_is(name: str) -> Claim:
        return _scene_claim(name, lambda scene: _name(stage.subject(scene)) == name)

    stage.narrate("Nothing has been taught. The flask is new.")
    _play_and_check(stage, cup, 1, subject_is("untrained"))

    stage.teach("flask")
    stage.play(cup, 1)
    stage.narrate("The flask is known from new angles.")
    _play_and_check(stage, cup, 6, subject_is("flask"))

    stage.narrate("The box is unknown, which breaks a rule.")
    stage.cut_to(box)
    _play_and_check(stage, box, 2.5, subject_is("unknown"), _verdict_claim(RuleState.VIOLATED))

    stage.teach("box")
    stage.play(box, 1)
    stage.narrate("The box is known, and the rule holds again.")
    scenes = _play_and_check(stage, box, 2, subject_is("box"), _verdict_claim(RuleState.OK))

    usual = mean(len(scene.objects) for scene in scenes)
    stage.teach_background()
    stage.play(box, 0.5)
    _play_and_check(
        stage, box, 2, _scene_claim(f"under {usual:.1f} objects", lambda s: len(s.objects) < usual)
    )

    stage.narrate("Nothing was forgotten: the flask is still known.")
    cup = _clip("cup.mp4")
    stage.cut_to(cup)
    _play_and_check(stage, cup, 3, subject_is("flask"))


def own_footage(stage: Stage, frames: Iterator[RecordedFrame]) -> None:
    """Teach the object that the footage starts with, and then report when it is in view."""
    stage.wait_for_nodes(_first_picture(frames))
    stage.teach("first thing")

    last_reported, ever_known = None, False
    for _ in range(2 * MAX_FOOTAGE_S):
        scenes, verdicts = stage.play(frames, 0.5)
        known = any(found.recognition.label for scene in scenes[-1:] for found in scene.objects)
        if scenes and known != last_reported:
            last_reported = known
            stage.narrate(f"The first thing is {'in' if known else 'out of'} view.")
            if verdicts:
                stage.note(verdicts[-1].why)
        ever_known |= known
        if stage.ended:
            break
    if not ever_known:
        raise NoveltyError("the first thing was never recognised; hold it in view for a second")


def _clip(name: str) -> Iterator[RecordedFrame]:
    """Yield a clip's frames three times, so that repeated attempts do not run out of footage."""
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


def _scene_claim(text: str, holds: Callable[[Scene], bool]) -> Claim:
    return lambda scenes, _: (f"novelty/scene: {text}", list(map(holds, scenes)))


def _verdict_claim(state: RuleState) -> Claim:
    def claim(_: list[Scene], verdicts: list[Verdict]) -> tuple[str, list[bool]]:
        relevant = [verdict for verdict in verdicts if verdict.state is state] or verdicts
        why = f" ({relevant[-1].why})" if relevant else ""
        return f"novelty/verdicts: {state.value}{why}", [v.state is state for v in verdicts]

    return claim


def _play_and_check(
    stage: Stage, frames: Iterator[RecordedFrame], seconds: float, *claims: Claim
) -> list[Scene]:
    """Play until the claims hold. A slow processor gets further attempts, in slow motion."""
    for pace in PACES:
        if pace < 1:
            stage.note("once more, in slow motion")
        scenes, verdicts = stage.play(frames, seconds, pace)
        failure = None
        for text, held in (claim(scenes, verdicts) for claim in claims):
            stage.note(result := f"{text} in {sum(held)} of {len(held)} frames")
            if not held or sum(held) < MIN_SUPPORT * len(held):
                failure = failure or result
        if failure is None:
            return scenes
    raise NoveltyError(f"the story did not happen: {failure}")
