"""Results on standard output, as JSON or as plain tables in which text stays text."""

import dataclasses
import json
from collections.abc import Iterable, Sequence
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any


def print_json(value: object) -> None:
    """Dates become ISO text and Decimals become numbers. NaN is a bug, so it raises."""
    print(json.dumps(value, default=_plain, allow_nan=False, indent=2))


def print_table(
    header: Sequence[str],
    rows: Iterable[Sequence[object]],
    right: int = 99,
    prose: Sequence[int] = (),
) -> None:
    """Columns from position `right` on, but for `prose`, are numbers. No cell is wrapped or cut."""
    from rich.cells import cell_len

    lines = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = []
        for position, (cell, width) in enumerate(zip(line, widths, strict=True)):
            padding = " " * (width - cell_len(cell))
            is_number = position >= right and position not in prose
            cells.append(padding + cell if is_number else cell + padding)
        print("  ".join(cells).rstrip())


def printable(value: object) -> str:
    """Text without control characters, which could rewrite the terminal."""
    text = "" if value is None else str(value)
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def _plain(value: Any) -> object:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Decimal):
        return float(value)
    if isinstance(value, Path):
        return str(value)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return value.model_dump(mode="json")
