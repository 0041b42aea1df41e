"""When labels and violations change, for one bag in replay and through the live nodes."""

import argparse
from contextlib import closing
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

from commands import FOOTAGE, replay, teach_the_flask

from demo.deck import Deck
from demo.rig import Rig
from demo.story_bag import START, TOPIC, write_story_bag
from novelty_ros.ros import topics
from novelty_ros.types.time import SECOND, read_stamp

RULES = "rules: [{name: a flask, count: {label: flask, min: 1}}]"


def changes(moments):
    firsts = (next(same) for _, same in groupby(moments, key=lambda moment: moment[1]))
    return ", ".join(f"{value} at {stamp - START / SECOND:.1f} s" for stamp, value in firsts)


def live(folder, regions, rate):
    with closing(Rig(folder)) as rig:
        rig.start("perception", regions=regions, use_sim_time=True)
        rig.start("learner", store=str(folder / "store.db"), use_sim_time=True)
        rig.start("monitor", rules=str(folder / "rules.yaml"), use_sim_time=True)
        scenes, events = rig.listen(topics.SCENE), rig.listen(topics.EVENTS)
        deck = Deck(rig, folder / "bag", {TOPIC: "image"})
        deck.pause(4)
        deck.play(rate=rate)
        deck.pause(1)
    labels = [(s.header.stamp, sorted({o.label for o in s.objects} - {""})) for s in scenes]
    episodes = [(event.stamp, event.state) for event in events]
    return [[(read_stamp(t) / SECOND, value) for t, value in one] for one in (labels, episodes)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--regions", default="objects")
    parser.add_argument("--rates", type=float, nargs="+", default=[1])
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        teach_the_flask(folder, options.regions)
        write_story_bag(folder / "bag", FOOTAGE, fps=10)
        (folder / "rules.yaml").write_text(RULES)
        settings = "--regions", options.regions, "--rules", folder / "rules.yaml"
        frames = replay(folder / "bag", folder, *settings)
        labels = [(f["stamp"], sorted({o["label"] for o in f["objects"]} - {None})) for f in frames]
        episodes = [(f["stamp"], event["state"]) for f in frames for event in f["events"]]
        print("| | labels in view | the rule |")
        print(f"| replay | {changes(labels)} | {changes(episodes)} |")
        for rate in options.rates:
            labels, episodes = live(folder, options.regions, rate)
            print(f"| live, rate {rate:g} | {changes(labels)} | {changes(episodes)} |", flush=True)


if __name__ == "__main__":
    main()
