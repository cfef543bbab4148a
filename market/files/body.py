"""The dated rows of a table, without blank lines, totals, notes and later tables."""

import re
from datetime import date

import numpy as np
from numpy.typing import NDArray

from market.calendar import Days
from market.files.cells import Cells
from market.files.date_spellings import looks_like_date
from market.files.dates import read_days
from market.files.numbers import looks_like_number
from market.files.options import DateOrder
from market.files.sheets import Sheet
from market.files.vocabulary import role_of


def dated_rows(
    sheet: Sheet, closes: list[int], order: DateOrder | None, today: date
) -> tuple[Days, NDArray[np.bool_], list[str]]:
    """The dates, which rows hold them, and notes on what was left out."""
    dates = sheet.cells(sheet.header.date_column)
    days = read_days(dates, order, today)
    keep = ~np.isnat(days)
    undated = np.flatnonzero(~keep)
    notes = []
    last_dated = np.flatnonzero(keep).max(initial=-1)
    titled = False
    for position in undated.tolist():
        row = [str(column[position].as_py() or "").strip() for column in sheet.columns]
        label = row[sheet.header.date_column]
        titled = titled and not keep[position - 1]
        if _is_header(row, sheet):
            if titled and _starts_again(days, keep, position):
                keep[position:] = False
                notes.append(
                    f"Only the first table was read; another starts at row {dates.rows[position]}."
                )
                break
        elif not any(looks_like_number(row[column]) for column in closes):
            titled = titled or any(row)
        elif position > last_dated >= 0 and not re.match(r"\W*\d", label):
            notes.append(f"Row {dates.rows[position]} has no date, and was left out.")
        else:
            raise _not_a_date(dates, position, order)
    _check_other_dates(sheet, closes, dates)
    return days[keep], keep, notes


def _check_other_dates(sheet: Sheet, closes: list[int], dates: Cells) -> None:
    """Tables pasted side by side each have their own dates, and only the first are read."""
    for column, name in enumerate(sheet.header.names):
        between = min(closes) < column < max(closes) and column != sheet.header.date_column
        if between and role_of(name) == "date":
            other = sheet.cells(column)
            pairs = zip(dates.values.to_pylist(), other.values.to_pylist(), strict=True)
            for position, (first, second) in enumerate(pairs):
                if first != second and looks_like_date(str(second)):
                    raise other.error(
                        position,
                        "is a second date in that row",
                        "Give each table that has its own dates a sheet or a file of its own.",
                    )


def _is_header(row: list[str], sheet: Sheet) -> bool:
    return any(row) and row in sheet.header.rows


def _starts_again(days: Days, dated: NDArray[np.bool_], position: int) -> bool:
    """Whether the rows below repeat the period above, as Ken French's equal-weighted tables do."""
    below = days[position:][dated[position:]]
    return not len(below) or bool((days[:position] == below[0]).any())


def _not_a_date(dates: Cells, position: int, order: DateOrder | None) -> Exception:
    problem = f"is not a date in the order {order}" if order else "is not a date like the others"
    return dates.error(position, problem, "Correct that cell, or remove the row.")
