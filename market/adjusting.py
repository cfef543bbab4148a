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


def adjusted_for_splits(
    data: Dataset, jumps: Jumps | None, where: Callable[[int], str]
) -> tuple[Dataset, list[str]]:
    """Apply the splits that the data lists or implies. Refuse a jump that may be an unlisted one.

    `where` names a row for the message.
    """
    symbol, close = data.info.symbol, data.columns["close"]
    notes: list[str] = []
    falls = np.append(1.0, close[:-1] / close[1:])
    listed = data.columns.get("split", np.ones(len(close)))
    unapplied = np.where(_shows(falls, listed), listed, 1.0)
    # Where `adj_close` is smooth across a jump in `close`, the vendor knows of a split.
    adjusted = data.columns.get("adj_close", close)
    steps = falls / np.append(1.0, adjusted[:-1] / adjusted[1:])
    for at in np.flatnonzero((np.abs(np.log(steps)) > 0.2) & (listed == 1)):
        if ratio := split_ratio(steps[at], tolerance=0.005):
            unapplied[at] = ratio
    paid = 1 + np.nan_to_num(data.columns.get("dividend", 0.0)) / close
    unexplained = falls / unapplied / paid
    for at in np.flatnonzero(np.abs(np.log(unexplained)) > LARGE_MOVE).tolist():
        move = f"from {close[at - 1]:.6g} to {close[at]:.6g} on {data.days[at]}"
        ratio = _suspected_split(data, at, unexplained[at])
        if ratio and jumps is None:
            raise DataError(
                f"{where(at)}: {symbol} goes {move}, which looks like an unadjusted split or a wrong price.",
                "Use adjusted prices, or say what it is with --jumps splits or --jumps real.",
            )
        if ratio and jumps == "splits":
            unapplied[at] *= ratio
        elif len(notes) < 3 and (data.days[at] - data.days[at - 1]).astype(int) <= 7:
            notes.append(f"A move {move} was taken as real.")
    if (unapplied == 1).all():
        return data, notes
    later = np.append(np.cumprod(unapplied[::-1])[::-1][1:], 1.0)
    columns = rescaled(data.columns, later) | {"split": np.where(listed == 1, unapplied, listed)}
    if "adj_close" in columns:
        shown = np.where(_shows(falls / steps, unapplied), unapplied, 1.0)
        columns["adj_close"] = adjusted / np.append(np.cumprod(shown[::-1])[::-1][1:], 1.0)
    notes.append(f"Adjusted for splits on {', '.join(map(str, data.days[unapplied != 1]))}.")
    return Dataset(data.info, data.days, columns), notes


def _shows(falls: Floats, splits: Floats) -> np.ndarray:
    """Whether each day's fall in price is nearer to its split than to nothing."""
    shows: np.ndarray = np.abs(np.log(falls / splits)) < np.abs(np.log(falls))
    return shows


def _suspected_split(data: Dataset, at: int, fall: float) -> float | None:
    columns, close = data.columns, data.columns["close"]
    if max(fall, 1 / fall) < _SMALLEST_SPLIT or close[at - 1 : at + 1].max() < _PENNY_PRICE:
        return None
    if (data.days[at] - data.days[at - 1]).astype(int) > 7:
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
