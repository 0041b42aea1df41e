"""Check the rules on a picture's labelled boxes, which gives the verdicts that are right."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from pydantic import BaseModel

from novelty_ros.io.annotations import LabelledBox
from novelty_ros.rules.monitor import Monitor
from novelty_ros.rules.selector import Selector
from novelty_ros.types.labels import is_object_label, label_key
from novelty_ros.types.scene import Recognition, Scene, SceneObject, State
from novelty_ros.types.verdict import RuleState, Verdict


def true_verdicts(
    monitor: Monitor, seen: Scene, boxes: Sequence[LabelledBox], dataset_keys: Collection[str]
) -> list[Verdict]:
    """Return the verdicts for a scene in which each labelled box was recognised without doubt.

    A rule is `no_data` where the labels cannot decide it: in a picture with a crowd box, and if it
    asks for an attribute, or for a detector's class that is not among the `dataset_keys`.
    """
    scene = _true_scene(seen, boxes)
    if any(labelled.crowd for labelled in boxes):
        scene = replace(
            scene, blind="a crowd box does not say how many objects it has", may_be_empty=False
        )
    undecidable = {
        rule.name
        for rule in monitor.rules
        if any(label_key(name) not in dataset_keys for name in _detected_classes(rule))
    }
    why = "the data set does not label that detector's class"
    return [
        Verdict(v.rule, v.camera, RuleState.NO_DATA, why) if v.rule in undecidable else v
        for v in monitor.check_stateless(scene)
    ]


def _true_scene(seen: Scene, boxes: Sequence[LabelledBox]) -> Scene:
    """Return the scene that perfect perception would give with the same lessons."""
    recognitions = {label_key(name): Recognition(State.KNOWN, name) for name in seen.taught or ()}
    stranger = Recognition(State.UNKNOWN if recognitions else State.UNTRAINED)
    objects = tuple(
        SceneObject(number, b.box, recognitions.get(label_key(b.label), stranger), b.label)
        for number, b in enumerate(boxes, start=1)
        if is_object_label(b.label)
    )
    return replace(seen, objects=objects, attributes=(), blind=None, background_objects=())


def _detected_classes(part: BaseModel) -> Iterator[str]:
    """Yield each detector's class that a rule, or a part of it, selects."""
    if isinstance(part, Selector):
        yield from part.detected
    for _, value in part:
        if isinstance(value, BaseModel):
            yield from _detected_classes(value)
