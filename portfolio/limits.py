"""Limits on target weights. The backtest and the bot both pass every decision through here."""

from bisect import bisect_left
from dataclasses import dataclass
from datetime import date, timedelta

from config.trading import Limits
from portfolio.policy import Weights


@dataclass(frozen=True)
class Limited:
    """Targets after limits, with a sentence for each limit that changed them."""

    weights: Weights
    applied: tuple[str, ...]
    paused_until: date | None  # pass this to the next call


class Growth:
    """What one unit had become at each close, free of deposits. Closes are only ever added."""

    def __init__(self) -> None:
        self.days: list[date] = []
        self.values: list[float] = []
        self._peaks: dict[tuple[int, int], tuple[int, float]] = {}  # how far each was looked for

    def add(self, day: date, value: float) -> None:
        self.days.append(day)
        self.values.append(value)

    def confirmed_fall(self, since: date, n_days: int) -> float:
        """The fall from peak to latest, where each must hold for `n_days` closes in a row.

        So one false reading, high or low, cannot trip the stop.
        """
        values, start = self.values, bisect_left(self.days, since)
        stop = len(values) - n_days + 1
        if stop <= start:
            return 0.0
        seen, peak = self._peaks.get((start, n_days), (start, 0.0))
        peak = max([peak, *(min(values[row : row + n_days]) for row in range(seen, stop))])
        self._peaks[start, n_days] = (stop, peak)
        return 1 - max(values[-n_days:]) / peak if peak else 0.0


def apply_limits(
    weights: Weights,
    day: date,
    limits: Limits,
    growth: Growth,
    paused_until: date | None,
) -> Limited:
    """Apply the drawdown stop, then the weight cap; what they remove stays in cash.

    `growth` ends at the close of `day`.
    """
    if limits.drawdown_stop is not None:
        if paused_until is not None and day < paused_until:
            return Limited({}, (f"drawdown stop: in cash until {paused_until}",), paused_until)
        # After a pause the peak starts afresh, or the stop could never let go.
        fall = growth.confirmed_fall(paused_until or date.min, limits.drawdown_confirm_days)
        if fall >= limits.drawdown_stop:
            until = day - timedelta(day.weekday()) + timedelta(weeks=limits.drawdown_pause_weeks)
            note = (
                f"drawdown stop: {fall:.1%} or more below the peak at "
                f"{limits.drawdown_confirm_days} closes in a row; in cash until {until}"
            )
            return Limited({}, (note,), until)
    cap = limits.max_weight
    applied = tuple(
        f"max_weight: {symbol} cut from {weight:.1%} to {cap:.1%}"
        for symbol, weight in weights.items()
        if weight > cap
    )
    return Limited({symbol: min(w, cap) for symbol, w in weights.items()}, applied, paused_until)
