"""What the outputs say: the current verdicts of all rules, and whether each rule is ok."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

from novelty_ros.outputs.names import ALL_RULES, rule_topics
from novelty_ros.pipeline.monitoring import MonitoringService
from novelty_ros.rules.judging import no_data
from novelty_ros.rules.rule import Rule
from novelty_ros.types.verdict import RuleState, Verdict

NO_RULES = "there is no rule to check"


def combined_state(verdicts: Iterable[Verdict]) -> RuleState:
    """Return the state of several verdicts. It is `ok` only if there are some, and all are."""
    states = {verdict.state for verdict in verdicts}
    if RuleState.VIOLATED in states:
        return RuleState.VIOLATED
    return RuleState.OK if states == {RuleState.OK} else RuleState.NO_DATA


def explain(verdicts: list[Verdict]) -> str:
    """Return a sentence that names each rule that is not ok, with its reason."""
    faults = [f"{v.rule}: {v.why}" for v in verdicts if v.state is not RuleState.OK]
    return "; ".join(faults) or ("every rule holds" if verdicts else NO_RULES)


@dataclass(frozen=True)
class Status:
    """The state of all rules at one moment."""

    rules: dict[str, list[Verdict]] = field(default_factory=dict)
    """The verdicts by the rule's name, with one for each camera that the rule applies to."""
    problem: str = ""
    """Why no rule can be ok, whatever the cameras show."""

    @classmethod
    def of(cls, monitoring: MonitoringService, now: int) -> "Status":
        """Return a monitor's status. A silent camera, or one not yet judged, gives `no_data`."""
        monitor = monitoring.monitor
        silent, cameras = monitor.silent_cameras(now), monitor.cameras or [""]
        latest = {(v.rule, v.camera): v for v in monitoring.latest_verdicts}

        def verdict(rule: Rule, camera: str) -> Verdict:
            if camera in silent or (rule.name, camera) not in latest:
                return no_data(rule, camera, silent.get(camera, "it has not been judged yet"))
            return latest[rule.name, camera]

        return cls(
            {
                rule.name: [verdict(rule, c) for c in ([rule.camera] if rule.camera else cameras)]
                for rule in monitor.rules
            }
        )

    def distrusted(self, problem: str) -> "Status":
        """Return this status with `no_data` in place of each `ok`."""

        def distrust(verdict: Verdict) -> Verdict:
            if verdict.state is not RuleState.OK:
                return verdict
            return replace(verdict, state=RuleState.NO_DATA, why=problem, score=None, value=None)

        return Status({name: list(map(distrust, own)) for name, own in self.rules.items()}, problem)

    def abandoned(self, why: str) -> "Status":
        """Return `no_data` for every verdict, for a monitor that no longer judges scenes."""
        rules = {
            name: [Verdict(name, verdict.camera, RuleState.NO_DATA, why) for verdict in own]
            for name, own in self.rules.items()
        }
        return Status(rules, why)

    @cached_property
    def verdicts(self) -> list[Verdict]:
        """The verdicts of all rules and cameras."""
        return [verdict for own in self.rules.values() for verdict in own]

    @cached_property
    def states(self) -> list[tuple[str, str, RuleState]]:
        """Each verdict's rule, camera and state. The outputs are published when these change."""
        return [(verdict.rule, verdict.camera, verdict.state) for verdict in self.verdicts]

    @cached_property
    def topics(self) -> dict[str, str]:
        """The topic of each rule, by the rule's name."""
        return rule_topics(tuple(self.rules))

    @cached_property
    def flags(self) -> dict[str, bool]:
        """Whether all rules together are ok, and then whether each one is, by topic."""
        groups = {ALL_RULES: self.verdicts} | {self.topics[n]: v for n, v in self.rules.items()}
        return {topic: combined_state(own) is RuleState.OK for topic, own in groups.items()}
