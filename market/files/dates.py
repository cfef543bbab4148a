"""Dates as files spell them. The order of day and month comes from the whole column."""

import calendar
import functools
import re
import unicodedata
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from market.calendar import FIRST_YEAR, LAST_YEAR, Days
from market.files.cells import Cells
from market.files.options import DateOrder

ROC_YEAR_ZERO = 1911  # Taiwan counts years from the founding of the republic
_MONTH_NAMES = (
    "jan|ene|gen",
    "feb|fev",
    "mar|mrz|mrt|maa",
    "apr|avr|abr",
    "may|mai|mag|mei",
    "jun|juin|giu",
    "jul|juil|lug",
    "aug|aou|ago",
    "sep|set",
    "oct|okt|ott|out",
    "nov",
    "dec|dez|dic",
)
_TIME = re.compile(r"[t\s,]+(\d{1,2}):\d\d.*$")
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+|\s*\(.\)$")
_THREE_PARTS = re.compile(r"(\d{1,4}) ?([-/.年년 ]) ?(\d{1,2}) ?[-/.月월 ] ?(\d{1,4})[日일.]?")
_NAMED_MONTH = re.compile(
    r"(?:(\d{1,4})(?:st|nd|rd|th)?[-/. ]*)?([a-z]{3,10})[-/., ]*(\d{1,4})"
    r"(?:(?:st|nd|rd|th)?[-/., ]+(\d{2,4}))?"
)
_SPREADSHEET_EPOCH = date(1899, 12, 30)


class _Spelling(NamedTuple):
    """What a cell means under each order that it allows."""

    by_order: dict[str, date]
    fixed: bool = True  # the order does not matter
    afternoon: bool = False


def looks_like_date(cell: str, roc: bool = False) -> bool:
    return _spelling(cell, roc, LAST_YEAR) is not None


def read_days(cells: Cells, order: DateOrder | None, today: date) -> Days:
    """The date in each cell as written, without its time or zone. NaT where it is not a date."""
    try:
        if pa.types.is_string(cells.values.type):
            plain: Days = cells.values.cast(pa.date32()).to_numpy(zero_copy_only=False)
            if plain.min() >= np.datetime64(f"{FIRST_YEAR}"):
                return plain
    except (pa.ArrowInvalid, ValueError):
        pass
    texts, which = cells.distinct()
    roc = "日期" in cells.name
    spellings = [_spelling(text, roc, today.year) for text in texts]
    open_ones = [spelling for spelling in spellings if spelling and not spelling.fixed]
    chosen = order or (_choose_order(cells, spellings, which) if open_ones else "ymd")
    dates = [one and one.by_order.get("ymd" if one.fixed else chosen) for one in spellings]
    days: Days = pa.array(dates, pa.date32()).to_numpy(zero_copy_only=False)
    # Midnight east of Greenwich, written in UTC, falls on the day before: Sunday to Thursday.
    weekdays = {day.weekday() for day in dates if day}
    if weekdays == {6, 0, 1, 2, 3} and all(one.afternoon for one in spellings if one):
        days = days + 1
    return days[which]


def _choose_order(cells: Cells, spellings: list[_Spelling | None], which: np.ndarray) -> str:
    open_ones = {number: one for number, one in enumerate(spellings) if one and not one.fixed}
    readings = {
        order: [one.by_order[order] for one in open_ones.values() if order in one.by_order]
        for order in ("mdy", "dmy", "ymd")
    }
    most = max(map(len, readings.values()))
    spans = {order: max(days) - min(days) for order, days in readings.items() if len(days) == most}
    # Taking days for years scatters a few weeks over decades, which settles 24-01-15.
    if "ymd" in spans and len(spans) > 1:
        others = min(span for order, span in spans.items() if order != "ymd")
        if spans["ymd"] * 10 < others:
            return "ymd"
        if others * 10 < spans["ymd"] or _gaps(readings["ymd"]) > 2 * _gaps(readings[min(spans)]):
            del spans["ymd"]
    first, *rest = spans
    for number, one in open_ones.items():
        if any(one.by_order.get(order) != one.by_order.get(first) for order in rest):
            raise cells.error(
                int(np.argmax(which == number)),
                "could be " + " or ".join(f"{one.by_order.get(order)}" for order in spans),
                "Say which with " + " or ".join(f"--date-order {order}" for order in spans) + ".",
            )
    converted = [one.by_order["ymd"] for one in spellings if one and one.fixed]
    if len(converted) > 2 and all(day.day <= 12 for day in converted) and _scattered(converted):
        raise cells.error(
            int(np.argmax(which == next(iter(open_ones)))),
            "is text among dates in which a spreadsheet seems to have swapped day and month",
            f"Import the original download, or if the dates are right use --date-order {first}.",
        )
    return first


def _gaps(days: list[date]) -> int:
    """How often a week or more passes between dates."""
    return int((np.diff(sorted(day.toordinal() for day in days)) >= 7).sum())


def _scattered(days: list[date]) -> bool:
    return len({(day.year, day.month) for day in days}) > 1


@functools.lru_cache(maxsize=100_000)
def _spelling(cell: str, roc: bool, this_year: int) -> _Spelling | None:
    text = unicodedata.normalize("NFKD", cell[:60]).lower().strip(" \t'\"=*")
    text = unicodedata.normalize("NFC", "".join(c for c in text if not unicodedata.combining(c)))
    time = _TIME.search(text)
    text = _WEEKDAY.sub("", _TIME.sub("", text))
    afternoon = bool(time and int(time[1]) >= 12)
    if re.fullmatch(r"\d+(\.\d+)?", text, re.ASCII):
        return _from_number(text, roc)
    if month := re.fullmatch(r"(\d{4})[-/m](\d\d)", text):
        return _fixed(int(month[1]), int(month[2]), None)
    if named := _NAMED_MONTH.fullmatch(text):
        return _from_month_name(*named.groups(), this_year)
    if not (parts := _THREE_PARTS.fullmatch(text)):
        return None
    a, b, c = int(parts[1]), int(parts[3]), int(parts[4])
    if len(parts[1]) == 4 and a > 999:
        return _fixed(a, b, c, afternoon)
    if len(parts[1]) > 2 or (roc and len(parts[4]) <= 2):
        return _fixed(a + ROC_YEAR_ZERO, b, c)
    year = _full_year(parts[4], this_year)
    # Nobody who writes dates with dots puts the month first.
    dotted = parts[2] == "." and b <= 12
    orders = {"dmy": (year, b, a)} | ({} if dotted else {"mdy": (year, a, b)})
    if len(parts[4]) == len(parts[1]) == 2:
        orders["ymd"] = (_full_year(parts[1], this_year), b, c)
    valid = {order: day for order, numbers in orders.items() if (day := _date(*numbers))}
    return _Spelling(valid, fixed=False, afternoon=afternoon) if valid else None


def _from_number(text: str, roc: bool) -> _Spelling | None:
    digits = text.partition(".")[0]
    if len(digits) == 8 or (roc and len(digits) == 7):
        year = int(digits[:-4]) + (ROC_YEAR_ZERO if len(digits) == 7 else 0)
        return _fixed(year, int(digits[-4:-2]), int(digits[-2:]))
    if len(digits) == 6:
        return _fixed(int(digits[:4]), int(digits[4:]), None)
    if len(digits) == 5:
        return _Spelling({"ymd": _SPREADSHEET_EPOCH + timedelta(int(digits))})
    if len(digits) in (9, 10, 12, 13):  # seconds or milliseconds since 1970
        moment = datetime.fromtimestamp(int(digits) / (1000 if len(digits) > 10 else 1), UTC)
        return _fixed(moment.year, moment.month, moment.day, moment.hour >= 12)
    return None


def _from_month_name(
    before: str | None, name: str, after: str, last: str | None, this_year: int
) -> _Spelling | None:
    months = [number for number, names in enumerate(_MONTH_NAMES, 1) if re.match(names, name)]
    if not months or (before and last):
        return None
    if before and len(before) == 4:
        return _fixed(int(before), months[0], int(after))
    if before or last:
        return _fixed(_full_year(last or after, this_year), months[0], int(before or after))
    return _fixed(int(after), months[0], None)


def _full_year(digits: str, this_year: int) -> int:
    """History is in the past, so two digits mean the latest such year."""
    return this_year - (this_year - int(digits)) % 100 if len(digits) == 2 else int(digits)


def _fixed(year: int, month: int, day: int | None, afternoon: bool = False) -> _Spelling | None:
    """A month without a day is dated at its end, when its value is first known."""
    if day is None and 1 <= month <= 12:
        day = calendar.monthrange(year, month)[1]
    valid = _date(year, month, day or 0)
    return _Spelling({"ymd": valid}, afternoon=afternoon) if valid else None


def _date(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day) if FIRST_YEAR <= year <= LAST_YEAR else None
    except ValueError:
        return None
