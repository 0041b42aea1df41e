"""Loaders for the public data sets, and the scenes that are drawn or pasted together."""
