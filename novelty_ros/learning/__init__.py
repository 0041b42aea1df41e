"""Lessons in, a model out."""
