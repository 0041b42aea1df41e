"""`make demo`: the three nodes, as processes, on real footage."""
