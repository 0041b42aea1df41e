"""The nodes under a bag's clock."""

import shutil
from itertools import groupby

from live import DIAGNOSTICS, settle, wait_for_learner

from demo.deck import Deck
from demo.story_bag import START, TOPIC
from novelty_ros.ros import topics
from novelty_ros.types.time import SECOND, read_stamp

RULES = "rules: [{name: nothing strange, count: {state: unknown, max: 0}, for: 0.5}]"


def seconds_of(stamp):
    return read_stamp(stamp) / SECOND


def test_a_bag_gives_what_replay_gives_also_paused_and_looped(rig, replay, story, tmp_path):
    """Each frame is played once the last has its verdict, so the bag's clock runs at any speed."""

    def wait(happened, what):
        return rig.until(lambda: deck.pause(0.025) or happened(), what)

    def play(frames):
        for frame in frames:
            seconds = frame["stamp"] - START / SECOND
            verdicts.clear()
            deck.play(start=seconds - 0.01, end=seconds + 0.01)
            wait(lambda: any(m.header.frame_id for m in verdicts), "the frame's verdict")

    def compare():
        wait(lambda: len(scenes) >= len(frames) and len(events) >= 2, "all scenes and events")
        seen = [
            (seconds_of(s.header.stamp), s.objects[0].label or s.objects[0].state) for s in scenes
        ]
        assert seen == names
        (start, violated), end = ((seconds_of(event.stamp), event.state) for event in events)
        assert (violated, end) == ("violated", episodes[1])
        assert unknown[0] < start <= unknown[-1], "`for` delays the start"
        scenes.clear()
        events.clear()

    (rules := tmp_path / "rules.yaml").write_text(RULES)
    store = shutil.copy(story / "lessons.db", tmp_path / "db")
    frames, _ = replay(story / "my_bag", "--regions", "frame", "--rules", rules)
    names = [(f["stamp"], f["objects"][0]["label"] or "unknown") for f in frames]
    episodes = [(f["stamp"], event["state"]) for f in frames for event in f["events"]]
    unknown = [stamp for stamp, name in names if name == "unknown"]
    assert [name for name, _ in groupby(name for _, name in names)] == ["flask", "unknown", "flask"]
    assert [state for _, state in episodes] == ["violated", "ok"]

    rig.start("perception", regions="frame", use_sim_time=True)
    rig.start("learner", store=str(store), use_sim_time=True)
    rig.start("monitor", rules=str(rules), use_sim_time=True)
    scenes, events, verdicts = map(rig.listen, (topics.SCENE, topics.EVENTS, topics.VERDICTS))
    deck, reports = Deck(rig, story / "my_bag", {TOPIC: "image"}), rig.listen(DIAGNOSTICS)
    wait_for_learner(rig)
    wait(lambda: len({m.status[0].name for m in reports if m.header.stamp.sec}) == 3, "the clock")
    settle(rig)

    play(frames[:28])
    deck.pause(2.5)  # Longer than the monitor's timeout, in the middle of the violation.
    assert [event.state for event in wait(lambda: events, "the violation")] == ["violated"]
    play(frames[28:])
    compare()
    play(frames)
    compare()

    play(frames[20:25])
    assert rig.teach("box").success

    sheets = rig.listen(topics.CONTACT_SHEET)
    rig.until(lambda: len(sheets) > 2, "the unchanged sheet, which RViz drops when a bag loops")
