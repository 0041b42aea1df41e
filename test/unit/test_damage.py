"""Damage with no network: its threshold, what hides an object, its schedule and its rules."""

from concurrent.futures import Future
from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from plates import SCRATCH, plate
from pydantic import ValidationError
from samples import SPACE, monitor_of, ns, scene, seen_as
from scene_lessons import cutout, outlined

from novelty_ros.config.tuning.damage import GoodExampleTuning, LeakTuning, VisibilityTuning
from novelty_ros.config.tuning.learning import LearningTuning
from novelty_ros.detection.mask_leaks import has_leaked
from novelty_ros.detection.visibility import CUT_OFF, HIDDEN, Visibility
from novelty_ros.learning.damage_threshold import Deviation, contrast_threshold
from novelty_ros.learning.learner import Learner
from novelty_ros.pipeline.damage_watch import Demand
from novelty_ros.pipeline.live_damage import LiveDamage
from novelty_ros.store.backups import back_up, recover
from novelty_ros.store.erasure import erase
from novelty_ros.store.lessons import Store
from novelty_ros.types.box import Box
from novelty_ros.types.inspection import MOVING, NOT_ASKED, WAITING, GoodExample, Inspection
from novelty_ros.types.mask import Mask
from novelty_ros.types.scene import Candidate, Regions
from novelty_ros.viz.overlay import caption, draw_overlay
from novelty_ros.viz.palette import VERMILION

GOOD, CRACKED = Inspection(0.05), Inspection(0.95, (Box(150, 100, 30, 30),))
PLATE = Box(90, 50, 140, 140)


def thing(name, box=PLATE, **fields):
    return {"name": name, "box": box, "mask": Mask.filling(box, (240, 320))} | fields


@pytest.mark.parametrize("count", [1, 5, 12])
def test_about_one_in_a_hundred_good_objects_is_over_the_threshold(count):
    random, alarms = np.random.default_rng(0), []
    for typical in random.normal(np.log(0.11), 0.22, 300):
        contrasts = np.exp(random.normal(typical, 0.22, count + 100)) - 0.03
        held_out = [Deviation(0.1, contrast) for contrast in contrasts[:count]]
        alarms.append(np.mean(contrasts[count:] > contrast_threshold(0.1, held_out)))
    assert 0.002 < np.mean(alarms) < 0.015


def test_the_threshold_follows_the_examples_unless_they_are_near_copies():
    uniform, varied = ([Deviation(0.1, c) for c in 4 * pair] for pair in ([0.05] * 2, [0.1, 0.25]))
    assert contrast_threshold(0.1, uniform) < 0.13 < 0.3 < contrast_threshold(0.1, varied)
    copies = [Deviation(0.005, 0.02)] * 12
    assert contrast_threshold(0.005, copies) < 0.08
    assert contrast_threshold(0.12, copies) > 0.9 * contrast_threshold(0.12, [])


def test_the_model_carries_a_bounded_number_of_crops_and_follows_the_store(tmp_path):
    tuning = LearningTuning(good_examples=GoodExampleTuning(max_per_label=4, max_total=6))
    with closing(Store(tmp_path / "store.db")) as store:
        learner, views = Learner(store, tuning=tuning), [outlined(n) for n in range(8)]
        learner.teach("nut", views[:6], SPACE, 0)
        taught = {GoodExample(view.jpeg, view.cutout.mask) for view in views[:6]}
        assert len(taught.intersection(learner.model.good_examples["nut"])) == 4
        learner.teach("bolt", [views[6], replace(views[7], cutout=None)], SPACE, 0)
        counts = {label: len(kept) for label, kept in learner.model.good_examples.items()}
        assert counts == {"nut": 3, "bolt": 1}
        assert Learner(store, tuning=tuning).model.good_examples == learner.model.good_examples


def test_a_lesson_rereads_only_its_own_labels_crops_and_other_changes_reread_all(tmp_path):
    with closing(Store(tmp_path / "store.db")) as store:
        learner, views = Learner(store), [outlined(n) for n in range(4)]

        def synced():
            learner.sync()
            good = learner.model.good_examples
            assert good == Learner(store).model.good_examples
            return {label: len(examples) for label, examples in good.items()}

        store.add("nut", views[:2], SPACE, 0)
        store.add("bolt", views[2:3], SPACE, 0)
        assert synced() == {"nut": 2, "bolt": 1}
        nuts = learner.model.good_examples["nut"]
        lesson = store.add("bolt", views[3:], SPACE, 0)
        assert synced() == {"nut": 2, "bolt": 2}
        assert learner.model.good_examples["nut"] is nuts

        back_up(store.path, backup := tmp_path / "backup.db")
        store.undo(lesson.id, 0)
        assert synced() == {"nut": 2, "bolt": 1}
        store.rename("bolt", "screw", 0)
        assert synced() == {"nut": 2, "screw": 1}
        erase(store, "nut", 0)  # The same pictures then come back with other masks.
        store.add("nut", [replace(view, cutout=cutout(9)) for view in views[:2]], SPACE, 0)
        assert synced() == {"nut": 2, "screw": 1}
        assert {example.mask for example in learner.model.good_examples["nut"]} == {cutout(9).mask}
        recover(store.path, backup, 0)
        assert synced() == {"nut": 2, "bolt": 2}
        assert learner.model.good_examples["nut"] == nuts


@pytest.mark.parametrize(
    ("things", "obstacle"),
    [
        ([thing("mug", Box(90, 50, 30, 30))], "it is too small, with fewer than 1600 pixels"),
        ([thing("mug", Box(0, 50, 99, 99))], CUT_OFF),
        ([thing("mug"), thing("unknown", Box(190, 60, 99, 99))], HIDDEN),
        ([thing("mug"), thing("bolt", Box(99, 60, 60, 60))], HIDDEN),
        ([thing("mug"), thing("unknown", Box(99, 60, 60, 60))], None),
        ([thing("mug"), thing("bolt", Box(230, 50, 60, 140))], None),
        ([thing("mug"), thing("bolt", Box(20, 20, 280, 200))], None),
    ],
    ids=["small", "cut off", "behind", "under a part", "stained", "touching", "on a tray"],
)
def test_what_keeps_an_object_from_being_inspected(things, obstacle):
    seen = scene(*things)
    first = seen.objects[0]
    assert Visibility(first, first.mask, seen, VisibilityTuning()).obstacle == obstacle


def test_a_flaw_counts_unless_it_is_next_to_another_object_or_the_pictures_edge():
    disc = cv2.circle(np.zeros((240, 320), np.uint8), (68, 120), 70, 1, -1) > 0
    mask = Mask.trimmed(disc, 0, 0, disc.shape)
    crumb = thing("unknown", Box(60, 35, 14, 14))
    seen = scene(thing("mug", mask=mask), thing("bolt", Box(140, 50, 60, 140)), crumb)
    visibility = Visibility(seen.objects[0], mask, seen, VisibilityTuning())
    assert visibility.obstacle is None
    obstacles = [visibility.obstacle_at(Box(left, 117, 6, 6)) for left in (5, 65, 128)]
    assert obstacles == [CUT_OFF, None, HIDDEN]
    assert visibility.obstacle_at(Box(65, 52, 6, 6)) is None


@pytest.mark.parametrize(("colour", "is_leak"), [((70, 80, 90), True), ((215, 180, 90), False)])
def test_a_spur_of_the_mask_is_a_leak_if_it_has_the_tables_colour(colour, is_leak):
    image = plate(0, "scratch")
    bitmap = cv2.circle(np.zeros((240, 320), np.uint8), (160, 120), 70, 1, -1) > 0
    bitmap[112:128, 228:250], image[112:128, 228:250] = True, colour
    mask = Mask.trimmed(bitmap, 0, 0, image.shape)
    assert has_leaked(mask, image, Box(225, 108, 28, 24), LeakTuning()) is is_leak
    assert not has_leaked(mask, image, SCRATCH, LeakTuning())


class Camera:
    """One camera's inspections. It is also their inspector, which takes three steps."""

    def __init__(self, demand=Demand.RULE):
        self.damage, self.published, self.inspections, self.result = LiveDamage(), [], 0, GOOD
        self.lag = 0
        self.damage.demand = lambda: demand
        self.model = SimpleNamespace(good_examples={"mug": (GoodExample(b"a", b""),)})

    def inspect(self, *_):
        self.inspections += 1
        yield from [None, None]
        if isinstance(self.result, Exception):
            raise self.result
        return self.result

    def show(self, at, image, shift=0):
        """Return the inspection in the frame's scene, or None if that scene is held back."""
        count, box = len(self.published), PLATE._replace(left=PLATE.left + shift)
        self.damage.start_frame(is_photo=False)
        self.damage.add_scene(
            scene(thing("mug", box, examined=ns(at - self.lag)), stamp=at),
            np.roll(image, shift, axis=1),
            self.model,
            lambda seen: self.published.append(seen.objects[0].inspection),
        )
        return self.published[-1] if len(self.published) > count else None

    def work(self):
        while steps := self.damage.take_steps(self, 1):
            (outcome := Future()).set_result(steps())
            self.damage.complete(outcome)

    def play(self, start, frames):
        results = []
        for number, frame in enumerate(frames):
            results.append(self.show(start + number / 10, *frame))
            self.work()
        return results


def test_nothing_is_inspected_while_nobody_asks():
    camera = Camera(Demand.NOBODY)
    assert (set(camera.play(0, [(plate(0),)] * 9)), camera.inspections) == ({NOT_ASKED}, 0)


def test_an_object_is_inspected_once_when_it_has_come_to_rest():
    camera = Camera(Demand.VIEWER)
    assert camera.play(0, [(plate(0), 0)]) == [WAITING]
    assert camera.play(0.1, [(plate(0), shift) for shift in range(10, 70, 10)]) == [MOVING] * 6
    assert camera.inspections == 1
    noise = np.random.default_rng(1).normal(0, 3, (12, 240, 320, 3))
    shaking = [
        ((plate(0) * (1 + n % 3 / 20) + noise[n]).astype("u1"), 60 + n % 2) for n in range(12)
    ]
    assert camera.play(0.7, shaking) == [MOVING] * 2 + [WAITING] + [GOOD] * 9
    assert camera.inspections == 2


def test_an_object_waits_until_the_networks_have_seen_it_at_rest():
    camera = Camera()
    camera.play(0, [(plate(0), 0)])
    camera.lag = 0.65
    assert camera.play(0.1, [(plate(0), 30)] * 9) == [MOVING] * 7 + [WAITING, GOOD]


def test_a_small_mark_or_a_new_lesson_ends_the_result_at_once():
    camera = Camera()
    assert camera.play(0, [(plate(0),)] * 3)[-1] == GOOD
    camera.result = CRACKED
    results = camera.play(0.3, [(plate(0, "scratch"),)] * 6)
    assert (GOOD in results, results[-1]) == (False, CRACKED)
    camera.model = SimpleNamespace(good_examples={"mug": (GoodExample(b"b", b""),)})
    assert camera.show(0.9, plate(0, "scratch")).damage is None


def test_a_triggered_cameras_scene_waits_for_a_rules_result_or_the_next_frame():
    camera = Camera()
    assert camera.show(0, plate(0)) is None
    camera.work()
    camera.result = CRACKED  # The next part looks the same to the thumbnail.
    assert camera.show(1.5, plate(0)) is None
    camera.work()
    camera.show(3, plate(1)), camera.show(4.5, plate(2))
    assert camera.published == [GOOD, CRACKED, WAITING]


@pytest.mark.parametrize("demand", [Demand.RULE, Demand.NOBODY])
def test_a_scene_that_waits_is_published_before_the_scene_of_a_later_frame(demand):
    camera, stamps = Camera(), []
    for at in (0, 0.1):  # Both frames arrived before the first search ended.
        seen = scene(thing("mug"), stamp=at)
        camera.damage.add_scene(seen, plate(0), camera.model, lambda s: stamps.append(s.stamp))
        camera.damage.demand = lambda: demand
    camera.damage.start_frame(is_photo=False)
    assert stamps == [0, ns(0.1)]


def test_a_failed_inspection_leaves_the_damage_unknown():
    camera = Camera()
    camera.result = RuntimeError("out of memory")
    last = camera.play(0, [(plate(0),)] * 3)[-1]
    assert (last.damage, "out of memory" in last.why_not) == (None, True)


SMALL = Inspection(why_not="it is too small")


@pytest.mark.parametrize(
    ("keys", "inspections", "state", "why"),
    [
        ("damaged: true, max: 0", [GOOD, GOOD], "ok", "count of damaged objects is 0"),
        ("damaged: true, max: 0", [GOOD, CRACKED], "violated", "is 1 (mug #2)"),
        ("damaged: true, max: 0", [GOOD, SMALL], "no_data", "mug #2, since it is too small"),
        ("damaged: true, max: 0", [NOT_ASKED], "no_data", "damage not known: mug #1"),
        ("damaged: true, max: 0", [CRACKED, SMALL], "violated", "is 1 (mug #1)"),
        ("damaged: true, max: 0", [Inspection(0.52)], "no_data", "mug #1 is doubtful"),
        ("damaged: true, label: bolt, max: 0", [CRACKED, SMALL], "ok", "damaged bolt is 0"),
        ("damaged: false, label: mug, min: 2", [GOOD, GOOD], "ok", "undamaged mug is 2"),
        ("damaged: false, label: mug, min: 2", [GOOD, CRACKED], "violated", "is 1"),
        ("damaged: false, label: mug, min: 2", [GOOD, MOVING], "no_data", "not at rest"),
        ("label: mug, equals: 2", [CRACKED, SMALL], "ok", "count of mug is 2"),
    ],
)
def test_a_rule_selects_by_damage(keys, inspections, state, why):
    seen = scene(*(thing("mug", inspection=one) for one in inspections), regions=Regions.OBJECTS)
    (verdict,) = monitor_of(f"count: {{{keys}}}").check_stateless(seen)
    assert (verdict.state, why in verdict.why) == (state, True), verdict.why


def test_attribute_rules_that_differ_only_in_damage_select_their_own_objects():
    monitor = monitor_of(
        "{name: a, attribute: {label: mug, damaged: true, has: {colour: red}}}",
        "{name: b, attribute: {label: mug, damaged: false, has: {colour: red}}}",
        "{name: c, attribute: {label: mug, has: {colour: red}}}",
    )

    def states(name, inspection):
        blue = thing(name, inspection=inspection, has={"colour": seen_as(blue=1)})
        seen = scene(blue, attributes=("colour=blue", "colour=red"))
        return [verdict.state for verdict in monitor.check_stateless(seen)]

    assert states("mug", GOOD) == ["ok", "violated", "violated"]
    mug_but_for_colour = replace(seen_as(0.95, mug=1), but_for_colour=Candidate("mug", 1))
    assert states(mug_but_for_colour, NOT_ASKED) == ["no_data", "no_data", "violated"]


def test_a_rule_knows_whether_any_part_of_it_needs_the_damage():
    rules = monitor_of(
        "{name: a, count: {label: mug, max: 1}}",
        "{name: b, count: {max: 1}, when: {count: {damaged: false, min: 1}}}",
        "{name: c, part_of: {part: {damaged: true}, whole: {label: mug}}}",
    ).rules
    assert [rule.needs_damage for rule in rules] == [False, True, True]
    with pytest.raises(ValidationError, match="only a known object is inspected"):
        monitor_of("count: {damaged: true, state: unknown, max: 0}")


def test_the_overlay_names_a_damaged_object_and_boxes_its_flaw():
    good, cracked = (scene(thing("mug", inspection=one)) for one in (GOOD, CRACKED))
    assert [caption(s.objects[0]) for s in (good, cracked)] == ["#1 mug", "#1 mug DAMAGED 0.95"]
    on_the_box = [tuple(draw_overlay(plate(0), s)[115, 150]) == VERMILION for s in (good, cracked)]
    assert on_the_box == [False, True]
