import json
from contextlib import closing

import numpy as np
import pytest
from samples import SMALL_BACKBONE, SPACE, assert_same_model, learned, save, view
from synthetic_objects import World

from novelty_ros.config.tuning.learning import AuditTuning
from novelty_ros.errors import NoveltyError
from novelty_ros.io.decoding import decode_file
from novelty_ros.learning.audit import find_mislabelled
from novelty_ros.learning.learner import Learner
from novelty_ros.store import exclusions
from novelty_ros.store.lessons import Example, Store


def examples(lessons):
    return [Example(label, seen.jpeg, seen.jpeg[:16], seen.embedding) for label, seen in lessons]


def test_wrong_labels_are_found_with_the_right_suggestion():
    lessons, random = World().lessons(each=15), np.random.default_rng(0)
    noisy = [(str(random.integers(40)) if random.random() < 0.4 else y, x) for y, x in lessons]
    wrong = {x.jpeg: y for (y, x), (given, _) in zip(lessons, noisy, strict=True) if y != given}
    suspects = find_mislabelled(examples(noisy), SPACE.radius)
    assert sum(s.example.picture in wrong for s in suspects) > 0.95 * max(len(wrong), len(suspects))
    assert np.mean([wrong.get(s.example.picture) == s.suggested for s in suspects]) > 0.85
    assert (np.diff([suspect.probability for suspect in suspects]) <= 0).all()
    assert find_mislabelled(examples(noisy), SPACE.radius, AuditTuning(min_probability=1)) == []


def test_hard_examples_are_not_suspects():
    assert len(find_mislabelled(examples(World(variety=0.9).lessons(each=15)), SPACE.radius)) <= 12


@pytest.mark.parametrize("labels", [[], ["mug"] * 3, ["mug", "bolt"], ["background", "a=b"]])
def test_too_little_to_judge_gives_no_suspect(labels):
    assert find_mislabelled(examples((y, view(n, 0.1, n)) for n, y in enumerate(labels)), 1.0) == []


def test_what_is_aside_is_as_if_never_taught_until_it_is_restored(tmp_path):
    lessons = [("mug", view(0), view(1, 0.2)), ("bolt", view(1))]
    with closing(Store(tmp_path / "db")) as store:
        for label, *views in lessons:
            store.add(label, views, SPACE, 0)
        learner, place = Learner(store), exclusions.ExampleId(1, 2)
        assert [exclusions.set_aside(store, [place], 0) for _ in range(2)] == [1, 0]
        with pytest.raises(NoveltyError, match="was set aside"):
            learner.teach("mug", [view(1, 0.2)], SPACE, 0)
        learner.sync()
        assert_same_model(learner.model, learned([("mug", view(0)), ("bolt", view(1))]))
        exclusions.set_aside(store, exclusions.list_set_aside(store), 0, aside=False)
        learner.sync()
        assert_same_model(learner.model, learned(lessons))


@pytest.mark.parametrize("second_lesson_first", [True, False])
def test_a_picture_in_two_lessons_is_aside_in_both(tmp_path, second_lesson_first):
    with closing(Store(tmp_path / "db")) as store:
        store.add("mug", [view(5), view(0)], SPACE, 0)
        steps = [
            lambda: store.add("mug", [view(5), view(0, 0.5)], SPACE, 0),
            lambda: exclusions.set_aside(store, [exclusions.ExampleId(1, 1)], 0),
        ]
        for step in steps[:: 1 if second_lesson_first else -1]:
            step()
        store.undo(1, 0)
        assert store.labels() == {"mug": 1}


def test_an_unusual_pairing_of_thing_and_attribute_is_no_suspect():
    usual = [
        (f"state={v}", view(n, 0.3, s)) for n, v in enumerate(["shut", "open"]) for s in range(9)
    ]
    assert find_mislabelled(examples([*usual, ("state=open", view(0, 0.3, 99))]), 1.0) == []


def test_the_commands(novelty, tmp_path, cup, box):
    for number in range(8):
        save(tmp_path / f"photos/flask/{number}.png", cup[25 * number])
        save(tmp_path / f"photos/box/{number}.png", box[50 * number])
    slip, store = save(tmp_path / "photos/flask/slip é.png", box[222]), tmp_path / "db"
    novelty("learn", tmp_path / "photos", "--store", store, "--backbone", SMALL_BACKBONE)

    def run(*words):
        return novelty("store", *words, "--store", store)

    before = store.read_bytes()
    (line,) = map(json.loads, run("audit", "--json")[1].splitlines())
    assert (line["path"], line["label"], line["suggested"]) == (str(slip), "flask", "box")
    assert (store.read_bytes() == before, decode_file(tmp_path / "db.audit.jpg").std() > 20) == (
        1,
        1,
    )

    assert "examples set aside: 1" in run("audit", "--set-aside")[2]
    assert f"flask: 8 examples\nset aside: {line['example']}" in run("list")[1]
    assert "written to" in run("export", tmp_path / "out")[2]
    novelty("store", "merge", store, "--store", tmp_path / "merged")
    assert (
        len(list(tmp_path.glob("out/flask/*"))) == Store(tmp_path / "merged").labels()["flask"] == 8
    )
    assert "restored: 1" in run("restore")[2]
    assert [run("set-aside", name)[0] for name in ("7", "99/99", line["example"])] == [1, 1, 0]
    run("erase", "flask", "--yes")
    assert b"slip" not in store.read_bytes()
    assert not (tmp_path / "db.audit.jpg").exists()
