"""The panel's parts that need no server: the lamp, the rule file, the history and the advice."""

import stat
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import count
from queue import SimpleQueue
from threading import Thread

import pytest
from samples import SPACE, ns, scene, view

from novelty_ros.config.tuning.panel import PlayerTuning, ViolationLogTuning
from novelty_ros.io.frame import RecordedFrame
from novelty_ros.io.recording import Recording
from novelty_ros.learning.advice import advise
from novelty_ros.outputs.status import combined_state
from novelty_ros.panel import rule_text
from novelty_ros.panel.api.history import as_csv
from novelty_ros.panel.feed import Feed
from novelty_ros.panel.local.sources import Player
from novelty_ros.panel.rule_file import RuleFile, RuleMistakeError, StaleRulesError
from novelty_ros.pipeline.live_camera import LiveScene
from novelty_ros.rules.rule import load_rules, parse_rules
from novelty_ros.store.lessons import Store
from novelty_ros.store.violation_log import Evidence, Filter, ViolationLog
from novelty_ros.types.box import Box
from novelty_ros.types.verdict import RuleState, Verdict

OK, VIOLATED, NO_DATA = RuleState


def rules(**limits):
    return parse_rules([{"name": name, "count": {"max": most}} for name, most in limits.items()])


def verdict(rule, state=VIOLATED, why="why", camera="front"):
    return Verdict(rule, camera, state, why)


def test_the_lamp_passes_only_while_every_rule_in_the_file_is_known_to_hold():
    feed = Feed(0)
    assert combined_state(feed.verdicts(0)) is NO_DATA
    feed.set_rules(rules(a=1, b=1))
    feed.add_verdicts([verdict("a", NO_DATA, camera="")], 0, 0)
    feed.add_verdicts([verdict("a", OK)], 0, 0)
    assert combined_state(feed.verdicts(0)) is NO_DATA
    feed.add_verdicts([verdict("b", OK)], 0, 0)
    assert combined_state(feed.verdicts(0)) is OK
    feed.set_rules(rules(a=1, b=0))
    assert combined_state(feed.verdicts(0)) is NO_DATA
    feed.add_verdicts([verdict("b", OK)], 0, 1)
    feed.expire(3)
    assert combined_state(feed.verdicts(3)) is OK
    feed.expire(5)
    assert combined_state(feed.verdicts(5)) is NO_DATA


def test_a_violation_ends_when_its_rule_is_removed_or_the_monitor_falls_silent():
    feed = Feed(0)
    feed.set_rules(rules(a=1, b=1))
    assert len(feed.add_verdicts([verdict("a"), verdict("b")], 0, 0)) == 2
    assert [event.rule for event in feed.set_rules(rules(b=1))] == ["a"]
    assert feed.add_verdicts([verdict("a"), verdict("b")], 0, 0) == []
    assert [(event.rule, event.state) for event in feed.expire(9)] == [("b", NO_DATA)]


def test_a_scene_is_given_with_its_own_verdicts_whichever_arrives_first():
    feed = Feed(0)
    feed.add_verdicts([verdict("a", why="first")], scene(stamp=1).stamp, 0)
    feed.add_scene(scene(stamp=1), 0)
    feed.add_scene(scene(stamp=2), 0)
    line = feed.latest_line("front")
    assert (line["stamp"], line["verdicts"][0]["why"], len(line["events"])) == (1, "first", 1)
    feed.add_verdicts([verdict("a", why="second")], scene(stamp=2).stamp, 0)
    line = feed.latest_line("front")
    assert (line["stamp"], line["verdicts"][0]["why"], line["events"]) == (2, "second", [])


BLOCKS = {
    "indented": (
        "# top\nrules:\n  # first\n  - name: a\n    count: {max: 1}  # own\n\n"
        "  # second\n  - name: b\n    count:\n      max: 2\n# end\n"
    ),
    "level, with no last line feed": (
        "rules: # top\n- name: a\n  zone:\n  - 1\n  - 2\n  - 30\n  - 40\n  count: {max: 1}\n"
        "# second\n- {name: b, zone: left, count: {max: 2}}"
    ),
    "with markers and an alias": (
        "---\n# top\nrules:\n    -\n      count: &c {max: 1}\n      name: >\n        a\n"
        "    # second\n    - name: b\n      count: *c\n...\n"
    ),
}
OTHERS = ["rules: []", "rules: []  # top\n# end\n", "rules:\n  []\n", '{"rules": []}']
OTHERS += ["# top\nrules: [{name: a, count: {max: 1}},\n]", "# old Mac\rrules: []\r"]
ODD_LABELS = ["no", "007", "a: b", "#1", "[x]", 'it\'s "so"', "ねじ", "😀", "a, b", "\\n"]


@pytest.fixture
def file(tmp_path):
    return RuleFile(tmp_path / "rules.yaml")


def comments(text):
    return [line.partition("# ")[2] for line in text.splitlines() if "# " in line]


@pytest.mark.parametrize("text", [*BLOCKS.values(), *OTHERS])
def test_a_rule_is_added_to_a_file_of_any_layout(file, text):
    file.path.write_text(text)
    before, counts = load_rules(file.path), dict.fromkeys(ODD_LABELS, 1)
    file.edit(lambda text, _: rule_text.with_rule(text, {"name": "c: d", "contains": counts}))
    *earlier, added = load_rules(file.path)
    assert (earlier, added.name, added.kind.counts) == (before, "c: d", counts)
    assert comments(file.read().text) == comments(text)


@pytest.mark.parametrize("layout", BLOCKS)
def test_rules_get_zones_and_are_removed_and_the_other_comments_stay(file, layout):
    file.path.write_text(text := BLOCKS[layout])
    before = load_rules(file.path)
    for index in (0, 1):
        file.edit(lambda text, _, i=index: rule_text.with_zone(text, i, [5, 6, 7, 8 + i]))
    after = load_rules(file.path)
    assert [rule.zone for rule in after] == [Box(5, 6, 7, 8), Box(5, 6, 7, 9)]
    assert [(rule.name, rule.kind) for rule in after] == [(rule.name, rule.kind) for rule in before]
    assert comments(file.read().text) == comments(text)
    for index in (1, 0):
        file.edit(lambda text, _, i=index: rule_text.without_rule(text, i))
        assert load_rules(file.path) == after[:index]
    assert comments(file.read().text) == [words for words in comments(text) if words != "own"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_saving_keeps_the_encoding_the_line_ends_the_mode_and_a_link(file, tmp_path, encoding):
    (real := tmp_path / "real.yaml").write_bytes("# é\r\nrules: []\r\n".encode(encoding))
    real.chmod(0o640)
    file.path.symlink_to(real)
    text, version = file.read()
    file.write(f"{text}# more\n", version)
    assert real.read_bytes() == "# é\r\nrules: []\r\n# more\r\n".encode(encoding)
    assert (file.path.is_symlink(), stat.S_IMODE(real.stat().st_mode)) == (True, 0o640)
    assert {path.name for path in tmp_path.iterdir()} == {"real.yaml", "rules.yaml"}


def test_a_mistake_or_a_stale_text_is_not_saved(file, tmp_path):
    (tmp_path / "seen.yaml").write_text("seen: [{bolt: 1}]")
    file.path.write_text("rules:\n- name: a\n  memory: {file: seen.yaml}\n")
    text, version = file.read()
    with pytest.raises(RuleMistakeError, match=r"^`nmae`") as refusal:
        file.write(text.replace("name", "nmae"), version)
    assert refusal.value.line == 2
    file.write(f"{text}# mine\n", version)
    with pytest.raises(StaleRulesError):
        file.write(f"{text}# theirs\n", version)
    assert file.read().text == f"{text}# mine\n"


def evidence(*labels, picture=b"picture"):
    return Evidence({"objects": [{"label": label} for label in labels]}, picture, picture, picture)


def record(log, time, rule="kit", why="why", shown=None, lasts=1):
    number = log.add(verdict(rule, why=why), 0, time, shown)
    log.extend([number], time + lasts, "the rule held again")
    return number


@pytest.mark.parametrize(
    "limit", [{"max_age_s": 25}, {"max_violations": 3}, {"max_bytes": 3 * 3 * 10**5 + 1000}]
)
def test_the_history_is_capped_and_private(tmp_path, limit):
    log = ViolationLog(tmp_path / "store.db", ViolationLogTuning(**limit))
    numbers = [record(log, 10 * n, shown=evidence(picture=bytes(10**5))) for n in range(9)]
    assert [found.id for found in log.find()] == numbers[:-4:-1]
    assert log.path.stat().st_size < 10**6
    assert stat.S_IMODE(log.path.stat().st_mode) == 0o600


def test_the_history_is_filtered_and_a_crash_ends_what_was_open(tmp_path):
    log = ViolationLog(tmp_path / "store.db")
    early, late = record(log, 10, why="Missing: 100%", lasts=10), record(log, 30, rule="speed")
    log.extend([last := log.add(verdict("kit"), 0, 40, None)], 45)
    for wanted, expected in [
        (Filter(rule="kit"), [last, early]),
        (Filter(text="missing"), [early]),
        (Filter(text="%"), [early]),
        (Filter(since=15, until=35), [late, early]),
        (Filter(since=50), [last]),
        (Filter(camera="rear"), []),
        (Filter(before=late), [early]),
    ]:
        assert [found.id for found in log.find(wanted)] == expected
    assert log.find()[0].end is None
    log.end_all("the panel stopped")
    assert log.find()[0].end == 45


def test_no_cell_of_the_csv_is_a_formula(tmp_path):
    record(log := ViolationLog(tmp_path / "store.db"), 0, rule="=1+1", why='@a, "b"')
    assert (
        as_csv(log.find())
        .splitlines()[1]
        .endswith(',1.0,\'=1+1,front,"\'@a, ""b""",the rule held again')
    )


def test_erasing_a_label_reaches_the_history(tmp_path, novelty):
    with closing(Store(path := tmp_path / "store.db")) as store:
        store.add("Visitor", [view(0)], SPACE, 0)
        store.add("bolt", [view(1)], SPACE, 0)
        store.rename("Visitor", "Ana", 0)
    log = ViolationLog(path)
    record(log, 0, shown=evidence("bolt", "Visitor", picture=b"secret"))
    record(log, 0, shown=evidence(None, picture=b"secret"))
    record(log, 0, rule="no ana", why="foreign: Ana #3", shown=evidence(picture=b"secret"))
    kept = record(log, 0, why="missing: 1 banana", shown=evidence("bolt"))
    assert novelty("store", "erase", "ana", "--yes", "--store", path)[0] == 0
    assert [found.id for found in log.find() if found.has_picture] == [kept]
    assert [found.reason for found in log.find()][:2] == [
        "missing: 1 banana",
        "foreign: [erased] #3",
    ]
    assert not any(trace in log.path.read_bytes() for trace in (b"secret", b"Ana", b"Visitor"))


def test_a_recording_waits_for_networks_that_are_far_behind():
    def recording():
        frames = (RecordedFrame(ns(n / 100), ns(n / 100), partial(int, n)) for n in count())
        return Recording("endless", frames, None)

    def answer(frames, age):
        """Give some frames their scenes, and return the number of the last one."""
        for _ in range(frames):
            stamps.append((frame := sent.get(timeout=30)).stamp)
            player.on_result(LiveScene(replace(scene(), stamp=frame.stamp), None, "", 0, age))
        return frame.decode()

    player = Player(recording, PlayerTuning(repeat_every_s=0.02, max_lag_s=0.1))
    sent, stamps = SimpleQueue(), []
    Thread(target=player.run, args=[sent.put], daemon=True).start()
    assert answer(30, age=0) < answer(30, age=0)
    while not player.position.waiting:
        answer(1, age=60)
    assert answer(sent.qsize() + 2, age=60) == (held := answer(10, age=60))
    assert answer(30, age=0) > held
    player.stop()
    assert stamps == sorted(set(stamps))


def test_labels_that_look_alike_or_have_few_views_are_pointed_out(tmp_path):
    with closing(Store(tmp_path / "store.db")) as store:
        for seed in range(3):
            store.add("mug", [view(0, 0.3, seed)], SPACE, 0)
            store.add("still", [view(1, 0.01, seed)], SPACE, 0)
        store.add("bolt", [view(2)], SPACE, 0)
        store.add("screw", [view(2, 0.2)], SPACE, 0)
        store.add("size=big", [view(0)], SPACE, 0)
        examples = [example for batch in store.examples() for example in batch]
    assert advise(examples, SPACE.radius) == {
        "mug": (False, []),
        "still": (True, []),
        "bolt": (True, ["screw"]),
        "screw": (True, ["bolt"]),
    }
