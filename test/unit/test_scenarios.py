from itertools import count
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import scene

from novelty_ros.config.tuning.replay import ScenarioCheckTuning, ScenarioDraftTuning
from novelty_ros.errors import NoveltyError
from novelty_ros.pipeline.stream import FrameResult
from novelty_ros.replay.scenario.checks import create_check
from novelty_ros.replay.scenario.draft import draft_scenario
from novelty_ros.replay.scenario.outcome import Outcome, junit_xml
from novelty_ros.replay.scenario.schema import Expectation, Lesson, Scenario, load_scenario
from novelty_ros.replay.trace import Trace
from novelty_ros.types.box import Box
from novelty_ros.types.scene import Regions
from novelty_ros.types.verdict import RuleState, Verdict

FRAME_BY_LETTER = {
    ".": ((), "ok"),
    "m": (("mug",), "ok"),
    "M": (("mug", "mug"), "ok"),
    "U": (("unknown",), "violated"),
    "?": (("bolt",), "no_data"),
    "b": ((), "no_data"),
}
IMAGE = np.zeros((24, 32, 3), np.uint8)


def frames(letters, fps=2):
    """Yield a time and a result for each letter of `FRAME_BY_LETTER`.

    An x is a broken frame, a b is a blind one, and a space is a frame that was not recorded.
    """
    for number, letter in enumerate(letters):
        if letter == " ":
            continue
        things, state = FRAME_BY_LETTER.get(letter, FRAME_BY_LETTER["."])
        verdict = Verdict("tidy", "front", RuleState(state), "because", value=len(things))
        shown = scene(*things, blind="it is black" if letter == "b" else None)
        yield number / fps, None if letter == "x" else FrameResult(shown, [verdict], [], [], IMAGE)


def outcomes_of(checks, results):
    trace = Trace()
    for time, result in results:
        trace.add(time, result)
        for check in checks:
            check.update(time, result)
    return [check.outcome(trace) for check in checks]


@pytest.fixture(scope="module")
def run_checks(tmp_path_factory):
    folder, numbers = tmp_path_factory.mktemp("scenarios"), count()

    def run_checks(text, letters, fps=2):
        (file := folder / f"{next(numbers)}.yaml").write_text(text)
        checks = [create_check(expected) for expected in load_scenario(file, ["tidy"]).expect]
        return outcomes_of(checks, frames(letters, fps))

    return run_checks


@pytest.mark.parametrize(
    ("expectation", "letters", "failure"),
    [
        ("from: 1 s, to: 2s, label: MUG", "..mmm.", None),
        ("from: 1, to: 2.5, label: mug", "..mmmU", "3 of 4 frames; at 2.50 s it saw 1 unknown"),
        ("label: mug, share: 75%", "mmm.", None),
        ("label: mug, share: 0.8", "mmmx", "it saw a broken frame"),
        ("label: mug, equals: 2", "MMm", "it saw 1 mug"),
        ("state: unknown, max: 0", "m.m", None),
        ("max: 1", ".mM", "it saw 2 mug"),
        ("from: 3, label: mug", "mmm", "covers no frame"),
        ("from: 0.1, to: 0.4, label: mug, max: 0", "...", "covers no frame"),
        ("to: 8, label: mug", "mmm", "the recording ends before that does, at 1.0 s"),
        ("label: mugg, max: 0", "mmm", "never taught: mugg; did you mean mug?"),
        ("zone: left, max: 0", "mmm", "no zone is called left"),
        ("rule: tidy, is: ok", "m?", "it saw no_data (because)"),
        ("rule: tidy, violated: never", "m?........", None),
        ("rule: tidy, violated: never", "m?.", "only 66.6% of the time could be judged"),
        ("rule: tidy, violated: never, judged: 60%", "m?.", None),
        ("rule: tidy, violated: never", ".xxx", "asks for 90%: frames are broken"),
        ("rule: tidy, violated: never", ".bbb", "only 25% of the time"),
        ("rule: tidy, is: no_data", "bb??", None),
        ("label: mug, share: 50%", "mmbb", "asks for 90%: it is black"),
        ("label: mug", "mmm    mmm", "only 60% of the time"),
        ("to: 4, rule: tidy, is: ok", "mmm    mmm", "frames are missing"),
        ("from: 3.5, label: mug", "mmm    mmm", None),
        ("label: mug", "m       m       m", None),
        ("label: mug", "mmm mmm mm", None),
        ("rule: tidy, violated: {to: 3}", "UU    U" + "." * 50, "time from 0 s to 3 s could be"),
        ("rule: tidy, violated: never", "???", "could never be judged: because"),
        ("from: 1, rule: tidy, violated: never", "..xx", "every frame is broken"),
        ("rule: tidy, violated: never", "..U", "not be violated elsewhere"),
        ("rule: tidy, violated: {from: 1, to: 3}", "...UUUUU..", None),
        ("rule: tidy, violated: {from: 1, to: 3}, slack: 0", "...UUUU...", "at 1.00 s it saw ok"),
        ("rule: tidy, violated: {from: 1, to: 3}", "..UU.UU...", "should be violated"),
        ("rule: tidy, violated: {from: 1, to: 3}", "..UUUUU..U", "at 4.50 s it saw violated"),
        ("rule: tidy, violated: [{from: 1, to: 1.2}]", "........", "should be violated"),
        ("rule: tidy, violated: [{to: 1}, {from: 9, to: 10}]", "UUU...", "covers no frame"),
    ],
)
def test_an_expectation_passes_or_says_what_was_seen(run_checks, expectation, letters, failure):
    (outcome,) = run_checks(f"expect: [{{{expectation}}}]", letters)
    assert outcome.passed == (failure is None), outcome
    assert (failure or "held") in str(outcome)
    assert bool(outcome.frame) == (
        "it saw" in str(outcome) and "x" not in letters and bool(failure)
    )


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("expect: [{label: mug, share: 90}]", "as in 0.9 or 90%"),
        ("expect: [{lable: mug}]", "try `label`"),
        ("expect: [{from: 3, to: 2, label: mug}]", "later than"),
        ("expect: [{from: 3}]", "give either a `rule`"),
        ("expect: [{label: mug, min: 0}]", "never fail"),
        ("expect: [{label: unknown}]", "names a state"),
        ("expect: [{rule: tidey, is: ok}]", "did you mean 'tidy'"),
        ("expect: [{rule: tidy}]", "`is: ok`"),
        ("expect: [{rule: tidy, violated: yes}]", "`never`"),
        ("expect: [{to: 2, rule: tidy, violated: {from: 1, to: 5}}]", "reaches beyond"),
        ("teach: [{label: mug}]", "`at` is missing"),
        ("teach: [{at: 1, label: mug, all: true}]", "only be background"),
        ("teach: [{at: 1, label: mug, seconds: 2}]", "only be background"),
        ("teach: [{at: 1, label: mug, point: [1, 2], box: [1, 2, 3, 4]}]", "give one of"),
        ("teach: [{at: 1, label: mug, box: [1, 2, 0, 4]}]", "height above 0"),
        ("teach: [{at: 1, label: mug, point: [nan, 2]}]", "finite"),
        ("teach: [{at: 1, label: background, not: true}]", "not background"),
    ],
)
def test_a_mistake_is_reported_with_its_line(run_checks, entry, cause):
    with pytest.raises(NoveltyError, match=rf"yaml:2: .*{cause}"):
        run_checks(f"# A scenario\n{entry}", "m")


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(
        st.tuples(st.sampled_from([*FRAME_BY_LETTER, "x", " "]), st.integers(1, 25)),
        min_size=1,
        max_size=8,
    ),
    st.sampled_from([1, 7, 30]),
)
def test_a_run_passes_its_own_draft(run_checks, runs, fps):
    letters, trace = "." + "".join(letter * length for letter, length in runs), Trace()
    for time, result in frames(letters, fps):
        trace.add(time, result)
    outcomes = run_checks(draft_scenario(trace, Scenario(), ["tidy"])[0], letters, fps)
    assert [str(outcome) for outcome in outcomes if not outcome.passed] == []


@pytest.mark.parametrize("changed", ["m" * 6 + "U" * 4 + "m" * 6, "M" * 16, "M" * 6 + "U" * 10])
def test_a_draft_fails_on_a_run_that_differs(run_checks, changed):
    trace = trace_of("M" * 6 + "U" * 4 + "m" * 6)
    assert not all(
        outcome.passed
        for outcome in run_checks(draft_scenario(trace, Scenario(), ["tidy"])[0], changed)
    )


def trace_of(letters):
    trace = Trace()
    for time, result in frames(letters):
        trace.add(time, result)
    return trace


def test_a_draft_keeps_every_key_of_its_lessons(tmp_path):
    lessons = [
        Lesson(at=0, label="mug", group=2, force=True),
        Lesson(at=1, label="mug", point=(3, 4)),
        Lesson(at=2, label="mug", id=7),
        Lesson(at=3, label="background", all=True),
        Lesson(at=4, label="mug", box=(1, 2, 30, 40), **{"not": True}),
        Lesson(at=5, label="background", seconds=2),
    ]
    text, _ = draft_scenario(trace_of("m" * 8), Scenario(teach=lessons), [])
    (file := tmp_path / "draft.yaml").write_text(text)
    assert load_scenario(file, []).teach == lessons


def test_the_tuning_decides_which_intervals_are_drafted():
    trace = trace_of("m" * 8)
    assert draft_scenario(trace, Scenario(), [])[1] == 1
    assert draft_scenario(trace, Scenario(), [], ScenarioDraftTuning(min_duration_s=5))[1] == 0


@pytest.mark.parametrize(("max_overrun_s", "passed"), [(1, False), (10, True)])
def test_the_tuning_decides_how_early_a_recording_may_end(max_overrun_s, passed):
    expected = Expectation.model_validate({"to": 8, "min": 1, "judged": 0.1})
    check = create_check(expected, ScenarioCheckTuning(max_overrun_s=max_overrun_s))
    assert outcomes_of([check], frames("mmm"))[0].passed == passed


@pytest.mark.parametrize(
    ("keys", "regions", "count"),
    [
        ({"zone": "danger"}, Regions.DETECTIONS, 1),
        ({"zone": "aside"}, Regions.DETECTIONS, 0),
        ({"zone": "danger"}, Regions.ZONES, 0),
        ({"detected": "person"}, Regions.OBJECTS, 1),
    ],
)
def test_an_expectation_counts_the_objects_that_a_rule_would(keys, regions, count):
    zones = ("cell", Box(0, 0, 99, 99)), ("danger", Box(0, 0, 9, 9)), ("aside", Box(50, 0, 9, 9))
    behind = scene({"name": "unknown", "detected": "person"}).objects
    shown = scene(
        {"name": "mug", "zone": "cell"}, zones=zones, regions=regions, background_objects=behind
    )
    check = create_check(Expectation.model_validate(keys | {"equals": count}))
    assert outcomes_of([check], [(0, FrameResult(shown, [], [], [], IMAGE))])[0].passed


@pytest.mark.parametrize("has_background", [True, False])
def test_an_unknown_object_can_be_expected_once_only_background_is_taught(has_background):
    shown = scene("unknown", taught=(), has_background=has_background)
    check = create_check(Expectation.model_validate({"state": "unknown"}))
    (outcome,) = outcomes_of([check], [(0, FrameResult(shown, [], [], [], IMAGE))])
    assert outcome.passed == has_background


def test_any_text_stays_text_in_junit():
    outcomes = [Outcome("<b>&杯\x1b", False, "]]>\x00\ud800"), Outcome("fine", True, "held")]
    suite = ElementTree.fromstring(junit_xml('"s"', outcomes))[0]
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")
    assert [case.get("name") for case in suite] == ["<b>&杯\\x1b", "fine"]
    assert suite.find("testcase/failure").get("message") == "]]>\\x00\\ud800"


@pytest.mark.parametrize(
    ("keys", "passed"),
    [
        ("rule: tidy, value: 2", True),
        ("rule: tidy, value: 0", False),
        ("rule: tidy, value: {min: 1, max: 2}, is: ok", True),
        ("rule: tidy, value: 2, is: violated", False),
        ("label: [bolt, mug], equals: 2", True),
        ("label: [blot, mug], equals: 2", False),
    ],
)
def test_a_value_or_one_of_several_labels_can_be_expected(run_checks, keys, passed):
    assert [outcome.passed for outcome in run_checks(f"expect: [{{{keys}}}]", "MMMM")] == [passed]
