"""Scenes in, verdicts out."""
