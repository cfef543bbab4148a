"""Whether a table's numbers are prices, a series, shares or returns, and the dataset they make."""

import itertools
import re
from dataclasses import replace

import numpy as np

from config.data import KNOWN_TIMINGS, SeriesTiming
from config.errors import DataError
from market.adjusting import adjusted_for_splits
from market.files.options import Contents, ImportOptions
from market.files.reader import Found, Table
from market.store import Adjusted, Dataset, DatasetInfo, Floats

FIRST_LEVEL = 100.0  # returns are compounded from this
_FRED_DATE_NAMES = ("observation_date", "DATE")
_NO_RETURN = (-99.99, -999.0)  # Ken French's marks for a missing value


def contents_of(table: Table, options: ImportOptions) -> Contents | None:
    """What all of the table's columns are, where the table as a whole shows it."""
    if options.kind:
        return options.kind
    if options.lag_days is not None or re.match(r"(?i)\W*observation", table.date_name):
        return "series" if table.bare or len(table.symbols) == 1 else None
    closes = [found.columns["close"] for found in table.symbols]
    named = table.symbols[0].close_role == "return"
    # Ken French's title says so even where the rows are too few to swing.
    named = named or (table.bare and not table.date_name and "CRSP" in table.title)
    titled = bool(re.search(r"(?i)\breturns?\b", table.title))
    swinging = sum(np.mean(close[1:] * close[:-1] < 0) > 0.15 for close in closes if len(close) > 1)
    if named or (table.bare and (titled or len(closes) > 1) and 2 * swinging >= len(closes)):
        return _unit_of_returns(table, closes)
    if table.bare and _is_one_bar(closes):
        raise DataError(
            f"{table.origin} seems to hold one symbol's open, high, low and close, under names "
            "that are not known.",
            "Name the close with --close-column, or if each column is a symbol use --kind prices.",
        )
    if len(closes) > 2 and min(close.min() for close in closes) >= 0:
        for whole in (1, 100):
            if max(close.max() for close in closes) <= whole and _adds_up_to(table, whole):
                return "share"
    return None


def _is_one_bar(columns: list[Floats]) -> bool:
    """Whether two of four columns cross each other, and stay between the other two."""
    if not 4 <= len(columns) <= 8 or len(set(map(len, columns))) > 1:
        return False
    return any(
        (low <= np.minimum(one, other)).all()
        and (np.maximum(one, other) <= high).all()
        and np.median(high) < 1.05 * np.median(low)
        and np.mean(one > other) > 0.2
        and np.mean(one < other) > 0.2
        for low, one, other, high in itertools.permutations(columns, 4)
    )


def _unit_of_returns(table: Table, closes: list[Floats]) -> Contents:
    said = table.percent_signs or re.search(r"(?i)percent|%|crsp", table.title)
    if said or min(close.min() for close in closes) < -1:  # no fraction is below -1
        return "percent-returns"
    found = table.symbols[0]
    raise DataError(
        f"{table.origin}, row {found.rows[0]}: {found.symbol} seems to be returns, and "
        f"{closes[0][0]:g} could be a percentage or a fraction.",
        "Say which with --kind percent-returns or --kind fraction-returns, or use --kind series.",
    )


def _adds_up_to(table: Table, whole: float) -> bool:
    _, which = np.unique(np.concatenate([one.days for one in table.symbols]), return_inverse=True)
    totals = np.bincount(which, np.concatenate([one.columns["close"] for one in table.symbols]))
    return bool(np.mean(np.abs(totals / whole - 1) < 0.005) > 0.95)


def dataset_of(
    found: Found, table: Table, contents: Contents | None, options: ImportOptions, source: str
) -> Dataset:
    """Adds to `found.notes` whatever was changed on the way."""
    contents = contents or ("series" if _is_series(found, table, options) else "prices")
    close = found.columns["close"]
    if contents == "series":
        from_fred = found.symbol.upper() in KNOWN_TIMINGS or table.date_name in _FRED_DATE_NAMES
        timing = None if options.lag_days is None else SeriesTiming(lag_days=options.lag_days)
        info = DatasetInfo(
            symbol=found.symbol, kind="series", source=source, timing=timing, fetchable=from_fred
        )
        return Dataset(info, found.days, {"close": close})
    info = DatasetInfo(symbol=found.symbol, kind="prices", source=source)
    if contents == "share":
        info = info.model_copy(update={"kind": "share", "fetchable": False})
        return Dataset(info, found.days, {"close": close})
    if contents != "prices":
        found = found.only(~np.isin(close, _NO_RETURN))
        growth = 1 + found.columns["close"] / (100 if contents == "percent-returns" else 1)
        _refuse(found, table, growth <= 0, "is a loss of everything or more", "percent-returns")
        info = info.model_copy(update={"adjusted": "splits and dividends", "fetchable": False})
        return Dataset(info, found.days, {"close": FIRST_LEVEL * np.cumprod(growth)})

    _refuse(found, table, close < 0, "is below zero, which no price is", "series")
    if (close == 0).any():
        found.notes.append(f"Rows with a price of zero were left out: {(close == 0).sum()}.")
        found = found.only(close > 0)
    adjusted, columns = _bars(found)
    data = Dataset(info.model_copy(update={"adjusted": adjusted}), found.days, columns)
    data, notes = adjusted_for_splits(
        data, options.jumps, lambda at: f"{table.origin}, row {found.rows[at]}"
    )
    found.notes.extend(notes)
    return data


def _is_series(found: Found, table: Table, options: ImportOptions) -> bool:
    if found.symbol.upper() in KNOWN_TIMINGS:
        return True
    if len(found.columns) > 1 or not (table.bare or found.close_role == "value"):
        return False
    # FRED dates a month or quarter on its first day.
    first_days = len(found.days) > 2 and (found.days == found.days.astype("datetime64[M]")).all()
    close = found.columns["close"]
    if len(table.symbols) > 1:  # in which a zero usually marks a price that is missing
        from_fred = table.date_name in _FRED_DATE_NAMES and (first_days or table.dots)
        return bool(from_fred or table.percent_signs or (close < 0).mean() > 0.005)
    # Rates, unlike prices, often stay the same from one day to the next.
    like_fred = first_days or table.dots or (len(close) > 20 and np.mean(np.diff(close) == 0) > 0.1)
    return bool(like_fred or table.percent_signs or not table.bare or (close <= 0).mean() > 0.005)


def _bars(found: Found) -> tuple[Adjusted, dict[str, Floats]]:
    columns = dict(found.columns)
    close = columns["close"]
    for role in ("open", "high", "low", "adj_close"):
        if role in columns:
            columns[role] = np.where(columns[role] > 0, columns[role], np.nan)
    if "open" in columns and np.mean(np.abs(np.log(columns["open"] / close)) > 0.4) > 0.2:
        found.notes.append("The opens are far from the closes, and were left out.")
        columns = {r: v for r, v in columns.items() if r not in ("open", "high", "low")}
    if {"low", "high"} <= set(columns) and found.close_role != "adj_close":
        outside = (close < 0.98 * columns["low"]) | (close > 1.02 * columns["high"])
        if outside.any():
            found.notes.append(
                f"Closes outside their day's low and high: {outside.sum()}, "
                f"the first in row {found.rows[outside].min()}."
            )
    gains = columns.pop("capital_gain", None)
    # yfinance, unless told otherwise, lists dividends beside closes that already include them.
    by_yfinance = "split" in columns and "dividend" in columns and (columns["split"] == 0).any()
    columns = {role: values for role, values in columns.items() if not np.isnan(values).all()}
    if "split" in columns:
        columns["split"] = np.where(columns["split"] > 0, columns["split"], 1.0)
    if found.close_role == "adj_close":
        unadjusted = ("open", "high", "low", "dividend")
        return "splits and dividends", {r: v for r, v in columns.items() if r not in unadjusted}
    if by_yfinance and "adj_close" not in columns:
        columns.pop("dividend", None)
        return "splits and dividends", columns
    if "dividend" in columns:
        columns["dividend"] = np.nan_to_num(columns["dividend"])
        if gains is not None:  # which Yahoo sometimes counts among the dividends as well
            columns["dividend"] = np.fmax(columns["dividend"], gains)
    return "splits" if {"adj_close", "dividend"} & set(columns) else "unknown", columns


def _refuse(found: Found, table: Table, wrong: np.ndarray, problem: str, kind: str) -> None:
    if wrong.any():
        at = int(wrong.argmax())
        raise DataError(
            f"{table.origin}, row {found.rows[at]}: {found.columns['close'][at]:g} for "
            f"{found.symbol} {problem}.",
            f"Correct that cell, or if these are other numbers say so, as with --kind {kind}.",
        )


def renamed(table: Table, symbol: str) -> Table:
    """The table's only symbol under another name, or one chosen from many."""
    chosen = [found for found in table.symbols if found.symbol.upper() == symbol.upper()]
    if len(table.symbols) > 1 and not chosen:
        raise DataError(
            f"{table.origin} holds {len(table.symbols)} symbols, and none is {symbol}.",
            "Leave out --symbol to import them all, or name the price column with --close-column.",
        )
    return replace(table, symbols=[replace((chosen or table.symbols)[0], symbol=symbol)])
