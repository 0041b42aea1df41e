"""The SQLite file that holds every lesson and the groups of unknown objects.

All SQL is in this package. Start at `lessons.py`; `schema.py` describes the file format.
"""
