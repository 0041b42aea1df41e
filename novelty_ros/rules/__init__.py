"""Check scenes against rules, and give a verdict for each rule. Start at `monitor.py`."""
