"""A scene as the rules see it. What several of them need is worked out once."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from difflib import get_close_matches
from functools import cached_property, lru_cache
from typing import Any, TypeVar

from novelty_ros.rules.belief import Belief, beliefs
from novelty_ros.rules.readings import NO_LABEL, Readings
from novelty_ros.rules.wording import names
from novelty_ros.types.box import Box
from novelty_ros.types.labels import label_key
from novelty_ros.types.scene import Regions, Scene

MOST_ODDS = 6

Result = TypeVar("Result")
Zone = str | Box
"""One of perception's by its name, or any box of the picture."""


class CannotJudgeError(Exception):
    """The scene does not say whether the rule holds. The message is the `no_data` reason."""


class DoesNotApplyError(CannotJudgeError):
    """The rule's `when` does not hold."""


class SceneContext:
    def __init__(self, scene: Scene, zone_of: "tuple[SceneContext, Zone] | None" = None) -> None:
        self.scene = scene
        self.everywhere: SceneContext = zone_of[0] if zone_of else self
        """Of the whole picture, where this one is of a zone."""
        self.objects: list[Belief] = (
            self.everywhere._objects_in(zone_of[1]) if zone_of else beliefs(scene.objects)
        )
        self.pending = [belief for belief in self.objects if belief.pending]
        self.unknown = [belief for belief in self.objects if belief.unknown]
        """Those that clearly are."""
        self._results: dict[Hashable, Any] = {}

    def once(self, key: Hashable, work: Callable[["SceneContext"], Result]) -> Result:
        """For work that other rules may ask for under the same key."""
        if key not in self._results:
            self._results[key] = work(self)
        result: Result = self._results[key]
        return result

    def within(self, zone: Zone) -> "SceneContext":
        return self.once(("zone", zone), lambda _: SceneContext(self.scene, (self, zone)))

    @cached_property
    def readings(self) -> Readings:
        return Readings(belief.chances for belief in self.objects)

    @cached_property
    def tally(self) -> Counter[str]:
        """The likeliest reading: how many objects have each label's key, or `NO_LABEL`."""
        return Counter(belief.label or NO_LABEL for belief in self.objects)

    @cached_property
    def spellings(self) -> dict[str, str]:
        """By key, of the labels that objects have."""
        recognitions = [belief.found.recognition for belief in self.objects if belief.label]
        labels = {seen.label or seen.candidates[0].label for seen in recognitions}
        return {label_key(label): label for label in labels}

    @cached_property
    def ids(self) -> tuple[int, ...]:
        return tuple(belief.found.id for belief in self.objects)

    @cached_property
    def threshold(self) -> float:
        """For a rule about all the objects together: the more there are, the likelier a slip."""
        odds = min(max(len(self.objects) / 2, 1), MOST_ODDS)
        return odds / (1 + odds)

    def require_taught(self, labels: tuple[str, ...]) -> None:
        if self.scene.taught is None:
            return
        if not self.scene.taught:
            raise CannotJudgeError("nothing has been taught yet")
        if why := never_taught(labels, self.scene.taught):
            raise CannotJudgeError(why)

    def require_examined(self) -> None:
        if self.pending:
            raise not_examined(self.pending)

    def _objects_in(self, zone: Zone) -> list[Belief]:
        regions = self.scene.regions
        if regions is Regions.FRAME:
            raise CannotJudgeError("a whole frame has no zones; use `regions: objects`")
        if isinstance(zone, str):
            boxes = {label_key(name): box for name, box in self.scene.zones}
            if (key := label_key(zone)) not in boxes:
                raise CannotJudgeError(f"this camera has no zone called {zone}")
            if regions is Regions.ZONES:
                return [b for b in self.objects if label_key(b.found.zone or "") == key]
            zone = boxes[key]
        return [belief for belief in self.objects if zone.holds(belief.found.box)]


def not_examined(objects: Iterable[Belief]) -> CannotJudgeError:
    return CannotJudgeError(f"not examined yet: {names(objects)}")


@lru_cache(maxsize=4096)
def never_taught(labels: tuple[str, ...], taught: tuple[str, ...]) -> str:
    """Empty if they all were."""
    spellings = {label_key(label): label for label in taught}
    if not (missing := [label for label in labels if label_key(label) not in spellings]):
        return ""
    meant = get_close_matches(label_key(missing[0]), spellings, n=1)
    hint = f"; did you mean {spellings[meant[0]]}?" if meant else ""
    return f"never taught: {', '.join(missing)}{hint}"
