"""Offline fine-tuning of a backbone. Start at `course.py`."""
