"""Propose rules from scenes of normal operation, as a file for a person to edit."""
