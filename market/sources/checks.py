"""What a downloaded history must pass before it may meet stored data."""

from dataclasses import replace
from datetime import date

import numpy as np

from config.errors import SourceError
from market.adjusting import adjusted_for_splits, rescaled
from market.calendar import Calendar
from market.coverage import mismatches
from market.files.options import Jumps
from market.store import Dataset

_OVERLAP_ROWS = 30
_MOST_OFF_CALENDAR = 0.1  # dates shifted by a day put a fifth of the rows on weekends


def checked_series(data: Dataset, today: date) -> Dataset:
    data = data.only(np.isfinite(data.columns["close"]) & (data.days <= np.datetime64(today)))
    if not len(data.days):
        raise SourceError("sent no values")
    return data


def checked_bars(
    data: Dataset, stored: Dataset | None, calendar: Calendar, last_day: date, jumps: Jumps | None
) -> tuple[Dataset, list[str]]:
    """Finished bars with a price, on the exchange's days, adjusted for splits up to the last."""
    if stored and len(data.days) and data.days[0] > stored.days[0]:
        # A shorter history only continues the stored one, since sources differ over spin-offs.
        data = data.only(data.days >= stored.days[-_OVERLAP_ROWS:][0])
    close = data.columns["close"]
    priced = np.isfinite(close) & (close > 0)
    finished = priced & (data.days <= np.datetime64(last_day))
    if not finished.any():
        raise SourceError("sent no prices")
    if mismatches(data.days[finished], calendar)[1] > max(1, _MOST_OFF_CALENDAR * finished.sum()):
        raise SourceError(f"sent dates that are not trading days of {calendar.code}")
    pending = np.prod(data.columns["split"][np.flatnonzero(priced)[-1] + 1 :])
    data = _actions_on_priced_days(data, priced)
    data, notes = adjusted_for_splits(data, jumps, lambda _: "in what it sent", stored)
    # A split on a day that is not stored yet has already rescaled the past. Undo that, so that the
    # last stored price is always one that was traded.
    ended = data.days <= np.datetime64(last_day)
    columns = rescaled(data.columns, 1 / float(pending * np.prod(data.columns["split"][~ended])))
    columns.pop("adj_close", None)  # dividends are listed
    info = data.info.model_copy(update={"calendar": calendar.code})
    return Dataset(info, data.days, columns).only(ended), notes


def _actions_on_priced_days(data: Dataset, priced: np.ndarray) -> Dataset:
    """Drop the rows without a price, and move their dividends and splits to the next with one."""
    kept = data.only(priced)
    dividend, split = kept.columns["dividend"].copy(), kept.columns["split"].copy()
    for at in np.flatnonzero(~priced):
        if (row := np.searchsorted(kept.days, data.days[at])) < len(kept.days):
            dividend[row] += data.columns["dividend"][at]
            split[row] *= data.columns["split"][at]
    return replace(kept, columns=kept.columns | {"dividend": dividend, "split": split})
