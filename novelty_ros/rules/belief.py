"""What an object may really be, given what it was called.

Labels are given by their keys here.
"""

from collections.abc import Sequence

from novelty_ros.types.labels import label_key
from novelty_ros.types.scene import Recognition, SceneObject, State

BENEFIT_AN_OBJECT, MOST_BENEFIT = 0.5, 7
SHARPNESS = 4


class Belief:
    def __init__(self, found: SceneObject, benefit: float) -> None:
        """`benefit` is the novelty's odds at which it is as likely a taught thing as not."""
        self.found, self.id, self.name, seen = found, found.id, found.name, found.recognition
        candidates = [(c.label, c.probability) for c in seen.candidates] or [(seen.label or "", 1)]
        taught = _chance_of_taught(seen, benefit)
        self.chances = {label_key(label): taught * p for label, p in candidates if taught}
        """Of each label. What is missing from 1 is the chance that it has none of them."""
        self.label = label_key(candidates[0][0]) if taught > 0.5 else None
        """The likeliest. None for an object that is pending, or clearly unknown."""
        self.pending = seen.state is State.PENDING
        self.unknown = self.label is None and not self.pending
        self.borderline = self.label is not None and seen.label is None
        """Whether it is called unknown, but is more likely to have that label."""


def beliefs(objects: Sequence[SceneObject]) -> list[Belief]:
    """The more taught things are in view, the likelier that one is called unknown by mistake.

    Such a false alarm mostly lies just past the threshold, which gets the benefit of the doubt.
    """
    known = sum(found.recognition.state is State.KNOWN for found in objects)
    benefit = min(1 + BENEFIT_AN_OBJECT * (known + 1), MOST_BENEFIT)
    return [Belief(found, benefit) for found in objects]


def chance_of_state(recognition: Recognition, state: State) -> float:
    """Unlike a label's, it is a half at the threshold, which the user set to catch unknowns."""
    if (novelty := recognition.novelty) is None:
        return float(recognition.state is state)
    unknown, known = novelty**SHARPNESS, (1 - novelty) ** SHARPNESS
    return (unknown if state is State.UNKNOWN else known) / (unknown + known)


def _chance_of_taught(recognition: Recognition, benefit: float) -> float:
    if (novelty := recognition.novelty) is None or novelty >= 1:
        return float(recognition.state is State.KNOWN)
    return max(1 - (novelty / (1 - novelty) / benefit) ** 2 / 2, 0)
