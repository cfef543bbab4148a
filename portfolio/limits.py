"""Limits on target weights. The backtest and the bot both pass every decision through here."""

from collections.abc import Sequence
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


def apply_limits(
    weights: Weights,
    day: date,
    limits: Limits,
    growth: Sequence[tuple[date, float]],
    paused_until: date | None,
) -> Limited:
    """Apply the drawdown stop, then the weight cap; what they remove stays in cash.

    `growth` is the value of one unit invested, at each close up to `day`, free of deposits.
    """
    if limits.drawdown_stop is not None:
        if paused_until is not None and day < paused_until:
            return Limited({}, (f"drawdown stop: in cash until {paused_until}",), paused_until)
        # After a pause the peak starts afresh, or the stop could never let go.
        values = [value for on, value in growth if paused_until is None or on >= paused_until]
        fall = _confirmed_fall(values, limits.drawdown_confirm_days)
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


def _confirmed_fall(values: list[float], n_days: int) -> float:
    """The fall from peak to latest, where each must hold for `n_days` closes in a row.

    So one false reading, high or low, cannot trip the stop.
    """
    if len(values) < n_days:
        return 0.0
    peak: float = max(map(min, zip(*(values[shift:] for shift in range(n_days)), strict=False)))
    return 1 - max(values[-n_days:]) / peak
