"""The ways in which one cell can spell a date."""

import calendar
import functools
import re
import unicodedata
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

from market.calendar import FIRST_YEAR, LAST_YEAR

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


class Spelling(NamedTuple):
    """What a cell means under each order that it allows."""

    by_order: dict[str, date]
    fixed: bool = True  # the order does not matter
    afternoon: bool = False


def looks_like_date(cell: str, roc: bool = False) -> bool:
    return spelling_of(cell, roc, LAST_YEAR) is not None


@functools.lru_cache(maxsize=100_000)
def spelling_of(cell: str, roc: bool, this_year: int) -> Spelling | None:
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
        return _from_month_name(named, this_year)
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
    return Spelling(valid, fixed=False, afternoon=afternoon) if valid else None


def _from_number(text: str, roc: bool) -> Spelling | None:
    digits = text.partition(".")[0]
    if len(digits) == 8 or (roc and len(digits) == 7):
        year = int(digits[:-4]) + (ROC_YEAR_ZERO if len(digits) == 7 else 0)
        return _fixed(year, int(digits[-4:-2]), int(digits[-2:]))
    if len(digits) == 6:
        return _fixed(int(digits[:4]), int(digits[4:]), None)
    if len(digits) == 5:
        return Spelling({"ymd": _SPREADSHEET_EPOCH + timedelta(int(digits))})
    if len(digits) in (9, 10, 12, 13):  # seconds or milliseconds since 1970
        moment = datetime.fromtimestamp(int(digits) / (1000 if len(digits) > 10 else 1), UTC)
        return _fixed(moment.year, moment.month, moment.day, moment.hour >= 12)
    return None


def _from_month_name(parts: re.Match[str], this_year: int) -> Spelling | None:
    before, name, after, last = parts.groups()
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


def _fixed(year: int, month: int, day: int | None, afternoon: bool = False) -> Spelling | None:
    """A month without a day is dated at its end, when its value is first known."""
    if day is None and 1 <= month <= 12:
        day = calendar.monthrange(year, month)[1]
    valid = _date(year, month, day or 0)
    return Spelling({"ymd": valid}, afternoon=afternoon) if valid else None


def _date(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day) if FIRST_YEAR <= year <= LAST_YEAR else None
    except ValueError:
        return None
