"""The latest scenes, verdicts and reports, as the panel shows them."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from novelty_ros.config.tuning.panel import FeedTuning
from novelty_ros.panel.station import MONITOR, PARTS
from novelty_ros.pipeline.health import Level, Report
from novelty_ros.pipeline.stream import FrameResult
from novelty_ros.replay.scene_json import frame_json
from novelty_ros.rules.rule import Rule
from novelty_ros.rules.violations import ViolationTracker
from novelty_ros.types.scene import MAX_CAMERAS, Scene
from novelty_ros.types.verdict import RuleState, Verdict

MONITOR_SILENT = "the monitor is not reporting"
NO_IMAGE = np.zeros((0, 0, 3), np.uint8)


@dataclass
class CameraFeed:
    """One camera's latest scenes, and the verdicts on them, which may arrive before or after."""

    scenes: deque[tuple[Scene, float]]
    """Each scene with its time of arrival."""
    judgements: deque[tuple[int, list[Verdict], list[Verdict]]]
    """The stamp, the verdicts and the events of each judged scene."""
    scene_count: int = 0
    unknowns: list[tuple[int, dict[str, int]]] = field(default_factory=list)
    """The latest announcements, each with the stamp of the scene that was the latest then."""


class Feed:
    """Holds what a station has published. Each `now` is in steady seconds.

    The methods that change verdicts return the events, with which violations start and end.
    """

    def __init__(self, now: float, tuning: FeedTuning = FeedTuning()) -> None:
        self.cameras: dict[str, CameraFeed] = {}
        self._start, self._tuning = now, tuning
        self._rules: dict[str, Rule] | None = None
        self._verdicts: dict[tuple[str, str], Verdict] = {}
        self._violations = ViolationTracker()
        self._reports: dict[str, tuple[Report, float]] = {}
        self._monitor_heard = now

    def add_scene(self, scene: Scene, now: float) -> None:
        """Keep a scene."""
        camera = self._camera(scene.camera)
        camera.scenes.append((scene, now))
        camera.scene_count += 1

    def add_verdicts(self, verdicts: list[Verdict], stamp: int, now: float) -> list[Verdict]:
        """Keep the verdicts on a scene. Those of a rule that has left the file are ignored."""
        self._monitor_heard = now
        verdicts = [v for v in verdicts if self._rules is None or v.rule in self._rules]
        for verdict in verdicts:
            self._verdicts.pop((verdict.rule, ""), None)  # It stood in until a camera was known.
            self._verdicts[verdict.rule, verdict.camera] = verdict
        events = self._violations.events(verdicts)
        for name in {verdict.camera for verdict in verdicts}:
            own = [[v for v in listed if v.camera == name] for listed in (verdicts, events)]
            self._camera(name).judgements.append((stamp, own[0], own[1]))
        return events

    def add_unknown(self, camera: str, group: int, object_id: int) -> None:
        """Note that a group of unknowns was announced at a camera's latest scene."""
        if (feed := self.cameras.get(camera)) and feed.scenes:
            stamp = feed.scenes[-1][0].stamp
            feed.unknowns = [entry for entry in feed.unknowns if entry[0] == stamp]
            feed.unknowns.append((stamp, {"group": group, "id": object_id}))

    def add_report(self, part: str, report: Report, now: float) -> None:
        """Keep a part's report."""
        self._reports[part] = report, now
        if part == MONITOR and "rules" in report.figures:  # An inactive monitor has no figures.
            self._monitor_heard = now

    def set_rules(self, rules: Sequence[Rule]) -> list[Verdict]:
        """Follow the rule file. A rule that has changed has no verdict until it is judged again."""
        before, self._rules = self._rules, {rule.name: rule for rule in rules}
        self._verdicts = {
            (name, camera): verdict
            for (name, camera), verdict in self._verdicts.items()
            if name in self._rules and (before is None or before.get(name) == self._rules[name])
        }
        return self._violations.end("the rule was removed", rules)

    def expire(self, now: float) -> list[Verdict]:
        """Drop all verdicts if the monitor has fallen silent. Call this a few times a second."""
        if not self._is_silent(self._monitor_heard, now):
            return []
        self._verdicts.clear()
        return self._violations.end(MONITOR_SILENT)

    def verdicts(self, now: float) -> list[Verdict]:
        """Return the latest verdict of each rule and camera. A rule with none is `no_data`."""
        is_silent = self._is_silent(self._monitor_heard, now)
        why = MONITOR_SILENT if is_silent else "it has not been judged yet"
        by_rule: dict[str, list[Verdict]] = {name: [] for name in self._rules or ()}
        for verdict in self._verdicts.values():
            by_rule.setdefault(verdict.rule, []).append(verdict)
        return [
            verdict
            for name, own in by_rule.items()
            for verdict in own or [Verdict(name, "", RuleState.NO_DATA, why)]
        ]

    def reports(self, now: float) -> dict[str, Report]:
        """Return each part's latest report, or else one that says that it is silent."""
        reports = {
            part: Report(Level.ERROR, "it has stopped reporting", {})
            if self._is_silent(heard, now)
            else report
            for part, (report, heard) in self._reports.items()
        }
        kinds = {part.rpartition("/")[2] for part in reports}
        waiting = Report(Level.WARN, "it has not reported yet, and may still be starting", {})
        reports |= {part: waiting for part in PARTS if part not in kinds}
        order = sorted(reports, key=lambda part: (PARTS.index(part.rpartition("/")[2]), part))
        return {part: reports[part] for part in order}

    def camera_names(self) -> list[str]:
        """Return the names of the cameras that have sent a scene."""
        return sorted(name for name, camera in self.cameras.items() if camera.scenes)

    def silent_cameras(self, now: float) -> list[str]:
        """Return the names of the cameras that have stopped sending scenes."""
        arrivals = {name: self.cameras[name].scenes[-1][1] for name in self.camera_names()}
        return [name for name, arrival in arrivals.items() if self._is_silent(arrival, now)]

    def latest_line(self, name: str) -> dict[str, Any]:
        """Return the latest scene that has its verdicts, or needs none, as in scenes.jsonl."""
        feed = self.cameras[name]
        is_judged = any(camera == name for _, camera in self._verdicts)
        judged = {stamp: judgement for stamp, *judgement in feed.judgements if is_judged}
        complete = (entry for entry in reversed(feed.scenes) if entry[0].stamp in judged)
        scene, arrival = next(complete, feed.scenes[-1])
        verdicts, events = judged.get(scene.stamp, ([], []))
        line = frame_json(arrival - self._start, FrameResult(scene, verdicts, events, [], NO_IMAGE))
        return line | {"unknowns": [new for stamp, new in feed.unknowns if stamp == scene.stamp]}

    def _camera(self, name: str) -> CameraFeed:
        """Return a camera's feed. If there are too many, the longest silent one is dropped."""
        kept = self._tuning.kept_scenes
        feed = self.cameras.pop(name, None) or CameraFeed(deque(maxlen=kept), deque(maxlen=kept))
        self.cameras[name] = feed
        if len(self.cameras) > MAX_CAMERAS:
            del self.cameras[next(iter(self.cameras))]
        return feed

    def _is_silent(self, heard: float, now: float) -> bool:
        return now - heard > self._tuning.silent_after_s
