"""The probability of each label for one object, derived from its recognition.

All labels in this module are normalised keys (see `label_key`).
"""

from novelty_ros.config.tuning.rules import BeliefTuning
from novelty_ros.types.labels import label_key
from novelty_ros.types.scene import Recognition, SceneObject, State


class Belief:
    """An object of a scene, with its shown label and the probabilities of its true label."""

    def __init__(self, found: SceneObject, tuning: BeliefTuning) -> None:
        self.found = found
        """The object as perception reported it."""
        self.id, self.name, recognition = found.id, found.name, found.recognition
        candidates = [(c.label, c.probability) for c in recognition.candidates]
        candidates = candidates or [(recognition.label or "", 1)]
        taught = state_probability(recognition, State.KNOWN, tuning)
        self.probabilities = {label_key(label): taught * p for label, p in candidates if taught}
        """The probability of each label. The remainder to 1 is that of having none of them."""
        self.label = label_key(recognition.label) if recognition.label else None
        """The label that the overlay shows, or None if the object is pending or unknown."""
        self.pending = recognition.state is State.PENDING
        """Whether the object still waits to be classified."""
        self.unknown = self.label is None and not self.pending
        """Whether the object was examined, and has no label."""

    @property
    def confidence(self) -> float:
        """The probability that the object is what the overlay shows."""
        if self.label:
            return self.probabilities.get(self.label, 0)
        return 1 - sum(self.probabilities.values())


def state_probability(recognition: Recognition, state: State, tuning: BeliefTuning) -> float:
    """Return the probability that an object is in `state`, which is known or unknown.

    It is 0.5 at the novelty threshold, where the shown state changes.
    """
    if (novelty := recognition.novelty) is None:
        return float(recognition.state is state)
    return _sharpened(novelty if state is State.UNKNOWN else 1 - novelty, tuning)


def damage_probability(damage: float, tuning: BeliefTuning, *, damaged: bool) -> float:
    """Return the probability that an object with this score is damaged, or that it is not."""
    return _sharpened(damage if damaged else 1 - damage, tuning)


def _sharpened(score: float, tuning: BeliefTuning) -> float:
    above: float = score**tuning.state_exponent
    below: float = (1 - score) ** tuning.state_exponent
    return above / (above + below)
