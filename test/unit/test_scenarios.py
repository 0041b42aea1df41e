from itertools import count
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import scene

from novelty_ros.errors import NoveltyError
from novelty_ros.pipeline.stream import FrameResult
from novelty_ros.replay.scenario.checks import check_of
from novelty_ros.replay.scenario.draft import draft_scenario
from novelty_ros.replay.scenario.outcome import Outcome, junit_xml
from novelty_ros.replay.scenario.schema import load_scenario
from novelty_ros.replay.trace import Trace
from novelty_ros.types.verdict import RuleState, Verdict

SHOWN = {
    ".": ((), "ok"),
    "m": (("mug",), "ok"),
    "M": (("mug", "mug"), "ok"),
    "U": (("unknown",), "violated"),
    "?": (("bolt",), "no_data"),
}
IMAGE = np.zeros((24, 32, 3), np.uint8)


def frames(letters, fps=2):
    """A letter each, and x for a broken one."""
    for number, letter in enumerate(letters):
        things, state = SHOWN.get(letter, SHOWN["."])
        verdict = Verdict("tidy", "front", RuleState(state), "because")
        yield (
            number / fps,
            None if letter == "x" else FrameResult(scene(*things), [verdict], [], [], IMAGE),
        )


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    folder, numbers = tmp_path_factory.mktemp("scenarios"), count()

    def judged(text, letters, fps=2):
        (file := folder / f"{next(numbers)}.yaml").write_text(text)
        checks = [check_of(expected) for expected in load_scenario(file, ["tidy"]).expect]
        for time, played in frames(letters, fps):
            for check in checks:
                check.see(time, played)
        return [check.outcome(time) for check in checks]

    return judged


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
        ("rule: tidy, violated: never", "m?.", None),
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
def test_an_expectation_passes_or_says_what_was_seen(judged, expectation, letters, failure):
    (outcome,) = judged(f"expect: [{{{expectation}}}]", letters)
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
    ],
)
def test_a_mistake_is_told_with_its_line(judged, entry, cause):
    with pytest.raises(NoveltyError, match=rf"yaml:2: .*{cause}"):
        judged(f"# A scenario\n{entry}", "m")


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.tuples(st.sampled_from([*SHOWN, "x"]), st.integers(1, 25)), min_size=1, max_size=8),
    st.sampled_from([1, 7, 30]),
)
def test_a_run_passes_its_own_draft(judged, runs, fps):
    letters, trace = "".join(letter * length for letter, length in runs), Trace()
    for time, played in frames(letters, fps):
        trace.add(time, played)
    outcomes = judged(draft_scenario(trace, [], ["tidy"])[0], letters, fps)
    assert [str(outcome) for outcome in outcomes if not outcome.passed] == []


@pytest.mark.parametrize("changed", ["m" * 6 + "U" * 4 + "m" * 6, "M" * 16, "M" * 6 + "U" * 10])
def test_a_draft_fails_on_a_run_that_differs(judged, changed):
    trace = Trace()
    for time, played in frames("M" * 6 + "U" * 4 + "m" * 6):
        trace.add(time, played)
    assert not all(
        outcome.passed for outcome in judged(draft_scenario(trace, [], ["tidy"])[0], changed)
    )


def test_any_text_stays_text_in_junit():
    outcomes = [Outcome("<b>&杯\x1b", False, "]]>\x00\ud800"), Outcome("fine", True, "held")]
    suite = ElementTree.fromstring(junit_xml('"s"', outcomes))[0]
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")
    assert [case.get("name") for case in suite] == ["<b>&杯\\x1b", "fine"]
    assert suite.find("testcase/failure").get("message") == "]]>\\x00\\ud800"
