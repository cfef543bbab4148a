"""Features of each sector at each close, as arrays of days by sectors by features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from config.rotation import SectorFeature, ShareOf
from market.rolling import lagged, log_return, rolling_mean, rolling_std, volatility
from market.store import Floats
from market.view import Market

# Standard scores are squeezed smoothly into this range, which keeps their order.
_LARGEST_SCORE = 3.0


@dataclass(frozen=True)
class Panel:
    """What features are made from. Where the data has no prices, shares stand in for them."""

    level: Floats  # the total-return index
    price: Floats
    change: Floats  # daily log returns; for shares, which can be zero, daily differences
    share: Floats


def capital_shares(market: Market, universe: tuple[str, ...], share_of: ShareOf) -> Floats:
    """Each sector's part of the universe's traded value or market value."""
    sizes: Floats = getattr(market, share_of)[:, market.columns(universe)]
    total = np.nansum(sizes, axis=1, keepdims=True)
    return sizes / np.where(total > 0, total, np.nan)


def panel_of(market: Market, universe: tuple[str, ...], share_of: ShareOf, priced: bool) -> Panel:
    columns = market.columns(universe)
    level, share = market.level[:, columns], capital_shares(market, universe, share_of)
    if not priced:
        return Panel(level, share, share - lagged(share, 1), share)
    price = np.where(np.isnan(level), np.nan, market.last_close[:, columns])
    return Panel(level, price, log_return(price), share)


@dataclass(frozen=True)
class _Feature:
    look_back_days: int
    compute: Callable[[Panel], Floats]


def _moving_average(days: int) -> _Feature:
    return _Feature(days - 1, lambda panel: rolling_mean(panel.price, days))


def _price_change(days: int) -> _Feature:
    return _Feature(days, lambda panel: panel.price - lagged(panel.price, days))


def _past_return(days: int, skipping: int = 0) -> _Feature:
    return _Feature(days, lambda panel: lagged(log_return(panel.level, days - skipping), skipping))


def _volatility(days: int) -> _Feature:
    return _Feature(days, lambda panel: volatility(panel.level, days))


def _above_mean(days: int) -> _Feature:
    return _Feature(days - 1, lambda panel: np.log(panel.level / rolling_mean(panel.level, days)))


def _below_high(days: int) -> _Feature:
    def compute(panel: Panel) -> Floats:
        high: Floats = np.asarray(pd.DataFrame(panel.level).rolling(days).max())
        return np.log(panel.level / high)

    return _Feature(days - 1, compute)


def beta_to_peers(level: Floats, days: int) -> Floats:
    """The slope of each sector's last `days` daily returns on those of the average sector."""
    returns = log_return(level)
    n_known = np.isfinite(returns).sum(axis=1, keepdims=True)
    peers = np.nansum(returns, axis=1, keepdims=True) / np.where(n_known > 0, n_known, np.nan)
    spread: Floats = rolling_mean(peers**2, days).clip(min=1e-12)
    return rolling_mean(returns * peers, days) / spread


_FEATURES: dict[SectorFeature, _Feature] = {
    # The paper's, which are in the units of the price.
    "sma_10_days": _moving_average(10),
    "sma_20_days": _moving_average(20),
    "sma_50_days": _moving_average(50),
    "change_5_days": _price_change(5),
    "change_10_days": _price_change(10),
    "deviation_20_days": _Feature(20, lambda panel: rolling_std(panel.change, 20)),
    "capital_share": _Feature(0, lambda panel: panel.share),
    # Those that ignore the scale of the price.
    "return_5_days": _past_return(5),
    "return_21_days": _past_return(21),
    "return_63_days": _past_return(63),
    "return_126_to_21_days_ago": _past_return(126, skipping=21),
    "return_252_to_21_days_ago": _past_return(252, skipping=21),
    "above_200_day_mean": _above_mean(200),
    "below_252_day_high": _below_high(252),
    "volatility_21_days": _volatility(21),
    "volatility_126_days": _volatility(126),
    "beta_126_days": _Feature(126, lambda panel: beta_to_peers(panel.level, 126)),
}


def look_back_days(names: Sequence[SectorFeature]) -> int:
    """How many earlier rows the named features read."""
    return max(_FEATURES[name].look_back_days for name in names)


def sector_features(
    panel: Panel, names: Sequence[SectorFeature], rows: NDArray[np.int64]
) -> Floats:
    """The named features on the given rows. A sector has all of them on a day, or none."""
    features = np.stack([_FEATURES[name].compute(panel)[rows] for name in names], axis=-1)
    features[~np.isfinite(features).all(axis=-1)] = np.nan
    return features


def against_peers(features: Floats) -> Floats:
    """Standard scores across the sectors, which are on the second axis from the end."""
    n_known = np.isfinite(features).sum(axis=-2, keepdims=True).clip(min=1)
    gaps = features - np.nansum(features, axis=-2, keepdims=True) / n_known
    spread = np.sqrt(np.nansum(gaps**2, axis=-2, keepdims=True) / n_known)
    # The floor keeps rounding error among equal values from being blown up into a signal.
    scores: Floats = _LARGEST_SCORE * np.tanh(gaps / spread.clip(min=1e-6) / _LARGEST_SCORE)
    return scores
