"""A rule that a recording suggests."""

from typing import Any, NamedTuple

TOLERANCE = 0.05
"""The share of a recording that may be misread."""


class Proposal(NamedTuple):
    name: str
    kind: str
    keys: dict[str, Any]
    remark: str = ""
    """For a comment, so it has none of the user's text."""
    when: dict[str, Any] | None = None

    @property
    def rule(self) -> dict[str, Any]:
        """As a rule file lists it."""
        return {"name": self.name, self.kind: self.keys, "when": self.when}
