"""What a rotation policy reads of its sectors. Training and trading both take it from here."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from config.rotation import RotationSettings
from market.sector_features import look_back_days, panel_of, sector_features
from market.store import Floats
from market.view import Market

Mask = NDArray[np.bool_]
Indices = NDArray[np.int64]

DAYS_A_STEP = {"day": 1, "week": 5}


@dataclass(frozen=True)
class SectorInputs:
    """Windows overlap, so each day's features are kept once and a window lists its days."""

    table: Floats  # (days, sectors, features), NaN where a sector lacks any
    windows: Indices  # (decisions, window): rows of the table, oldest first
    eligible: Mask  # (decisions, sectors): has a bar that day, and a whole window


def days_of_history(rotation: RotationSettings) -> int:
    """How many trading days before a decision its window reads."""
    return look_back_days(rotation.features) + (rotation.window - 1) * DAYS_A_STEP[rotation.step]


def has_prices(market: Market, universe: tuple[str, ...]) -> bool:
    """False for a table of shares alone."""
    return bool(np.isfinite(market.close[:, market.columns(universe)]).any())


def sector_inputs(
    market: Market, universe: tuple[str, ...], rotation: RotationSettings, rows: Indices
) -> SectorInputs:
    """The inputs of decisions at the closes of `rows`, which are in rising order."""
    priced = has_prices(market, universe)
    start = max(int(rows[0]) - days_of_history(rotation), 0)
    panel = panel_of(market.between(start, int(rows[-1]) + 1), universe, rotation.share_of, priced)
    lags = np.arange(rotation.window)[::-1] * DAYS_A_STEP[rotation.step]
    wanted = rows[:, None] - start - lags
    days, windows = np.unique(wanted, return_inverse=True)
    table = sector_features(panel, rotation.features, days.clip(min=0))
    table[days < 0] = np.nan
    eligible = np.asarray(np.isfinite(table[..., 0])[windows].all(axis=1))
    if priced:
        eligible &= market.price_age[rows][:, market.columns(universe)] <= market.max_price_age
    return SectorInputs(table, windows, eligible)
