"""What an object may really be, given what it was called.

Labels are given by their keys here.
"""

from novelty_ros.labels import label_key
from novelty_ros.scene import Recognition, SceneObject, State

BORDERLINE = 0.3, 0.9
"""The novelties up to which an object is surely a taught thing, and from which it surely is not.

The threshold of 0.5 calls one taught thing in twenty unknown, and most of those lie just past it.
"""
SHARPNESS = 4


class Belief:
    def __init__(self, found: SceneObject) -> None:
        self.found, self.name = found, found.name
        self.pending = found.recognition.state is State.PENDING
        self.chances = _chances(found.recognition)
        """Of each label. What is missing from 1 is the chance that it has none of them."""
        self.label = _likeliest(found.recognition)
        """None for an object that is pending, or clearly unknown."""
        self.unknown = self.label is None and not self.pending
        self.borderline = self.label is not None and found.recognition.label is None
        """Whether it is called unknown, but is more likely to have that label."""


def _chances(recognition: Recognition) -> dict[str, float]:
    if not recognition.candidates:
        return {label_key(recognition.label): 1.0} if recognition.label else {}
    taught = _chance_of_taught(recognition)
    return {label_key(c.label): taught * c.probability for c in recognition.candidates if taught}


def _likeliest(recognition: Recognition) -> str | None:
    if recognition.label:
        return label_key(recognition.label)
    if recognition.candidates and _chance_of_taught(recognition) > 0.5:
        return label_key(recognition.candidates[0].label)
    return None


def chance_of_state(recognition: Recognition, state: State) -> float:
    """Unlike a label's, it is a half at the threshold, which the user set to catch unknowns."""
    if (novelty := recognition.novelty) is None:
        return float(recognition.state is state)
    unknown, known = novelty**SHARPNESS, (1 - novelty) ** SHARPNESS
    return (unknown if state is State.UNKNOWN else known) / (unknown + known)


def _chance_of_taught(recognition: Recognition) -> float:
    if recognition.novelty is None:
        return float(recognition.state is State.KNOWN)
    sure, surely_not = BORDERLINE
    return 1 - min(max(recognition.novelty - sure, 0) / (surely_not - sure), 1) ** 2
