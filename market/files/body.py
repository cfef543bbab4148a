"""The dated rows of a table, without blank lines, totals, notes and later tables."""

import re
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from market.calendar import Days
from market.files.cells import Cells, Rows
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
    notes = []
    last_dated = np.flatnonzero(keep).max(initial=-1)
    titled, previous = False, 0
    for position in _not_blank(sheet, np.flatnonzero(~keep)):
        row = [str(column[position].as_py() or "").strip() for column in sheet.columns]
        label = row[sheet.header.date_column]
        titled, previous = titled and not keep[previous:position].any(), position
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
            raise _not_a_date(dates, position, order, last_dated >= 0)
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


def _not_blank(sheet: Sheet, positions: Rows) -> list[int]:
    """A spreadsheet may save a million blank rows, which are too many to look at one by one."""
    filled = np.zeros(len(positions), bool)
    for column in sheet.columns if len(positions) else []:
        cells = column.take(positions)
        held = pc.not_equal(cells, "") if pa.types.is_string(cells.type) else cells.is_valid()
        filled |= held.fill_null(False).to_numpy(zero_copy_only=False)
    kept: list[int] = positions[filled].tolist()
    return kept


def _is_header(row: list[str], sheet: Sheet) -> bool:
    return any(row) and row in sheet.header.rows


def _starts_again(days: Days, dated: NDArray[np.bool_], position: int) -> bool:
    """Whether the rows below repeat the period above, as Ken French's equal-weighted tables do."""
    below = days[position:][dated[position:]]
    return not len(below) or bool((days[:position] == below[0]).any())


def _not_a_date(dates: Cells, position: int, order: DateOrder | None, others: bool) -> Exception:
    problem = f"is not a date in the order {order}" if order else "is not a date like the others"
    if others or order:
        return dates.error(position, problem, "Correct that cell, or remove the row.")
    remedy = "Save that column with whole dates, such as 2024-01-31."
    return dates.error(position, "is not a date", remedy)
