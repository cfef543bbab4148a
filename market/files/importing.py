"""`data import`: read every file, check it against the store, and only then write."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta
from pathlib import Path

import numpy as np

from config.errors import DataError
from config.settings import Settings
from market.calendar import Calendar
from market.coverage import fitting_calendar, mismatches
from market.files.limits import MAX_IMPORT_BYTES, check_size
from market.files.meaning import contents_of, dataset_of, renamed
from market.files.options import ImportOptions
from market.files.reader import Table, read_table
from market.files.sheets import SUFFIXES, WordList, open_file
from market.files.staging import Staged, Staging
from market.publication import timing_of
from market.store import FILE_SOURCE, Adjusted, Dataset, Kind, Store
from market.symbols import checked_symbol


@dataclass(frozen=True)
class Imported:
    """What was understood about one symbol in one file."""

    symbol: str
    file: str
    kind: Kind
    first_day: date
    last_day: date
    rows: int
    close_column: str
    adjusted: Adjusted
    calendar: str | None
    status: str  # "new", "updated", "replaced" or "unchanged"
    notes: list[str]


@dataclass
class ImportReport:
    symbols: list[Imported] = field(default_factory=list)
    groups: dict[str, list[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def import_files(
    store: Store, settings: Settings, paths: Sequence[Path], options: ImportOptions, now: datetime
) -> ImportReport:
    """Import files and folders. If any is refused, nothing is stored."""
    if options.symbol is not None:
        options = replace(options, symbol=checked_symbol(options.symbol))
    report = ImportReport()
    read: list[tuple[Staged, str]] = []
    lists: list[tuple[WordList, bool]] = []
    rows = 0
    for path, required in _files(paths, report):
        empty = True
        for part in open_file(path):
            empty = False
            if isinstance(part, WordList):
                lists.append((part, required))
                continue
            table = read_table(part, options, now.date(), rows)
            rows += sum(len(found.days) for found in table.symbols)
            read += _staged(table, settings, options, now, report)
        if empty:
            _no_table(str(path), required, report)
    if not read and not lists:
        raise DataError(f"There is nothing to import in {', '.join(map(str, paths))}.", _FORMATS)

    with store.lock():
        staging = Staging(store, options)
        # Where two tables use one name, prices keep it.
        for staged, close_column in sorted(read, key=lambda one: one[0].data.info.kind == "share"):
            symbol, status = staging.add(staged)
            report.symbols.append(
                _understood(staged, symbol, close_column, status, staging, settings)
            )
        for words, required in lists:
            if not staging.add_list(_group_name(words.name), words.words, report.notes):
                _no_table(words.origin, required or not read, report)
        report.groups = staging.commit(report.notes)
    return report


_FORMATS = (
    "A table needs a row of column names, with dates under one of them and prices under another, "
    "in CSV, xlsx, Parquet or JSON."
)


def _no_table(origin: str, required: bool, report: ImportReport) -> None:
    if required:
        raise DataError(f"{origin} has no table of dated rows.", _FORMATS)
    report.notes.append(f"{origin} has no table of dated rows, and was left out.")


def _files(paths: Sequence[Path], report: ImportReport) -> list[tuple[Path, bool]]:
    """Each file, and whether it must hold a table. Folders often hold notes as well."""
    files: dict[Path, bool] = {}
    for path in paths:
        if path.is_file():
            files[path] = True
        elif not path.is_dir():
            raise DataError(f"There is no file or folder {path}.", "Check the path.")
        for inner in sorted(path.rglob("*")):
            hidden = any(part.startswith((".", "~$")) for part in inner.relative_to(path).parts)
            if inner.is_file() and not hidden:
                if (suffix := inner.suffix.lower()) in (*SUFFIXES, ".xls"):
                    files.setdefault(inner, suffix not in (".txt", ".json", ".zip"))
                else:
                    report.notes.append(f"{inner} is not of a kind that is read, and was left out.")
    for path in files:
        check_size(str(path), path.stat().st_size)
    check_size("This import", sum(path.stat().st_size for path in files), MAX_IMPORT_BYTES)
    return list(files.items())


def _staged(
    table: Table, settings: Settings, options: ImportOptions, now: datetime, report: ImportReport
) -> list[tuple[Staged, str]]:
    contents = contents_of(table, options)
    if options.symbol:
        table = renamed(table, options.symbol)
    report.notes += [f"{table.origin}: {note}" for note in table.notes]
    group = (_group_name(table.name),) if len(table.symbols) > 1 else ()
    source = FILE_SOURCE + Path(table.origin).name
    symbols = []
    code = options.calendar
    longest = max((found.days for found in table.symbols), key=len)
    for found in table.symbols:
        declared = found.symbol.upper() in map(str.upper, settings.data.series)
        data = dataset_of(
            found, table, contents or ("series" if declared else None), options, source
        )
        if not len(data.days):
            report.notes.append(f"{table.origin}: {found.symbol} has no values, and was left out.")
            continue
        if data.info.kind == "series":
            data = _until(data, now.date(), table.origin, found.notes)
        else:
            code = code or fitting_calendar(longest, settings.market.calendar)
            data = _finished(data, Calendar(code), now, table.origin, found.notes)
            data = replace(
                data, info=data.info.model_copy(update={"calendar": code, "groups": group})
            )
        column = found.close_name + (
            " (returns, compounded)" if "returns" in (contents or "") else ""
        )
        symbols.append((Staged(data, table.origin, found.notes), column))
    return symbols


def _finished(
    data: Dataset, calendar: Calendar, now: datetime, origin: str, notes: list[str]
) -> Dataset:
    """Without the bar of a day that has not closed, and with a note if the dates fit badly."""
    today = calendar.date_at(now)
    trading_now = calendar.is_trading_day(today) and now < calendar.close_at(today)
    data = _until(data, today - timedelta(trading_now), origin, notes)
    gaps, off = mismatches(data.days, calendar)
    if gaps > 2 * len(data.days):
        notes.append("The rows are not daily, and policies need daily prices.")
    elif gaps or off:
        notes.append(
            f"Against {calendar.code}, trading days missing: {gaps}; rows on days off: {off}."
        )
    return data


def _until(data: Dataset, last_day: date, origin: str, notes: list[str]) -> Dataset:
    ended = data.days <= np.datetime64(last_day)
    if ended.all():
        return data
    if not ended.any():
        raise DataError(
            f"{origin}: {data.info.symbol} starts on {data.first_day}, which has not closed yet.",
            "Check the dates and this machine's clock.",
        )
    notes.append(f"Rows from {data.days[~ended][0]} were left out: that day has not closed.")
    return data.only(ended)


def _understood(
    staged: Staged,
    symbol: str,
    close_column: str,
    status: str,
    staging: Staging,
    settings: Settings,
) -> Imported:
    data = staged.data
    if data.info.kind == "series":
        try:
            timing_of(staging.current(symbol), settings.data)
        except DataError:
            staged.notes.append("It cannot be used until its lag is declared: add --lag-days N.")
    return Imported(
        *(symbol, staged.origin, data.info.kind, data.first_day, data.last_day, len(data.days)),
        *(close_column, data.info.adjusted, data.info.calendar, status, staged.notes),
    )


def _group_name(name: str) -> str:
    """A name that can be typed in a universe, where commas and spaces stand between symbols."""
    return re.sub(r"[^\w.-]+", "-", name).strip("-.")[:40] or "table"
