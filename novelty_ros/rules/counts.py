"""The counters of one camera's `crossing` rules, through gaps, resets and changes of the rules."""

from collections.abc import Collection, Mapping, Sequence

from novelty_ros.config.tuning.rules import CrossingTuning
from novelty_ros.rules.line_counter import LineCounter
from novelty_ros.rules.rule import Rule
from novelty_ros.rules.survey import CountKey, SceneContext
from novelty_ros.rules.tally import Reading
from novelty_ros.types.time import SECOND, MonotonicTime


class CameraCounts:
    """The counts of one camera. Each begins with the first scene that its rule can use.

    Each `now` is in nanoseconds on the monitor's clock, which may jump back.
    """

    def __init__(self, timeout_ns: int, lost: Mapping[str, str], tuning: CrossingTuning) -> None:
        """`lost` has the rules whose earlier count is lost, by name, each with the reason."""
        self._timeout_ns, self._lost, self._tuning = timeout_ns, dict(lost), tuning
        self._counters: dict[CountKey, LineCounter] = {}
        self._clock, self._last_time = MonotonicTime(), 0
        self._blindness = self._break = ""

    def note_blindness(self, why: str) -> None:
        """Note that a scene could not be used. A few of those in a row do no harm."""
        self._blindness = why

    def note_break(self, why: str) -> None:
        """Note that the next scene does not continue the last one."""
        self._break = why

    def update(self, rules: Sequence[Rule], context: SceneContext, now: int) -> None:
        """Count the crossings up to the next usable scene."""
        time = self._clock.elapsed(now)
        if why := self._why_interrupted(time - self._last_time):
            for counter in self._counters.values():
                counter.interrupt(time, why)
        self._last_time, self._blindness, self._break = time, "", ""
        for rule in rules:
            for key, (kind, zone) in rule.crossings.items():
                if key not in self._counters:
                    self._counters[key] = LineCounter(kind, zone, time, self._tuning)
                    if rule.name in self._lost:
                        self._counters[key].interrupt(time, self._lost[rule.name])
                self._counters[key].update(context, time)
        self._lost.clear()

    def readings(self) -> dict[CountKey, Reading]:
        """Return each count as of the latest usable scene."""
        return {key: counter.read() for key, counter in self._counters.items()}

    def reset(self, names: Collection[str], now: int) -> None:
        """Start the counts of these rules again from zero."""
        self._lost = {name: why for name, why in self._lost.items() if name not in names}
        for key, counter in self._counters.items():
            if key.rule in names:
                counter.reset(self._clock.elapsed(now))

    def set_rules(self, rules: Sequence[Rule]) -> None:
        """Keep the counts of the rules that still count the same, even with another name."""
        wanted = {key: counted for rule in rules for key, counted in rule.crossings.items()}
        earlier, self._counters = self._counters, {}
        renamed = [key for key in earlier if key not in wanted]
        for key, (kind, zone) in wanted.items():
            for old in [key] if key in earlier else renamed:
                counter = earlier.get(old)
                if counter and counter.zone == zone and counter.kind.counts_the_same_as(kind):
                    self._counters[key] = earlier.pop(old)
                    break
            if key in earlier:
                self._lost[key.rule] = "the rule was changed"

    def _why_interrupted(self, unseen_ns: int) -> str:
        """Return why anything may have crossed since the last usable scene, or "" if not."""
        if self._blindness and unseen_ns > self._tuning.max_blind_ns:
            return f"the camera was blind for {unseen_ns / SECOND:.1f} s ({self._blindness})"
        if unseen_ns > self._timeout_ns:
            return f"no scene came for {unseen_ns / SECOND:.1f} s"
        return self._break
