"""Find where a table starts, among titles, notes and rows of names."""

import functools
import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass

from market.files.date_spellings import looks_like_date
from market.files.numbers import looks_like_number
from market.files.vocabulary import BAR_ROLES, CLOSE_ROLES, rank_of, role_of

Grid = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Header:
    title: str  # whatever stands above the column names
    rows: list[list[str]]  # the column names and the rows next to them, all of one width
    main_row: int  # the one of `rows` by which the table was found
    date_column: int
    body_start: int  # rows above the first dated one

    @functools.cached_property
    def names(self) -> list[str]:
        """The row that names the fields, or in a wide table the symbols."""

        def merit(row: list[str]) -> tuple[int, bool, int]:
            filled = [cell for n, cell in enumerate(row) if cell and n != self.date_column]
            roles = {role_of(cell) for cell in filled}
            fields = len(roles & {*BAR_ROLES, *CLOSE_ROLES}) if roles & set(CLOSE_ROLES) else 0
            return fields, bool(filled) and row is self.rows[self.main_row], len(filled)

        return max(self.rows, key=merit)

    @property
    def date_name(self) -> str:
        cells = [row[self.date_column] for row in self.rows]
        return next((cell for cell in cells if role_of(cell) == "date"), "")


def find_header(grid: Grid) -> Header | None:
    """Look for a column named as a date with dates below it, else for names above dates."""
    filled = [
        (n, [cell.strip() for cell in row]) for n, row in enumerate(grid) if "".join(row).strip()
    ]
    rows = [row for _, row in filled]
    found = _under_date_name(rows) or _under_any_names(rows) or _under_broken_dates(rows)
    if found is None:
        return None
    named, dated, column = found
    # Only a row with nothing but the date's name needs the rows above it, across blank lines.
    alone = sum(map(bool, rows[named])) == 1
    top = named
    while top > max(0, named - 2) and (alone or filled[top - 1][0] == filled[top][0] - 1):
        if sum(map(bool, rows[top - 1])) < 2 or rows[top - 1][0].startswith("#"):
            break
        top -= 1
    width = max(column + 1, *map(len, rows[top:dated]))
    block = [row + [""] * (width - len(row)) for row in rows[top:dated]]
    for n in range(1, len(block)):
        if role_of(block[n][column]) == "symbol":  # pandas merges the cells of the field above
            block[n - 1][column + 1 :] = spread_merged(block[n - 1][column + 1 :])
    title = " ".join(itertools.chain(*rows[:named]))
    return Header(title, block, named - top, column, filled[dated][0])


def _under_date_name(rows: list[list[str]]) -> tuple[int, int, int] | None:
    for named, row in enumerate(rows):
        columns = [n for n, cell in enumerate(row) if role_of(cell) == "date"]
        for column in sorted(columns, key=lambda n: rank_of(row[n])):
            for dated, below in enumerate(rows[named + 1 : named + 4], named + 1):
                cell = below[column] if column < len(below) else ""
                if len(below) > 1 and looks_like_date(cell, roc=True):
                    in_header = _all_names(rows[named + 1 : dated], column)
                    return named, dated if in_header else named + 1, column
                if role_of(cell) == "date":
                    break
    return None


def _all_names(rows: list[list[str]], date_column: int) -> bool:
    """False for a row of prices with a broken date, which must not pass for part of the header."""
    cells = [cell for row in rows for n, cell in enumerate(row) if n != date_column]
    return not any(re.search(r"\d[.,]\d", cell) and looks_like_number(cell) for cell in cells)


def _under_any_names(rows: list[list[str]]) -> tuple[int, int, int] | None:
    """Dates in the first column, or under an empty name, as Ken French and pandas write them."""
    for dated, row in enumerate(rows):
        for column, cell in enumerate(row):
            if len(cell) < 6 or not looks_like_date(cell):
                continue
            numbers = [n for n, other in enumerate(row) if n != column and looks_like_number(other)]
            for named in range(dated - 1, max(dated - 4, -1), -1):
                names = rows[named] + [""] * len(row)
                if looks_like_date(names[column]) or (column and names[column]):
                    break
                if any(names[n].strip("-%") for n in numbers) and _all_names([names], column):
                    in_header = _all_names(rows[named + 1 : dated], column)
                    return named, dated if in_header else named + 1, column
    return None


def _under_broken_dates(rows: list[list[str]]) -> tuple[int, int, int] | None:
    """Such as `Jan-20` or `####` from a spreadsheet, so that the refusal can name the cell."""
    for named, (row, below) in enumerate(itertools.pairwise(rows)):
        if role_of(row[0]) == "date" and len(row) == len(below) and not _all_names([below], 0):
            return named, named + 1, 0
    return None


def spread_merged(row: Sequence[str]) -> list[str]:
    """A merged cell is written once, and stands for the empty ones after it."""
    cells = list(row)
    for n in range(1, len(cells)):
        cells[n] = cells[n] or cells[n - 1]
    return cells
