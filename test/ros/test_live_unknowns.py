import signal

from live import ask, connect, diagnosis, look, settle, wait_for_label

from novelty_ros.ros import topics


def test_a_group_is_announced_once_outlasts_a_kill_and_is_taught_and_taken_back(
    rig, novelty, tmp_path, cup, box
):
    def watch(frames):
        for frame in frames:
            look(rig, scenes, frame)
            rig.spin(0.3)  # This is the camera's pace.

    def becomes(label):
        wait_for_label(rig, scenes, cup[20], label)

    store = tmp_path / "store.db"
    rig.start("perception", regions="frame", frozen_after=0.0)
    rig.start("learner", store=str(store))
    announced, sheets = rig.listen(topics.UNKNOWNS), rig.listen(topics.CONTACT_SHEET)
    scenes = connect(rig)
    watch([*cup[:60:10], *box[:60:10]])
    rig.until(lambda: len(announced) >= 2, "both groups")
    settle(rig, "learner")
    assert [unknown.group for unknown in announced] == [1, 2]
    assert announced[0].id in {scene.objects[0].id for scene in scenes}

    rig.stop("learner", signal.SIGKILL)
    rig.start("learner", store=str(store))
    diagnosis(rig, "learner", "running")
    assert list(ask(rig, topics.LIST).groups) == [1, 2]

    two = sheets[-1]
    taught = rig.teach("flsak", group=1)
    assert taught.views > 1
    becomes("flsak")
    rig.until(lambda: sheets[-1].data != two.data, "a sheet without the flask")
    assert (tmp_path / "store.db.unknowns.jpg").stat().st_mode & 0o077 == 0

    assert ask(rig, topics.RENAME, label="flsak", new_label="flask").success
    becomes("flask")
    forgotten = ask(rig, topics.FORGET, label="Flask")
    becomes("")
    assert list(ask(rig, topics.LIST).groups) == [1, 2]
    assert not ask(rig, topics.UNDO).success
    assert ask(rig, topics.UNDO, lesson=forgotten.lesson).success
    becomes("flask")
    listed = ask(rig, topics.LIST)
    assert [(label.label, label.examples) for label in listed.labels] == [("flask", taught.views)]
    assert ([lesson.act for lesson in listed.lessons], list(listed.groups)) == (
        ["rename", "teach"],
        [2],
    )

    assert novelty("store", "erase", "flask", "--yes", "--store", store)[0] == 0
    rig.until(lambda: list(ask(rig, topics.LIST).groups) == [2], "the learner to follow the store")
    assert rig.stop("learner") == 0
    assert bytes(taught.thumbnail.data)[1000:1100] not in store.read_bytes()
