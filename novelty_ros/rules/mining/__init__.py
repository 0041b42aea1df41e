"""Propose rules from scenes of normal operation, as a file for a person to edit."""

from novelty_ros.rules.mining.draft import written
from novelty_ros.rules.mining.proposer import propose

__all__ = ["propose", "written"]
