"""Lessons in, a model out. The only part that touches the store."""
