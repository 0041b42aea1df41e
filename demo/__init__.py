"""The demo that `make demo` runs: the three nodes, as processes, on real footage."""
