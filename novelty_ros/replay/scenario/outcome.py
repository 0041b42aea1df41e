"""The results of a scenario's lessons and expectations, and their files in a report."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from novelty_ros.errors import printable

JUNIT = "junit.xml"
SIGNATURE = "novelty replay"
"""The name of the XML's root, by which a later replay recognises the file as its own."""


@dataclass(frozen=True)
class Outcome:
    """The result of one lesson or one expectation."""

    name: str
    passed: bool
    detail: str
    """A sentence about what was observed."""
    frame: bytes | None = None
    """The first frame that failed, with its overlay, as JPEG."""
    saved_as: Path | None = None
    """The file that `frame` was written to."""

    def __str__(self) -> str:
        picture = f"; see {self.saved_as}" if self.saved_as else ""
        return printable(
            f"{'ok' if self.passed else 'FAILED'}: {self.name}: {self.detail}{picture}"
        )


def junit_xml(suite: str, outcomes: Sequence[Outcome]) -> bytes:
    """Return a JUnit XML report with one test case for each outcome."""
    root = Element("testsuites", name=SIGNATURE)
    failures = sum(not outcome.passed for outcome in outcomes)
    totals = {"tests": str(len(outcomes)), "failures": str(failures), "errors": "0"}
    cases = SubElement(root, "testsuite", totals, name=printable(suite))
    for outcome in outcomes:
        case = SubElement(
            cases, "testcase", classname=printable(suite), name=printable(outcome.name)
        )
        if not outcome.passed:
            SubElement(case, "failure", message=printable(outcome.detail)).text = str(outcome)
        # GitLab and Jenkins show a file that is named in this way.
        shown = f"[[ATTACHMENT|{outcome.saved_as}]]" if outcome.saved_as else outcome.detail
        SubElement(case, "system-out").text = printable(shown)
    indent(root)
    return bytes(tostring(root, "utf-8", xml_declaration=True))


def clear_outcomes(out: Path) -> None:
    """Delete an earlier replay's junit.xml and its pictures, but never another program's.

    Call this before a replay too, or a run that is interrupted would leave an earlier pass behind.
    """
    if (junit := out / JUNIT).is_file() and SIGNATURE.encode() in junit.read_bytes()[:200]:
        junit.unlink()
        for file in out.glob("miss-*.jpg"):
            if file.stem.removeprefix("miss-").isdecimal():
                file.unlink()


def save_outcomes(out: Path, suite: str, outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Write junit.xml and each failure's frame. Return the outcomes with `saved_as` filled in."""
    saved = []
    for number, outcome in enumerate(outcomes, start=1):
        if outcome.frame:
            (path := out / f"miss-{number}.jpg").write_bytes(outcome.frame)
        saved.append(replace(outcome, saved_as=path) if outcome.frame else outcome)
    (out / JUNIT).write_bytes(junit_xml(suite, saved))
    return saved
