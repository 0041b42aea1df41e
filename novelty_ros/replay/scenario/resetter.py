"""Reset the counts of crossings when a scenario says so, as calls of the service would."""

from collections.abc import Sequence

from novelty_ros.errors import NoveltyError
from novelty_ros.replay.scenario.outcome import Outcome
from novelty_ros.replay.scenario.schema import Reset, has_come
from novelty_ros.rules.monitor import Monitor


class ScriptedResetter:
    """Does a scenario's resets. Each follows the first frame at or after its time."""

    def __init__(self, resets: Sequence[Reset], monitor: Monitor) -> None:
        self._waiting, self._monitor = sorted(resets, key=lambda reset: reset.at), monitor
        self._outcomes: list[Outcome] = []

    def reset_due(self, time: float, now: int) -> None:
        """Do the resets that are due at `time`, in seconds. `now` is on the monitor's clock."""
        while self._waiting and has_come(self._waiting[0].at, time):
            reset = self._waiting.pop(0)
            try:
                outcome = Outcome(
                    _name(reset), True, self._monitor.reset_counts(now, reset.rule or "")
                )
            except NoveltyError as refusal:
                outcome = Outcome(_name(reset), False, str(refusal))
            self._outcomes.append(outcome)

    def outcomes(self, end: float) -> list[Outcome]:
        """Return an outcome for each reset. It fails if the recording's `end` comes first."""
        late = f"the recording ends before that, at {end:.1f} s"
        return self._outcomes + [Outcome(_name(reset), False, late) for reset in self._waiting]


def _name(reset: Reset) -> str:
    return f"at {reset.at:g} s, reset {reset.rule or 'all counts'}"
