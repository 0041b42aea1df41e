"""Tables of measurements. A table's columns are declared once, for the JSON and for the docs."""

import math
from collections.abc import Mapping, Sequence
from numbers import Integral
from string import Formatter
from typing import Any

Value = str | int | float | None
"""A row's label, or a number. None means that the value does not apply or was not measured."""
Record = dict[str, Value]
"""One row of a table, by field name."""
Row = Sequence[Any]
"""One row as a suite returns it: a value for each of the table's fields, in their order."""


class Column:
    """A heading, and the `str.format` templates that are joined to make a cell.

    Each replacement field names one value. A field with a format, as in `{accuracy:.3f}`, is a
    number, and one without is text. A template is left out if one of its values is None.
    """

    def __init__(self, heading: str, *templates: str) -> None:
        self.heading, self.templates = heading, templates

    def cell(self, record: Record) -> str:
        """Return this column's text for one row."""
        return "".join(
            template.format_map(record)
            for template in self.templates
            if all(record[name] is not None for name in _fields_of(template))
        )


class Table:
    """The declaration of a table. A `transposed` table is printed with one column for each row."""

    def __init__(self, name: str, *columns: Column, transposed: bool = False) -> None:
        self.name, self.columns, self.transposed = name, columns, transposed
        self.fields = _fields_of("".join(t for column in columns for t in column.templates))
        """For each field, in order, whether it is a number."""

    def record(self, row: Row) -> Record:
        """Name a row's values, and convert them for JSON. NaN and infinity become None."""
        if len(row) != len(self.fields):
            raise ValueError(f"{self.name} has the fields {list(self.fields)}, but got {row}")
        return {
            name: _number(value) if is_number else str(value)
            for (name, is_number), value in zip(self.fields.items(), row, strict=True)
        }

    def markdown(self, records: Sequence[Record]) -> str:
        """Return the rows as a Markdown table."""
        cells = [[column.heading for column in self.columns]]
        cells += [[column.cell(record) for column in self.columns] for record in records]
        if self.transposed:
            cells = [list(line) for line in zip(*cells, strict=True)]
        lines = ["|" + "".join(f" {cell} |" if cell else " |" for cell in line) for line in cells]
        return "\n".join([lines[0], "|---" * len(cells[0]) + "|", *lines[1:]])


Measurements = Mapping[Table, Sequence[Row]]
"""What a suite returns: the rows of each of its tables."""


def _fields_of(template: str) -> dict[str, bool]:
    return {name: bool(spec) for _, name, spec, _ in Formatter().parse(template) if name}


def _number(value: Any) -> int | float | None:
    if value is None or not math.isfinite(value):
        return None
    return int(value) if isinstance(value, Integral) else float(f"{float(value):.6g}")
