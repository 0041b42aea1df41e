"""The data type of a proposed rule."""

from typing import Any, NamedTuple


class Proposal(NamedTuple):
    """A rule that a recording suggests."""

    name: str
    kind: str
    """The kind's key in a rule file, such as "count"."""
    keys: dict[str, Any]
    """The kind's own keys, with their values."""
    remark: str = ""
    """A sentence that is written into a YAML comment unescaped, so it must hold no user text."""
    when: dict[str, Any] | None = None
    """The rule's `when` condition, if it needs one."""

    @property
    def rule(self) -> dict[str, Any]:
        """The proposal as an entry of a rule file."""
        return {"name": self.name, self.kind: self.keys, "when": self.when}
