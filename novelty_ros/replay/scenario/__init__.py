"""Scenarios: what to teach during a replay, and what must hold when."""
