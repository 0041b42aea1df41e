"""The benchmark suites, one per module. A new module here is found without being registered."""

import ast
from importlib import import_module
from pathlib import Path

from benchmarks.suite import Suite


def summaries() -> dict[str, str]:
    """Return each suite's name and the first line of its docstring, without importing it."""
    return {
        path.stem: (ast.get_docstring(ast.parse(path.read_bytes())) or "").partition("\n")[0]
        for path in sorted(Path(__file__).parent.glob("[a-z]*.py"))
    }


def load_suite(name: str) -> Suite:
    """Import a suite."""
    suite: Suite = import_module(f"{__name__}.{name}").SUITE
    return suite
