"""The publishers, subscribers and services that the three nodes are built from."""
