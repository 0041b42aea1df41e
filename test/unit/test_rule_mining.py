import re

import numpy as np
import pytest
from samples import save, scene, seen_as

from novelty_ros.config.tuning.rule_mining import (
    InvariantTuning,
    MisreadTuning,
    RuleMiningTuning,
    SpeedProposalTuning,
)
from novelty_ros.config.tuning.rules import PartOfTuning, RulesTuning
from novelty_ros.errors import NoveltyError
from novelty_ros.rules.mining.draft import format_rule_file
from novelty_ros.rules.mining.proposer import propose_rules
from novelty_ros.rules.monitor import Monitor
from novelty_ros.rules.rule import load_rules
from novelty_ros.types.box import Box
from novelty_ros.types.scene import Estimate, Location

COINS = {"ten": 10, "twenty": 20, "fifty": 50, "five": 5}


def recording(frames, period=0.1, **more):
    return [scene(*things, stamp=n * period, **more) for n, things in enumerate(frames)]


def proposed_keys(frames, kind, **more):
    return [p.keys for p in propose_rules(recording(frames, **more)) if p.kind == kind]


def coins_worth_a_euro(random):
    while True:
        coins = random.choice(list(COINS), random.integers(2, 9)).tolist()
        if sum(map(COINS.get, coins)) == 100:
            return coins


def test_a_sum_is_found_with_no_values_given_though_some_frames_are_misread():
    random = np.random.default_rng(0)
    frames = [coins_worth_a_euro(random) for _ in range(300)]
    for frame in frames[::30]:
        frame[0] = "five" if frame[0] != "five" else "ten"
    (found,) = proposed_keys(frames, "sum", taught=COINS, period=3)
    assert found == {"values": {"fifty": 10, "five": 1, "ten": 2, "twenty": 4}, "equals": 20}
    (memory,) = proposed_keys(frames, "memory", taught=COINS, period=3)
    assert {sum(COINS[c] * n for c, n in counts.items()) for counts in memory["seen"]} == {100}


def test_a_rare_label_gets_its_weight_too():
    random = np.random.default_rng(0)
    frames = [coins_worth_a_euro(random) for _ in range(300)]
    halves = [frame for frame in frames if frame.count("twenty") and frame.count("ten")][:8]
    for frame in halves:
        frame.remove("twenty")
        frame[frame.index("ten")] = "thirty"
    (found,) = proposed_keys(frames, "sum", taught=[*COINS, "thirty"], period=3)
    assert found["values"] == {"fifty": 10, "five": 1, "ten": 2, "thirty": 6, "twenty": 4}


def test_counts_that_go_together_are_found_and_unrelated_ones_are_not():
    random = np.random.default_rng(0)
    counts = random.integers(0, 4, (200, 2))
    frames = [["bolt"] * n + ["nut"] * 2 * n + ["mug"] * m for n, m in counts]
    assert proposed_keys(frames, "sum") == [{"values": {"bolt": 2, "nut": -1}, "equals": 0}]
    assert proposed_keys([["bolt"] * n + ["mug"] * m for n, m in counts], "sum") == []
    assert proposed_keys([["bolt"]] * 50 + [["mug", "mug"]] * 50, "sum") == []


def test_a_flicker_widens_no_range_but_a_rare_state_that_lasts_does():
    frames = [["bolt"] * 4] * 600
    frames[50] = frames[90] = frames[130] = []
    frames[200] = ["bolt"] * 3 + ["mug"]
    assert proposed_keys(frames, "contains") == [{"bolt": 4}]
    assert {"label": "bolt", "equals": 4} in proposed_keys(frames, "count")
    frames[300:315] = [["bolt"] * 5] * 15
    assert {"label": "bolt", "min": 4, "max": 5} in proposed_keys(frames, "count")
    assert proposed_keys(frames, "memory") == [{"seen": [{"bolt": 4}, {"bolt": 5}]}]


def test_an_empty_belt_between_trays_and_a_phantom_change_no_sum():
    random = np.random.default_rng(0)
    frames = [tray for _ in range(30) for tray in [coins_worth_a_euro(random)] * 15 + [[]] * 12]
    frames[5] = [*frames[5], "mug"]
    proposals = propose_rules(recording(frames, taught=[*COINS, "mug"]))
    (found,) = (proposal for proposal in proposals if proposal.kind == "sum")
    assert (found.keys["equals"], found.when) == (20, {"count": {"min": 1}})
    assert {"label": "mug", "equals": 0} in [proposal.keys for proposal in proposals]


@pytest.mark.parametrize("labels", [12, 60])
def test_a_few_unrelated_kits_have_no_sum(labels):
    counts = np.random.default_rng(0).integers(0, 4, (labels // 2, labels))
    kits = [np.repeat(list(map(str, range(labels))), kit).tolist() for kit in counts]
    assert proposed_keys([*kits, [*kits[0], "0"], [*kits[0], "0", "0"]] * 2, "sum", period=3) == []


def test_what_lasts_in_a_recording_breaks_no_proposed_rule():
    def frame(n):
        bolt = {"name": "bolt", "pixel_velocity": (200 * (500 <= n < 515), 0)}
        return (
            [bolt] * (5 if 100 <= n < 120 else 4) + ["mug"] * (n // 5 % 2) + ["unknown"] * (n < 20)
        )

    scenes = recording(map(frame, range(1000)))
    supports = re.findall(
        r"Support: (\d+) of (\d+)", format_rule_file(propose_rules(scenes), scenes)
    )
    assert [held == judged for held, judged in supports] == [True] * 4


def test_the_file_has_each_objects_rules_with_their_support_and_reads_back(tmp_path):
    def frame(number):
        velocity = Estimate((9.0 if number == 7 else 1.2, 0, 0), (0.01,) * 9)
        has = {"colour": seen_as(**{"blue" if number == 9 else "on": 1})}
        has["shape"] = seen_as(**{"flat" if number % 2 else "round": 1})
        cart = {"name": "007", "box": Box(0, 0, 50, 50), "location": Location(velocity=velocity)}
        return [cart, {"name": "no: #да", "has": has}]

    taught = {"taught": ["007", "no: #да"], "attributes": ("colour=on", "colour=blue")}
    scenes = recording(map(frame, range(100)), **taught)
    proposals = propose_rules(scenes)
    assert {p.kind: p.keys for p in proposals if p.kind not in ("count", "contains")} == {
        "velocity": {"label": "007", "max": 1.5, "unit": "m/s"},
        "attribute": {"label": "no: #да", "has": {"colour": "on"}},
        "part_of": {"part": {"label": "no: #да"}, "whole": {"label": "007"}},
    }
    text = format_rule_file(proposals, scenes)
    assert (text.count("Support: 99 of 100"), text.count("Support: 100 of 100")) == (2, 5)
    (tmp_path / "rules.yaml").write_text(text)
    verdicts = Monitor(load_rules(tmp_path / "rules.yaml"), 2).check(scenes[0], 0)
    assert [verdict.state.value for verdict in verdicts] == ["ok"] * 7


@pytest.mark.parametrize("taught", [(), ("mug",)])
def test_an_empty_recording_still_gives_a_file_that_loads(tmp_path, taught):
    scenes = recording([[]] * 10, taught=taught)
    (tmp_path / "rules.yaml").write_text(format_rule_file(propose_rules(scenes), scenes))
    assert len(load_rules(tmp_path / "rules.yaml")) == len(taught)


def test_unknown_objects_get_a_rule_once_only_background_is_taught():
    proposed = proposed_keys([[]] * 10, "count", taught=(), has_background=True)
    assert proposed == [{"state": "unknown", "max": 0}]


def test_too_few_frames_are_refused():
    with pytest.raises(NoveltyError, match="it takes 10 frames to learn rules; there are 9"):
        propose_rules(recording([["mug"]] * 9))
    assert propose_rules(recording([["mug"]] * 9), RuleMiningTuning(min_scenes=9))


@pytest.mark.parametrize(
    ("tuning", "kind"),
    [
        (RuleMiningTuning(min_sightings=999), "velocity"),
        (RuleMiningTuning(max_combinations=2), "memory"),
        (RuleMiningTuning(misread=MisreadTuning(max_share=0)), "count"),
        (RuleMiningTuning(invariants=InvariantTuning(max_weight=1)), "sum"),
        (RuleMiningTuning(speed=SpeedProposalTuning(headroom=2)), "velocity"),
        (RuleMiningTuning(rules=RulesTuning(part_of=PartOfTuning(0.9, 1))), "part_of"),
    ],
)
def test_tuning_reaches_each_kind_of_proposal(tuning, kind):
    cart = {"name": "cart", "box": Box(1, 0, 50, 50), "pixel_velocity": (40, 0)}
    frames = [[cart, *["bolt"] * n, *["nut"] * 2 * n] for n in (1, 2, 3) for _ in range(30)]
    frames[5] = [cart, "bolt"]
    scenes = recording(frames, taught=["cart", "bolt", "nut"])
    default, tuned = (
        [proposal for proposal in proposals if proposal.kind == kind]
        for proposals in (propose_rules(scenes), propose_rules(scenes, tuning))
    )
    assert default
    assert tuned != default


def test_the_command_learns_from_a_detectors_classes_and_overwrites_nothing(novelty, tmp_path, cup):
    for number in range(12):
        save(tmp_path / f"frames/{number}.bmp", cup[0])
    (boxes := tmp_path / "boxes.txt").write_text(
        "".join(f"{n + 1},-1,{100 + 4 * n},100,90,200,1\n" for n in range(12))
    )
    learn = ["rules", "learn", tmp_path / "frames", "--store", tmp_path / "db"]
    learn += ["--detections", boxes, "--out", rules := tmp_path / "rules.yaml"]
    assert novelty(*learn)[0] == 0
    count, speed = (rule.kind for rule in load_rules(rules))
    assert (count.detected, count.equals, speed.max, speed.unit) == (("person",), 1, 50, "px/s")
    rules.write_text("edited")
    assert (novelty(*learn)[0], rules.read_text()) == (1, "edited")


def test_the_command_learns_nothing_from_frames_in_which_the_camera_is_blind(
    novelty, tmp_path, cup
):
    for number in range(24):
        save(tmp_path / f"frames/{number}.bmp", cup[0] * (number < 12))
    (boxes := tmp_path / "boxes.txt").write_text(
        "".join(f"{n + 1},-1,100,100,90,200,1\n" for n in range(12))
    )
    learn = ["rules", "learn", tmp_path / "frames", "--detections", boxes]
    assert novelty(*learn, "--out", rules := tmp_path / "rules.yaml")[0] == 0
    assert "count: {detected: person, equals: 1}" in rules.read_text()
    assert "Support: 12 of 12 frames" in rules.read_text()
