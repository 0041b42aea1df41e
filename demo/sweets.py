"""The demo's story: one lesson, and a count that breaks when the camera pans over a photo."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from demo.camera import FPS, Shot
from demo.stage import Inspection, Stage
from novelty_ros.errors import NoveltyError
from novelty_ros.io.pictures import read_picture
from novelty_ros.types.arrays import Doubles, Pixels
from novelty_ros.types.box import Box
from novelty_ros.types.scene import Scene, SceneObject, State
from novelty_ros.types.verdict import RuleState

PHOTO = Path(".cache/footage/smarties.png")
LABEL = "green"
ZOOM = 2
"""The photo is small, so the camera enlarges it by this factor."""
HOME, AWAY = Box(176, 52, 237, 216), Box(84, 26, 237, 216)
"""The two parts of the photo that the camera stops on, in the photo's pixels."""
PAN_S = 1


class Sweet(NamedTuple):
    """A sweet's true colour, and its centre in the photo's pixels."""

    colour: str
    x: int
    y: int

    def is_in(self, found: SceneObject, view: Box) -> bool:
        """Return whether an object's box covers this sweet, while the camera shows `view`."""
        centre = Box((self.x - view.left) * ZOOM, (self.y - view.top) * ZOOM, 0, 0)
        return found.box.contains_centre_of(centre)


TAUGHT = Sweet("green", 268, 117)
SWEETS = (
    TAUGHT,
    Sweet("green", 388, 170),
    Sweet("blue", 377, 82),
    Sweet("blue", 348, 238),
    Sweet("red", 288, 213),
    Sweet("orange", 205, 211),
)
"""Every sweet whose centre the camera sees. Only the checks know this, and the nodes do not."""


class Sweets:
    """The story. Each of its claims is checked once, against what the nodes have published."""

    rules = Path(__file__).with_suffix(".yaml")

    def __init__(self) -> None:
        self.perception_parameters: dict[str, Any] = {}
        self._photo = cv2.resize(
            read_picture(PHOTO), None, fx=ZOOM, fy=ZOOM, interpolation=cv2.INTER_CUBIC
        )
        self.first_picture = self._picture(np.array(HOME))

    def tell(self, stage: Stage) -> None:
        """Teach one green sweet, and then pan until the other one is out of view."""
        print(
            f"The camera is a window on a real photo, and sends {FPS} frames a second throughout."
        )
        print('The rule is "two green sweets".\n')
        stage.narrate("A still photo. Nothing has been taught.")
        scene = _expect(stage, HOME, RuleState.NO_DATA)
        stage.pause()

        example = next(found for found in scene.objects if TAUGHT.is_in(found, HOME))
        began = stage.narrate(f'One lesson: #{example.id} is "{LABEL}".')
        stage.teach(LABEL, example)
        _expect(stage, HOME, RuleState.OK)
        _conclude(stage, RuleState.OK, began, "Two are green, and the rest are unknown.")

        began = stage.narrate("The camera pans left over the photo.")
        stage.play(self.pan(HOME, AWAY))
        _expect(stage, AWAY, RuleState.VIOLATED)
        _conclude(stage, RuleState.VIOLATED, began, "A green one is gone, so the rule breaks.")

    def pan(self, start: Box, end: Box) -> list[Shot]:
        """Return the camera's frames as it moves from one part of the photo to another."""
        return [Shot(1 / FPS, self._picture(view)) for view in np.linspace(start, end, PAN_S * FPS)]

    def _picture(self, view: Doubles) -> Pixels:
        left, top, width, height = np.rint(view * ZOOM).astype(int)
        return np.ascontiguousarray(self._photo[top : top + height, left : left + width])


def mistakes(inspection: Inspection, view: Box, state: RuleState) -> Iterator[str]:
    """Yield each way in which the nodes' result differs from what the photo shows in `view`."""
    scene, verdict = inspection
    in_view = [sweet for sweet in SWEETS if view.contains_centre_of(Box(sweet.x, sweet.y, 0, 0))]
    for sweet in in_view:
        right = LABEL if sweet.colour == LABEL else State.UNKNOWN.value
        right = State.UNTRAINED.value if state is RuleState.NO_DATA else right
        names = sorted(found.noun for found in scene.objects if sweet.is_in(found, view))
        if names != [right]:
            given = " and ".join(names) or "not found"
            yield f"the {sweet.colour} sweet at {sweet.x}, {sweet.y} is {given}, not {right}"
    count = None if state is RuleState.NO_DATA else sum(s.colour == LABEL for s in in_view)
    if (verdict.state, verdict.value) != (state, count):
        yield f"the rule is {verdict.state.value}: {verdict.why}"


def _expect(stage: Stage, view: Box, state: RuleState) -> Scene:
    """Inspect the view once, print the result, and end the demo if any of it is wrong."""
    scene, verdict = inspection = stage.inspect()
    names = Counter(found.noun for found in scene.objects)
    stage.note(f"novelty/scene: {', '.join(f'{n} {name}' for name, n in sorted(names.items()))}")
    stage.note(f"novelty/check: {verdict.state.value}: {verdict.why}")
    if wrong := list(mistakes(inspection, view, state)):
        stage.pause()  # The video then ends with the mistake.
        raise NoveltyError(f"the story did not happen: {'; '.join(wrong)}")
    return scene


def _conclude(stage: Stage, state: RuleState, began: float, sentence: str) -> None:
    """Print how long the monitor's own verdict took since the step `began`, and what it means."""
    last = stage.published(state)
    first = next(c for c in stage.changes if c.received > began and c.verdict.state is state)
    timing = f"{state.value} after {first.received - began:.1f} s"
    if last is not first:
        timing += f", and with no interruption after {last.received - began:.1f} s"
    stage.note(f"novelty/verdicts: {timing}")
    stage.narrate(sentence)
    stage.pause()
