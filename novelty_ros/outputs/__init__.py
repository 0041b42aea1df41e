"""The monitor's outputs for a PLC or a behaviour tree, which are true only while a rule is ok."""
