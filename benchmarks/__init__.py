"""The benchmarks behind docs/benchmarks.md. Run `python -m benchmarks --help`."""
