"""Generates the manual's pages on the commands and the Python API. `make docs` runs it."""

from collections.abc import Callable
from pathlib import Path

from docgen.commands import commands_page
from docgen.python_api import python_api_page

REFERENCE = Path(__file__).parents[1] / "docs/reference"
PAGES: dict[Path, Callable[[], str]] = {
    REFERENCE / "commands.md": commands_page,
    REFERENCE / "python-api.md": python_api_page,
}
"""These pages are committed, so that the manual is also complete on a Git host."""
