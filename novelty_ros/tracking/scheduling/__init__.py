"""Decides when the networks have to run.

The decisions depend only on pixels and stamps, never on a clock, so a replay is repeatable.
"""
