"""The view of a scene that rule kinds get, and the errors for a scene that they cannot judge.

Plug-ins import `not_examined` and `CannotJudgeError` from here (see docs/how-to/own-rule-kind.md).
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from difflib import get_close_matches
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, TypeVar

import numpy as np

from novelty_ros.config.tuning.rules import RulesTuning
from novelty_ros.rules.belief import Belief
from novelty_ros.rules.coverage import why_misspelt, why_not_a_class, why_not_watched
from novelty_ros.rules.labellings import NO_LABEL, Labellings, LabelTable
from novelty_ros.rules.tally import Reading
from novelty_ros.rules.wording import join_truncated, names
from novelty_ros.types.arrays import Doubles
from novelty_ros.types.labels import label_key
from novelty_ros.types.scene import Regions, Scene
from novelty_ros.types.shapes import Shape, box_around, contains

Result = TypeVar("Result")
Zone = str | Shape
"""The name of one of perception's zones, or any box or polygon in the image."""


class CannotJudgeError(Exception):
    """The scene does not say whether the rule holds. The message is the `no_data` reason."""


class DoesNotApplyError(CannotJudgeError):
    """The rule's `when` does not hold."""


class CountKey(NamedTuple):
    """The owner of a count of crossings: a rule, or its `when`."""

    rule: str
    is_when: bool = False


class SceneContext:
    """A scene, or one zone of it, with a cache of the results that several rules need."""

    def __init__(
        self,
        scene: Scene,
        tuning: RulesTuning = RulesTuning(),
        zone_of: "tuple[SceneContext, Zone] | None" = None,
        seen_classes: Sequence[str] = (),
    ) -> None:
        """Make the context of a whole scene. Only `within` passes `zone_of`."""
        self.scene, self.tuning = scene, tuning
        self.seen_classes: tuple[str, ...] = tuple(seen_classes)
        """The classes that the detector has given so far, if there is no list of them all."""
        self.readings: Mapping[CountKey, Reading] = {}
        """The counts of crossings up to this scene. A single picture has none."""
        self.whole_scene: SceneContext = zone_of[0] if zone_of else self
        """The context of the whole image. It is this context, unless this one is of a zone."""
        self.shape: Shape | None = None
        """The area of the zone, if this context is of one."""
        self.with_background: list[Belief]
        """The objects and the background objects, which only `detected` alone can select."""
        self._indices: Sequence[int]
        """Their indices in the whole scene's list."""
        if zone_of:
            self.shape, self._indices = zone_of[0]._find_in_zone(zone_of[1])
            self.with_background = [zone_of[0].with_background[index] for index in self._indices]
        else:
            everything = *scene.objects, *scene.background_objects
            self.with_background = [Belief(found, tuning.belief) for found in everything]
            self._indices = range(len(everything))
        self.objects = self.with_background[: bisect_left(self._indices, len(scene.objects))]
        self.pending = [belief for belief in self.objects if belief.pending]
        """The objects that are not classified yet."""
        self.unknown = [belief for belief in self.objects if belief.unknown]
        """The objects that were examined, and have no label."""
        self._cache: dict[Hashable, Any] = {}

    def cached(self, key: Hashable, compute: Callable[["SceneContext"], Result]) -> Result:
        """Return `compute(self)`, which is called only once for all rules that use this key."""
        if key not in self._cache:
            self._cache[key] = compute(self)
        result: Result = self._cache[key]
        return result

    def within(self, zone: Zone) -> "SceneContext":
        """Return the context that has only the objects in a zone, or raise CannotJudgeError."""
        return self.cached(
            ("zone", zone),
            lambda _: SceneContext(self.scene, self.tuning, (self, zone), self.seen_classes),
        )

    @cached_property
    def labellings(self) -> Labellings:
        """The joint distribution of the objects' labels."""
        return self.whole_scene._label_table.labellings(self._indices[: len(self.objects)])

    @cached_property
    def label_counts(self) -> Counter[str]:
        """How many objects are shown with each label key, or with `NO_LABEL`."""
        return Counter(belief.label or NO_LABEL for belief in self.objects)

    @cached_property
    def spellings(self) -> dict[str, str]:
        """The taught spelling of each label in view, by its key."""
        return {belief.label: belief.found.noun for belief in self.objects if belief.label}

    @cached_property
    def ids(self) -> tuple[int, ...]:
        """The ids of all the objects."""
        return tuple(belief.found.id for belief in self.objects)

    def require_taught(self, labels: tuple[str, ...]) -> None:
        """Raise CannotJudgeError if nothing has been taught, or one of these labels has not."""
        if self.scene.taught is None:  # The labels are another detector's classes.
            for label in labels:
                self.require_class(label)
            return
        if not (self.scene.taught or self.scene.has_background):
            raise CannotJudgeError("nothing has been taught yet")
        if why := describe_untaught(labels, self.scene.taught):
            raise CannotJudgeError(why)

    def require_class(self, name: str) -> None:
        """Raise CannotJudgeError if the detector cannot give this class, as far as is known."""
        why = why_not_a_class(name, self.scene.classes)
        if why := why or why_misspelt(name, self.seen_classes, self.tuning.class_names):
            raise CannotJudgeError(why)

    def note_on_unseen(self, classes: Sequence[str]) -> str:
        """Return the end of a sentence, if the detector has given other classes but not these."""
        if not (classes and self.seen_classes):
            return ""
        seen = self.whole_scene.cached("seen", lambda _: set(map(label_key, self.seen_classes)))
        unseen = [name for name in classes if label_key(name) not in seen]
        return f"; the detector has given other classes, but never {', '.join(unseen)}" * bool(
            unseen
        )

    def require_no_pending(self) -> None:
        """Raise CannotJudgeError if any object is not classified yet."""
        if self.pending:
            raise not_examined(self.pending)

    @cached_property
    def _label_table(self) -> LabelTable:
        return LabelTable((belief.probabilities for belief in self.objects), self.tuning.labelling)

    @cached_property
    def _centres(self) -> Doubles:
        """The centres of `with_background`, with shape (objects, 2)."""
        return np.array([belief.found.box.centre for belief in self.with_background]).reshape(-1, 2)

    def _find_in_zone(self, zone: Zone) -> tuple[Shape, list[int]]:
        """Return a zone's shape, and the indices of its objects in `with_background`."""
        regions, watched = self.scene.regions, self.scene.zones
        if regions is Regions.FRAME:
            raise CannotJudgeError("a whole frame has no zones; use `regions: objects`")
        if why := why_not_watched(zone, self.scene.picture, watched):
            raise CannotJudgeError(why)
        if isinstance(zone, str):
            key = label_key(zone)
            zone = next(shape for name, shape in watched if label_key(name) == key)
            if regions is Regions.ZONES:
                keys = (label_key(belief.found.zone or "") for belief in self.with_background)
                return zone, [index for index, own in enumerate(keys) if own == key]
        elif regions is Regions.ZONES and not any(
            zone.contains_centre_of(box_around(shape)) for _, shape in watched
        ):
            raise CannotJudgeError("its zone contains the centre of none of perception's zones")
        return zone, contains(zone, self._centres).nonzero()[0].tolist()


def not_examined(objects: Iterable[Belief]) -> CannotJudgeError:
    """Return the error to raise when a rule's result depends on these pending objects."""
    listed = list(objects)
    if unclassified := [belief for belief in listed if belief.pending]:
        return CannotJudgeError(f"not examined yet: {names(unclassified)}")
    reasons = [f"{belief.name}, since {belief.found.inspection.why_not}" for belief in listed]
    return CannotJudgeError(f"damage not known: {join_truncated(reasons, '; ')}")


@lru_cache(maxsize=4096)
def describe_untaught(labels: tuple[str, ...], taught: tuple[str, ...]) -> str:
    """Return a message that names the `labels` which are not in `taught`, or "" if all are."""
    spellings = {label_key(label): label for label in taught}
    if not (missing := [label for label in labels if label_key(label) not in spellings]):
        return ""
    similar = get_close_matches(label_key(missing[0]), spellings, n=1)
    hint = f"; did you mean {spellings[similar[0]]}?" if similar else ""
    return f"never taught: {', '.join(missing)}{hint}"
