"""Formats tables and pages as Markdown."""

from collections.abc import Iterable, Sequence

NOTICE = "<!-- `make docs` generates this page with docgen/. Do not edit it. -->"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Return a table, or no text if it has no rows."""
    lines = [_row(cells) for cells in rows]
    return "\n".join([_row(header), "|---" * len(header) + "|", *lines]) if lines else ""


def page(title: str, blocks: Iterable[str]) -> str:
    """Return a page with those of the blocks that are not empty."""
    return "\n\n".join([f"# {title}", NOTICE, *filter(None, blocks)]) + "\n"


def _row(cells: Sequence[str]) -> str:
    # In a table, even a bar inside code would end the cell.
    texts = [" ".join(cell.replace("|", " or ").split()) for cell in cells]
    return f"| {' | '.join(texts)} |"
