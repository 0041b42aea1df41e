"""Settings that users choose, tuning values that they do not, and YAML loading."""
