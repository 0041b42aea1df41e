"""The view of a scene that rule kinds get, and the errors for a scene that they cannot judge.

Plug-ins import `not_examined` and `CannotJudgeError` from here (see docs/rules.md).
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from difflib import get_close_matches
from functools import cached_property, lru_cache
from typing import Any, TypeVar

from novelty_ros.config.tuning.rules import RulesTuning
from novelty_ros.rules.belief import Belief
from novelty_ros.rules.coverage import why_misspelt, why_not_a_class, why_not_watched
from novelty_ros.rules.labellings import NO_LABEL, Labellings
from novelty_ros.rules.wording import join_truncated, names
from novelty_ros.types.box import Box
from novelty_ros.types.labels import label_key
from novelty_ros.types.scene import Regions, Scene

Result = TypeVar("Result")
Zone = str | Box
"""The name of one of perception's zones, or any box in the image."""


class CannotJudgeError(Exception):
    """The scene does not say whether the rule holds. The message is the `no_data` reason."""


class DoesNotApplyError(CannotJudgeError):
    """The rule's `when` does not hold."""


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
        self.whole_scene: SceneContext = zone_of[0] if zone_of else self
        """The context of the whole image. It is this context, unless this one is of a zone."""
        self.objects: list[Belief] = (
            self._in_zone(zone_of[0].objects, zone_of[1])
            if zone_of
            else [Belief(found, tuning.belief) for found in scene.objects]
        )
        self.with_background: list[Belief] = (
            self._in_zone(zone_of[0].with_background, zone_of[1])
            if zone_of
            else self.objects + [Belief(found, tuning.belief) for found in scene.background_objects]
        )
        """The objects and the background objects, which only `detected` alone can select."""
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
        return Labellings((belief.probabilities for belief in self.objects), self.tuning.labelling)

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

    def has_seen_class(self, name: str) -> bool:
        """Return False if the detector has given some classes, but never this one."""
        return not self.seen_classes or label_key(name) in map(label_key, self.seen_classes)

    def require_no_pending(self) -> None:
        """Raise CannotJudgeError if any object is not classified yet."""
        if self.pending:
            raise not_examined(self.pending)

    def _in_zone(self, objects: list[Belief], zone: Zone) -> list[Belief]:
        regions = self.scene.regions
        if regions is Regions.FRAME:
            raise CannotJudgeError("a whole frame has no zones; use `regions: objects`")
        if why := why_not_watched(zone, self.scene.picture, self.scene.zones):
            raise CannotJudgeError(why)
        if isinstance(zone, str):
            key = label_key(zone)
            if regions is Regions.ZONES:
                return [b for b in objects if label_key(b.found.zone or "") == key]
            zone = next(box for name, box in self.scene.zones if label_key(name) == key)
        elif regions is Regions.ZONES and not any(
            zone.contains_centre_of(box) for _, box in self.scene.zones
        ):
            raise CannotJudgeError("its zone contains the centre of none of perception's zones")
        return [belief for belief in objects if zone.contains_centre_of(belief.found.box)]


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
