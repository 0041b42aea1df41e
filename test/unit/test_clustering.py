from dataclasses import replace
from itertools import count

import numpy as np
import pytest
from samples import SPACE, encoded, learned, ns, scene, view
from scene_lessons import outlined, patches

from novelty_ros.config.tuning.learning import ClusteringTuning
from novelty_ros.errors import NoveltyError
from novelty_ros.learning.clustering import UnknownClusters
from novelty_ros.learning.patch_bank import PatchBank
from novelty_ros.pipeline.unnamed import unnamed_ids
from novelty_ros.store import unknown_groups
from novelty_ros.store.lessons import Store
from novelty_ros.types.box import Box
from novelty_ros.types.embeddings import Sighting, View
from novelty_ros.types.scene import Regions
from novelty_ros.viz.contact_sheet import CAPTION_HEIGHT, GAP, draw_contact_sheet


class Watcher:
    def __init__(self, max_groups=100, *saved, tuning=ClusteringTuning()):
        self.unknowns, self.ticks = UnknownClusters(max_groups, *saved, tuning=tuning), count()

    def see(self, things, frames=15, run="first", space=SPACE, turned=0.5):
        """Show `things`, keyed by object id, at 10 Hz. Return the ids of the groups announced."""
        announced = []
        for _, tick in zip(range(frames), self.ticks, strict=False):
            views = {id_: view(thing, turned, 99 * tick + thing) for id_, thing in things.items()}
            sighting = Sighting(0, run, run, space, views, unknown=frozenset(views))
            announced += [new.group for new in self.unknowns.add(sighting, ns(tick / 10))]
        return announced

    @property
    def waiting(self):
        return [group.id for group in self.unknowns.waiting()]


def test_a_thing_is_announced_once_across_tracks_and_cameras():
    watcher = Watcher()
    assert watcher.see({1: 0, 2: 1, 3: 1}, frames=100) == [1, 2]
    assert watcher.see({1: 1, 9: 0}, run="rear") == []
    assert watcher.see({1: 2}) == [3]
    assert len(watcher.unknowns.find(1)[0]) == ClusteringTuning().max_views_per_group


def test_glimpses_are_not_announced():
    watcher = Watcher()
    for _ in range(3):
        assert watcher.see({1: 0}, frames=5) == []
        watcher.see({}, frames=700)


@pytest.mark.parametrize(
    ("regions", "asked"), [("objects", {1, 4}), ("detections", {1, 2, 4}), ("zones", {1, 2, 3, 4})]
)
def test_smudges_and_what_the_edge_cuts_off_are_not_asked_about(regions, asked):
    boxes = Box(50, 50, 90, 90), Box(50, 50, 20, 20), Box(0, 50, 90, 90), Box(200, 0, 200, 480)
    things = [{"name": "unknown", "box": box} for box in boxes]
    seen = scene(*things, {"name": "mug", "box": boxes[0]}, regions=Regions(regions))
    assert unnamed_ids(seen, Box(0, 0, 640, 480), min_side=32) == asked


def test_only_what_the_scene_and_the_learner_both_call_unknown_is_grouped():
    watcher = Watcher()
    watcher.unknowns.set_model(learned([("mug", view(0)), ("background", view(1))]))
    assert watcher.see({1: 0, 2: 1}, turned=0.1) == []
    named = Sighting(0, "", "", SPACE, {1: view(2)})
    assert not any(watcher.unknowns.add(named, ns(second)) for second in range(9))


def test_a_background_scene_takes_the_groups_that_it_shows_off_the_sheet():
    watcher, model = Watcher(), learned([("mug", view(9))])
    for tick in range(15):
        views = {thing: outlined(thing) for thing in (1, 2)}
        sighting = Sighting(0, "", "", SPACE, views, unknown=frozenset(views))
        watcher.unknowns.add(sighting, ns(tick / 10))
    watcher.unknowns.set_model(replace(model, patches=PatchBank(background=patches(1))))
    assert watcher.waiting == [2]
    watcher.unknowns.set_model(model)
    assert watcher.waiting == [1, 2]


def test_at_the_cap_the_least_seen_group_goes():
    watcher = Watcher(max_groups=3)
    for thing, frames in enumerate([40, 20, 60, 15]):
        assert watcher.see({thing: thing}, frames) == [thing + 1]
        watcher.see({}, frames=60)
    assert watcher.waiting == [1, 3, 4]
    with pytest.raises(NoveltyError, match="no group 2"):
        watcher.unknowns.find(2)


def test_two_new_things_at_the_cap_do_not_push_each_other_out():
    watcher = Watcher(max_groups=3)
    watcher.see({1: 1, 2: 2, 3: 3}, frames=500)
    watcher.see({}, frames=60)
    assert watcher.see({4: 4, 5: 5}, frames=100) == [4, 5]


def test_a_flood_of_glimpses_is_bounded_and_hides_no_lasting_thing():
    watcher = Watcher(tuning=ClusteringTuning(max_unannounced=4))
    announced = [watcher.see({0: 0, **{i: i for i in range(n, n + 4)}}, 1) for n in range(1, 60, 4)]
    assert list(filter(None, announced)) == [[1]]
    assert len(watcher.unknowns._groups) <= 5


def test_a_taught_group_stops_waiting_until_the_lesson_is_undone():
    watcher = Watcher()
    watcher.see({1: 0, 2: 1})
    watcher.unknowns.set_model(learned([("mug", *watcher.unknowns.find(1)[0])]))
    assert watcher.waiting == [2]
    watcher.unknowns.set_model(None)
    assert watcher.waiting == [1, 2]


def test_groups_outlast_a_restart_and_an_id_is_never_given_twice(tmp_path):
    store, watcher = Store(tmp_path / "db"), Watcher()
    watcher.see({1: 0, 2: 1})
    unknown_groups.save(store, watcher.unknowns.announced(), SPACE)
    unknown_groups.save(store, watcher.unknowns.announced()[:1], SPACE)
    later = Watcher(100, *unknown_groups.load(Store(store.path)))
    assert later.see({5: 0, 6: 2}) == [3]
    dropped = watcher.unknowns.find(2)[0]
    assert not any(seen.jpeg in store.path.read_bytes() for seen in dropped)


def test_unknowns_alone_do_not_tie_a_store_to_a_backbone(tmp_path):
    store, watcher, other = Store(tmp_path / "db"), Watcher(), replace(SPACE, weights_hash="cd")
    watcher.see({1: 0})
    unknown_groups.save(store, watcher.unknowns.announced(), SPACE)
    assert (watcher.see({1: 0}, space=other), watcher.waiting) == ([2], [2])
    store.add("mug", [view(0)], other, 0)
    assert unknown_groups.load(store) == ([], other, 1)


def test_the_contact_sheet_shows_each_group_under_its_id():
    def sheet(*ids):
        red = View(
            view(0).embedding, encoded(np.full((224, 896, 3), (255, 0, 0), np.uint8), ".jpg")
        )
        return draw_contact_sheet([unknown_groups.UnknownGroup(id_, 3, (red,) * 5) for id_ in ids])

    assert sheet(7)[GAP + CAPTION_HEIGHT + 5, GAP + 5].tolist() == pytest.approx([255, 0, 0], abs=3)
    assert (sheet(7) != sheet(8)).any()
    assert sheet(*range(100)).size > 20 * sheet().size
