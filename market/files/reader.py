"""From one table to a dataset for each symbol in it."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import date

import numpy as np

from config.errors import DataError
from market.calendar import Days
from market.files.body import dated_rows
from market.files.cells import Cells, Rows
from market.files.layout import Layout, lay_out
from market.files.limits import MAX_ROWS, MAX_SYMBOLS, check_count
from market.files.numbers import check_points_kept, decimal_mark, has_numbers, read_numbers
from market.files.options import DecimalMark, ImportOptions
from market.files.sheets import Sheet
from market.files.vocabulary import CLOSE_ROLES
from market.store import Floats
from market.symbols import checked_symbol, is_ticker

_NOT_NUMBERS = ("date", "symbol", "label", "ignored")


@dataclass(frozen=True)
class Found:
    """One symbol's rows as the file has them, oldest first and one for each date."""

    symbol: str
    close_name: str
    close_role: str
    days: Days
    rows: Rows  # where each date is in the file
    columns: dict[str, Floats]  # by role, with the close under "close"
    notes: list[str] = field(default_factory=list)

    def only(self, keep: np.ndarray) -> "Found":
        columns = {role: values[keep] for role, values in self.columns.items()}
        return replace(self, days=self.days[keep], rows=self.rows[keep], columns=columns)


@dataclass(frozen=True)
class Table:
    origin: str
    name: str
    title: str
    date_name: str
    bare: bool  # no column name says what the numbers are
    percent_signs: bool
    dots: bool  # FRED's mark for a missing value
    symbols: list[Found]
    notes: list[str]


def read_table(sheet: Sheet, options: ImportOptions, today: date, rows_before: int) -> Table:
    layout = lay_out(sheet.header, options.close_column, sheet.origin)
    closes = [fields[_close_role(fields)] for fields in layout.fields.values()]
    days, dated, notes = dated_rows(sheet, closes, options.date_order, today)
    check_count(sheet.origin, len(closes), MAX_SYMBOLS, "symbols")
    in_all = rows_before + len(days) * len(closes)
    check_count(f"With {sheet.origin}, this import", in_all, MAX_ROWS, "rows")
    rows = sheet.cells(sheet.header.date_column).rows[dated]

    def cells(column: int) -> Cells:
        return replace(sheet.cells(column).only(dated), rows=rows)

    # A column of remarks in a wide table is not a symbol.
    remarks = {column for column in closes if layout.bare and not has_numbers(cells(column))}
    mark = options.decimal or decimal_mark([cells(n) for n in closes if n not in remarks])
    symbols = []
    for symbol, fields in layout.fields.items():
        role = _close_role(fields)
        if fields[role] in remarks:
            notes.append(f"The column {symbol!r} holds no numbers, and was left out.")
            continue
        used = {name: cells(n) for name, n in fields.items() if _is_used(name, role)}
        name = used[role].name
        if mark == "comma" and options.decimal is None:
            check_points_kept(used[role])
        columns = _numbers(used, role, mark, sheet.usual_mark)
        whole = Found(symbol or _symbol_of(sheet), name, role, days, rows, columns)
        owners = _symbol_cells(layout, days, cells)
        for found in [whole] if owners is None else _by_symbol(whole, owners):
            if len((found := _tidied(found, sheet.origin, options)).days):
                symbols.append(found)
            else:
                notes.append(f"{found.symbol} has no values, and was left out.")
    if not symbols:
        raise DataError(f"{sheet.origin} has no rows with a value.", "Download it again.")
    header = sheet.header
    percent = "%" in str(cells(closes[0]).values[:20].to_pylist()) + header.names[closes[0]]
    return Table(
        sheet.origin,
        sheet.name,
        header.title,
        header.date_name,
        layout.bare,
        percent,
        layout.bare and "." in cells(closes[0]).distinct()[0],
        symbols,
        notes,
    )


def _close_role(fields: dict[str, int]) -> str:
    return next(role for role in CLOSE_ROLES if role in fields)


def _is_used(role: str, close_role: str) -> bool:
    return role in (close_role, "adj_close") or role not in (*CLOSE_ROLES, *_NOT_NUMBERS)


def _numbers(
    used: dict[str, Cells], close_role: str, mark: DecimalMark | None, usual: DecimalMark | None
) -> dict[str, Floats]:
    mark = mark or decimal_mark(list(used.values()))
    columns = {"close": _column(used[close_role], mark, usual)}
    # Rows without a close may hold anything, such as the words "0.25 Dividend".
    valued = ~np.isnan(columns["close"])
    for role, cells in used.items():
        if role != close_role:
            columns[role] = np.full(len(valued), np.nan)
            columns[role][valued] = _column(cells.only(valued), mark, usual)
    return columns


def _column(cells: Cells, mark: DecimalMark | None, usual: DecimalMark | None) -> Floats:
    # 1.234 in a file with commas between cells is a decimal. 1,234 could be either, anywhere.
    if mark is None and cells.is_text and "," not in "".join(cells.distinct()[0]):
        mark = usual
    try:
        return read_numbers(cells, mark)
    except DataError:
        # A spreadsheet changes the mark in numbers, and leaves it in text such as 155.56K.
        if (own := decimal_mark([cells])) in (None, mark):
            raise
        return read_numbers(cells, own)


def _symbol_of(sheet: Sheet) -> str:
    """The stock code in a title from Taiwan's exchange, else the name of the file."""
    code = re.search(r"(?:\d+年\d+月|Value/Volume of)\s+(\d{4,6}[A-Z]?)\b", sheet.header.title)
    return code[1] if code else sheet.name


def _symbol_cells(layout: Layout, days: Days, cells: Callable[[int], Cells]) -> Cells | None:
    if layout.symbol_column is not None:
        return cells(layout.symbol_column)
    if layout.label_column is None:
        return None
    labels = cells(layout.label_column)
    names = labels.distinct()[0]
    one_ticker = len(names) == 1 and is_ticker(names[0].strip())
    return labels if one_ticker or len(np.unique(days)) < len(days) else None


def _by_symbol(whole: Found, cells: Cells) -> Iterator[Found]:
    texts, which = cells.distinct()
    names = [unicodedata.normalize("NFKC", text).strip(' \t"=') for text in texts]
    spellings = {name.upper(): name for name in reversed(names) if name}
    check_count(cells.origin, len(spellings), MAX_SYMBOLS, "symbols")
    if len(spellings) <= 1:
        yield replace(whole, symbol=next(iter(spellings.values()), whole.symbol))
        return
    if "" in names:
        row = int(np.argmax(which == names.index("")))
        raise cells.error(row, "is not a symbol", "Fill in that cell, or remove the row.")
    numbers = {key: number for number, key in enumerate(sorted(spellings))}
    owners = np.array([numbers[name.upper()] for name in names], dtype=np.int16)[which]
    order = np.argsort(owners, kind="stable")
    for key, rows in zip(
        numbers, np.split(order, np.cumsum(np.bincount(owners))[:-1]), strict=True
    ):
        yield replace(whole.only(rows), symbol=spellings[key])


def _tidied(found: Found, origin: str, options: ImportOptions) -> Found:
    """Sorted, without rows that have no close, and without repeated dates."""
    found = replace(found, notes=[])
    try:
        found = replace(found, symbol=checked_symbol(found.symbol.replace("/", "-")))
    except DataError as error:
        if options.symbol is None:
            remedy = f"{error.remedy} --symbol gives another name."
            raise DataError(f"{origin}: {error.cause}", remedy) from None
    valued = np.flatnonzero(~np.isnan(found.columns["close"]))
    if len(valued) == len(found.days) and (found.days[1:] > found.days[:-1]).all():
        return found
    found = found.only(valued[np.argsort(found.days[valued], kind="stable")])
    close = found.columns["close"]
    repeats = found.days[1:] == found.days[:-1]
    if (clash := repeats & (close[1:] != close[:-1])).any() and options.duplicates is None:
        at = int(clash.argmax())
        raise DataError(
            f"{origin}, rows {found.rows[at]} and {found.rows[at + 1]}: {found.symbol} has two "
            f"values for {found.days[at]}, {close[at]:.10g} and {close[at + 1]:.10g}.",
            "Say which row counts with --duplicates first or --duplicates last.",
        )
    if not repeats.any():
        return found
    return found.only(
        ~np.insert(repeats, len(repeats) if options.duplicates == "last" else 0, False)
    )
