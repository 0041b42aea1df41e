"""Frames in, scenes out. The only part that loads neural networks."""
