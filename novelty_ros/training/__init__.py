"""Offline fine-tuning of a backbone. Start at `job.py`, and then `finetune.py`."""
