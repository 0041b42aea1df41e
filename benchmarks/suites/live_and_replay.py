"""When a label and a verdict change, for one bag in replay and through the live nodes."""

from collections.abc import Sequence
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import numpy as np
import yaml

from benchmarks.datasets import clips, story
from benchmarks.replaying import learn_folder, replay
from benchmarks.suite import Run, Suite
from benchmarks.tables import Column, Measurements, Table
from demo.deck import Deck
from demo.rig import Rig
from demo.story_bag import START, TOPIC
from novelty_ros.io.messages.scenes import read_scene
from novelty_ros.ros import topics
from novelty_ros.types.scene import Regions, Scene
from novelty_ros.types.time import SECOND, read_stamp

RULE = {"name": "a flask", "count": {"label": "flask", "min": 1}}

CHANGES = Table(
    "changes",
    Column("", "{source}"),
    Column("flask gone", "{gone_s:.1f} s"),
    Column("violated", "{violated_s:.1f} s"),
    Column("flask back", "{back_s:.1f} s"),
    Column("ok", "{ok_s:.1f} s"),
)


def measure(run: Run) -> Measurements:
    """Play the bag once in replay, and three times through the nodes."""
    store, bag = learn_folder(run, clips.flask_photos(run), Regions.OBJECTS), story.write_bag(run)
    frames = replay(run, bag, [RULE], store=store)
    events = [(frame.scene.stamp, event.state.value) for frame in frames for event in frame.events]
    live = [_live(run, bag, store) for _ in range(run.size(3, 1))]
    rows = [
        ("Replay", *_change_times([frame.scene for frame in frames], events)),
        ("The live nodes, earliest", *np.min(live, axis=0)),
        ("The live nodes, latest", *np.max(live, axis=0)),
    ]
    return {CHANGES: rows}


def _live(run: Run, bag: Path, store: Path) -> list[float]:
    with closing(Rig(run.new_folder())) as rig:
        (rules := rig.folder / "rules.yaml").write_text(yaml.safe_dump({"rules": [RULE]}))
        rig.start("perception", backbone=run.backbone, use_sim_time=True)
        rig.start("learner", store=str(store), use_sim_time=True)
        rig.start("monitor", rules=str(rules), use_sim_time=True)
        scenes, events = rig.listen(topics.SCENE), rig.listen(topics.EVENTS)
        deck = Deck(rig, bag, {TOPIC: "image"})
        deck.pause(4)
        deck.play()
        deck.pause(1)
    stamped = [(read_stamp(event.stamp), event.state) for event in events]
    return _change_times(list(map(read_scene, scenes)), stamped)


def _change_times(scenes: Sequence[Scene], events: Sequence[tuple[int, str]]) -> list[float]:
    """Return the seconds of the four changes. One that did not happen is NaN."""
    shown = [(s.stamp, any(o.recognition.label for o in s.objects)) for s in scenes]
    flips = [(stamp, now) for (_, before), (stamp, now) in pairwise(shown) if before != now]
    gone = next((stamp for stamp, now in flips if not now), np.nan)
    back = next((stamp for stamp, now in flips if now and stamp > gone), np.nan)
    violated = next((t for t, state in events if state == "violated" and t >= gone), np.nan)
    ok = next((t for t, state in events if state == "ok" and t > violated), np.nan)
    return [(stamp - START) / SECOND for stamp in (gone, violated, back, ok)]


SUITE = Suite(measure, (CHANGES,), tuned=clips.CLIP_TUNING)
