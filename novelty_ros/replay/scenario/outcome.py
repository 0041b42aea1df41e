"""The results of a scenario's lessons and expectations, and their JUnit XML form."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from novelty_ros.errors import printable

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
