"""Match the objects of one scene with the labelled boxes of its picture.

Known objects are matched as in COCO's evaluation: from the most confident down, each takes the free
box of its label with the highest IoU. An object that takes none, but lies on a crowd or difficult
box of its label, counts neither as right nor as wrong.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from novelty_ros.io.annotations import LabelledBox
from novelty_ros.types.labels import is_object_label, label_key
from novelty_ros.types.scene import Scene, SceneObject, State

MIN_IOU = 0.5
"""The overlap at which a box counts as found. It is part of the metrics' definition."""


class Prediction(NamedTuple):
    """A known object that counts towards precision."""

    found: SceneObject
    key: str
    """The key of its label."""
    correct: bool


class Mistake(NamedTuple):
    """A labelled box that was missed, an object that is not there, or a pair with two labels."""

    labelled: LabelledBox | None
    seen: SceneObject | None


@dataclass(frozen=True)
class Matching:
    """How one scene compares with the labelled boxes. Crowd and difficult boxes are left out."""

    taught: list[LabelledBox]
    """The boxes whose labels the store knows."""
    strangers: list[LabelledBox]
    """The boxes whose labels the store does not know."""
    predictions: list[Prediction]
    """The known objects, the most confident first."""
    found: int
    """How many boxes have any object on them, whatever its state and label."""
    caught: int
    """How many strangers have an unknown object on them."""
    given_taught_label: int
    """How many strangers have a wrong known object on them."""
    strays: int
    """How many unknown objects are on no labelled box."""
    mistakes: list[Mistake]

    @cached_property
    def exact(self) -> bool:
        """Whether the known objects have the right labels and counts, wherever their boxes are."""
        expected = Counter(label_key(labelled.label) for labelled in self.taught)
        return expected == Counter(prediction.key for prediction in self.predictions)


def confidence(found: SceneObject) -> float:
    """Return the score that ranks a known object: (1 - novelty) times its label's probability."""
    candidates = found.recognition.candidates
    return (1 - (found.recognition.novelty or 0)) * (candidates[0].probability if candidates else 1)


def match_scene(scene: Scene, boxes: Sequence[LabelledBox]) -> Matching:
    """Compare a scene with its picture's boxes. Boxes of background or attributes do not count."""
    boxes = [labelled for labelled in boxes if is_object_label(labelled.label)]
    required = [labelled for labelled in boxes if not labelled.ignored]
    taught_keys = set(map(label_key, scene.taught or ()))
    strangers = [labelled for labelled in required if label_key(labelled.label) not in taught_keys]
    taught = [labelled for labelled in required if label_key(labelled.label) in taught_keys]

    predictions, missed = _match_known(scene.objects, taught, [b for b in boxes if b.ignored])
    wrong = [prediction.found for prediction in predictions if not prediction.correct]
    unknown = [found for found in scene.objects if found.recognition.state is State.UNKNOWN]
    strays = [found for found in unknown if not any(_is_on(found, b) for b in boxes)]
    uncaught = [labelled for labelled in strangers if not _count_covered([labelled], unknown)]
    # A stranger that is caught is still a mistake if it also has a known object on it.
    doubled = [b for b in strangers if b not in uncaught and _count_covered([b], wrong)]
    mistakes = _pair_up(missed + uncaught, wrong, unknown, doubled)
    return Matching(
        taught,
        strangers,
        predictions,
        found=_count_covered(required, scene.objects),
        caught=len(strangers) - len(uncaught),
        given_taught_label=_count_covered(strangers, wrong),
        strays=len(strays),
        mistakes=mistakes + [Mistake(None, found) for found in strays],
    )


def _match_known(
    objects: Sequence[SceneObject], taught: Sequence[LabelledBox], ignored: Sequence[LabelledBox]
) -> tuple[list[Prediction], list[LabelledBox]]:
    """Return the known objects that count, and the boxes that none of them has taken."""
    predictions, free = [], list(taught)
    known = [found for found in objects if found.recognition.state is State.KNOWN]
    for found in sorted(known, key=confidence, reverse=True):
        key = label_key(found.recognition.label or "")
        # Of two boxes with equal IoU, COCO takes the later one.
        options = [b for b in reversed(free) if label_key(b.label) == key and _is_on(found, b)]
        if options:
            free.remove(max(options, key=lambda labelled: found.box.iou(labelled.box)))
        if options or not any(label_key(b.label) == key and _is_on(found, b) for b in ignored):
            predictions.append(Prediction(found, key, bool(options)))
    return predictions, free


def _pair_up(
    missed: Sequence[LabelledBox],
    wrong: Sequence[SceneObject],
    unknown: Sequence[SceneObject],
    doubled: Sequence[LabelledBox],
) -> list[Mistake]:
    """Pair each missed box with the object that is on it, if any, and list the wrong rest."""
    mistakes, free_wrong, free_unknown = [], list(wrong), list(unknown)
    for labelled in [*missed, *doubled]:
        seen = _take_best(labelled, free_wrong)
        if seen or labelled not in doubled:
            mistakes.append(Mistake(labelled, seen or _take_best(labelled, free_unknown)))
    return mistakes + [Mistake(None, found) for found in free_wrong]


def _take_best(labelled: LabelledBox, objects: list[SceneObject]) -> SceneObject | None:
    """Remove and return the object that fits a box best, if any is on it."""
    if not (options := [found for found in objects if _is_on(found, labelled)]):
        return None
    objects.remove(best := max(options, key=lambda found: found.box.iou(labelled.box)))
    return best


def _count_covered(boxes: Sequence[LabelledBox], objects: Sequence[SceneObject]) -> int:
    return sum(any(_is_on(found, labelled) for found in objects) for labelled in boxes)


def _is_on(found: SceneObject, labelled: LabelledBox) -> bool:
    """Return whether an object overlaps a box enough. For a crowd, its own area is the union."""
    if labelled.crowd:
        return found.box.intersection(labelled.box).area >= MIN_IOU * found.box.area > 0
    return found.box.iou(labelled.box) >= MIN_IOU
