"""Dates as files spell them. The order of day and month comes from the whole column."""

from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from market.calendar import FIRST_YEAR, LAST_YEAR, Days
from market.files.cells import Cells
from market.files.date_spellings import Spelling, spelling_of
from market.files.options import DateOrder


def read_days(cells: Cells, order: DateOrder | None, today: date) -> Days:
    """The date in each cell as written, without its time or zone. NaT where it is not a date."""
    if cells.is_text and (plain := _plain_days(cells.values, order)) is not None:
        return plain
    texts, which = cells.distinct()
    roc = "日期" in "".join(cells.name.split())
    spellings = [spelling_of(text, roc, today.year) for text in texts]
    open_ones = [spelling for spelling in spellings if spelling and not spelling.fixed]
    chosen = order or (_choose_order(cells, spellings, which) if open_ones else "ymd")
    dates = [one and one.by_order.get("ymd" if one.fixed else chosen) for one in spellings]
    days: Days = pa.array(dates, pa.date32()).to_numpy(zero_copy_only=False)
    # Midnight east of Greenwich, written in UTC, falls on the day before: Sunday to Thursday.
    # In London it does so only in summer, and a rare Saturday session shows as a Friday.
    late = np.array([bool(one and one.afternoon) for one in spellings], dtype=bool)
    sundays, fridays = (np.is_busday(days[late], weekmask=name).sum() for name in ("Sun", "Fri"))
    if sundays > 3 * fridays:
        days = days + late
    return days[which]


def _plain_days(values: pa.Array, order: DateOrder | None) -> Days | None:
    """The quick way, for a whole column like 2024-01-31 or like 01/31/2024."""
    if order is None and len(values) and "/" in (values[0].as_py() or ""):
        values = pc.replace_substring_regex(values, r"^(\d\d)/(\d\d)/(\d{4})$", r"\3-\1-\2")
        if not pc.any(pc.greater(pc.utf8_slice_codeunits(values, 8), "12")).as_py():
            return None  # the day could just as well be first
    try:
        days: Days = values.cast(pa.date32()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    years = days.astype("datetime64[Y]").astype(int) + 1970
    return days if ((years >= FIRST_YEAR) & (years <= LAST_YEAR)).all() else None


def _choose_order(cells: Cells, spellings: list[Spelling | None], which: np.ndarray) -> str:
    open_ones = {number: one for number, one in enumerate(spellings) if one and not one.fixed}
    readings = {
        order: [one.by_order[order] for one in open_ones.values() if order in one.by_order]
        for order in ("mdy", "dmy", "ymd")
    }
    most = max(map(len, readings.values()))
    spans = {order: max(days) - min(days) for order, days in readings.items() if len(days) == most}
    # A monthly series is on first days. Read the other way, it would be all Januaries.
    monthly = [order for order in spans if _first_days_of_years(readings[order])]
    if len(monthly) == 1:
        return monthly[0]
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


def _first_days_of_years(days: list[date]) -> bool:
    return all(day.day == 1 for day in days) and len({day.year for day in days}) > 1


def _gaps(days: list[date]) -> int:
    """How often a week or more passes between dates."""
    return int((np.diff(sorted(day.toordinal() for day in days)) >= 7).sum())


def _scattered(days: list[date]) -> bool:
    return len({(day.year, day.month) for day in days}) > 1
