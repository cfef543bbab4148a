"""Find splits that prices have not been adjusted for, and tell them from real moves."""

from collections.abc import Callable

import numpy as np

from config.errors import DataError
from market.files.options import Jumps
from market.store import Dataset, Floats

PER_SHARE = ("open", "high", "low", "close", "dividend")
LARGE_MOVE = 0.3  # as a log return; one that passes as real is still mentioned

_SMALLEST_SPLIT = 1.8  # a 3-for-2 looks too much like a real fall of a third
_SPLIT_TOLERANCE = 0.07  # the day's own move
_CLEAR_STEP = 0.2  # as a log; the smallest usual split, 5 for 4, is just above it
_A_WEEK = np.timedelta64(7, "D")  # between rows further apart, any move may be real
_VOLUME_SURGE = 3.0
_PENNY_PRICE = 0.1  # below this, one tick can double a price


def split_ratio(fall: float, tolerance: float = _SPLIT_TOLERANCE) -> float | None:
    """New shares for each old one, if dividing a price by `fall` looks like a split."""
    size = max(fall, 1 / fall)
    nearest = min((round(size), 1.25, 1.5, 2.5), key=lambda ratio: abs(np.log(size / ratio)))
    if nearest == 1 or abs(np.log(size / nearest)) > tolerance:
        return None
    return nearest if fall > 1 else 1 / nearest


def rescaled(columns: dict[str, Floats], divisor: Floats | float) -> dict[str, Floats]:
    """Prices divided, and volume multiplied, as a split does. `adj_close` is left alone."""
    scaled = {name: values / divisor for name, values in columns.items() if name in PER_SHARE}
    volume = {"volume": columns["volume"] * divisor} if "volume" in columns else {}
    return columns | scaled | volume


def product_after(splits: Floats) -> Floats:
    """For each day, the product of the splits that come later."""
    return np.append(np.cumprod(splits[::-1])[::-1][1:], 1.0)


def adjusted_for_splits(
    data: Dataset, jumps: Jumps | None, where: Callable[[int], str], stored: Dataset | None = None
) -> tuple[Dataset, list[str]]:
    """Apply the splits that the data lists or implies. Refuse a jump that may be an unlisted one.

    `where` names a row for the message. A jump on a day that is `stored` was settled before.
    """
    close = data.columns["close"]
    listed = data.columns.get("split", np.ones(len(close)))
    unapplied = _known_unapplied(data, listed)
    paid = 1 + np.nan_to_num(data.columns.get("dividend", 0.0)) / close
    unexplained = _falls(close) / unapplied / paid
    real = []
    for at in np.flatnonzero(np.abs(np.log(unexplained)) > LARGE_MOVE).tolist():
        day, ratio = data.days[at], _suspected_split(data, at, unexplained[at])
        move = f"from {close[at - 1]:.6g} to {close[at]:.6g} on {day}"
        if stored and day in stored.days:
            was_split = (
                "split" in stored.columns and stored.columns["split"][stored.days == day] != 1
            )
            unapplied[at] *= ratio if ratio and was_split else 1.0
        elif ratio and jumps is None:
            raise DataError(
                f"{where(at)}: {data.info.symbol} goes {move}, which looks like an unadjusted "
                "split or a wrong price.",
                "Use adjusted prices, or say what it is with --jumps splits or --jumps real.",
            )
        elif ratio and jumps == "splits":
            unapplied[at] *= ratio
        elif day - data.days[at - 1] <= _A_WEEK:
            real.append(move)
    more = f", like {len(real) - 1} more," if len(real) > 1 else ""
    notes = [f"A move {real[0]}{more} was taken as real."] if real else []
    if (unapplied == 1).all():
        return data, notes
    columns = rescaled(data.columns, product_after(unapplied))
    columns["split"] = np.where(listed == 1, unapplied, listed)
    if "adj_close" in columns:
        shown = np.where(_shows(_falls(columns["adj_close"]), unapplied), unapplied, 1.0)
        small = np.abs(np.log(shown)) < _CLEAR_STEP
        columns["adj_close"] = columns["adj_close"] / product_after(np.where(small, 1.0, shown))
    notes.append(f"Adjusted for splits on {', '.join(map(str, data.days[unapplied != 1]))}.")
    return Dataset(data.info, data.days, columns), notes


def _known_unapplied(data: Dataset, listed: Floats) -> Floats:
    """The splits that the source knows of and that its closes still show, else 1."""
    falls = _falls(data.columns["close"])
    # Where `adj_close` is smooth across a jump in `close`, the source has adjusted it for a split.
    steps = falls / _falls(data.columns.get("adj_close", data.columns["close"]))
    # A day's own move can pass for a small split, so only `adj_close` can show one.
    evidence = np.where(np.abs(np.log(listed)) > _CLEAR_STEP, falls, steps)
    unapplied = np.where(_shows(evidence, listed), listed, 1.0)
    for at in np.flatnonzero((np.abs(np.log(steps)) > _CLEAR_STEP) & (listed == 1)):
        if (ratio := split_ratio(steps[at], tolerance=0.005)) and _shows(falls[at], ratio):
            unapplied[at] = ratio
    return unapplied


def _falls(prices: Floats) -> Floats:
    return np.append(1.0, prices[:-1] / prices[1:])


def _shows(falls: Floats, splits: Floats | float) -> np.ndarray:
    """Whether each day's fall in price is nearer to its split than to nothing."""
    shows: np.ndarray = np.abs(np.log(falls / splits)) < np.abs(np.log(falls))
    return shows


def _suspected_split(data: Dataset, at: int, fall: float) -> float | None:
    columns, close = data.columns, data.columns["close"]
    if max(fall, 1 / fall) < _SMALLEST_SPLIT or close[at - 1 : at + 1].max() < _PENNY_PRICE:
        return None
    if data.days[at] - data.days[at - 1] > _A_WEEK:
        return None
    # A split happens overnight, and leaves the value traded as it was. A crash does neither.
    if {"open", "high", "low"} <= set(columns):
        within = columns["low"][at] * 0.99 <= close[at] <= columns["high"][at] * 1.01
        if within and abs(np.log(columns["open"][at] / close[at - 1])) < LARGE_MOVE:
            return None
    if "volume" in columns:
        usual = np.median(columns["volume"][max(at - 20, 0) : at])
        if usual > 0 and columns["volume"][at] > _VOLUME_SURGE * usual * max(fall, 1):
            return None
    return split_ratio(fall) or (fall if max(fall, 1 / fall) > 5 else None)
