"""What holding each sector from one decision to the next is worth, before costs."""

import numpy as np

from config.rotation import RotationSettings
from market.sector_features import beta_to_peers, capital_shares
from market.store import Floats
from market.view import Market
from portfolio.sector_inputs import Indices, Mask

HIT, MISS = 1.0, -0.1  # the paper's reward for naming one of the next step's leaders, or not
PERCENT = 100.0  # returns are paid in percent, which keeps values near 1
_BETA_DAYS = 126


def payoffs(
    market: Market,
    universe: tuple[str, ...],
    rotation: RotationSettings,
    top: int,
    rows: Indices,
    fill_prices: Floats,
    eligible: Mask,
) -> Floats:
    """`(steps, sectors)`. Step `i` is decided at the close of `rows[i]` and ends with the next.

    `fill_prices` has the total-return price at which each of those decisions is filled.
    """
    if rotation.reward == "leaders":
        shares = capital_shares(market, universe, rotation.share_of)[rows[1:]]
        return np.where(_is_among_largest(shares, top), HIT, MISS)
    returns = np.where(eligible, fill_prices[1:] / fill_prices[:-1] - 1, 0.0)
    exposure = np.ones(returns.shape)
    if rotation.reward == "risk_adjusted":
        level = market.level[:, market.columns(universe)]
        exposure = np.nan_to_num(beta_to_peers(level, _BETA_DAYS)[rows[:-1]], nan=1.0)
    n_eligible = eligible.sum(axis=1, keepdims=True).clip(min=1)
    gains: Floats = returns - exposure * returns.sum(axis=1, keepdims=True) / n_eligible
    return PERCENT * np.where(eligible, gains, 0.0)


def total_return_prices(market: Market, universe: tuple[str, ...], at_open: bool) -> Floats:
    """Opens or closes with dividends reinvested. Without a bar, the last close values a holding."""
    columns = market.columns(universe)
    last_close = market.last_close[:, columns]
    reinvested = np.cumprod(1 + np.nan_to_num(market.dividend[:, columns] / last_close), axis=0)
    price = market.open[:, columns] if at_open else last_close
    prices: Floats = np.where(np.isnan(price), last_close, price) * reinvested
    return prices


def _is_among_largest(shares: Floats, top: int) -> Mask:
    places = np.argsort(np.argsort(-shares, axis=1, kind="stable"), axis=1)  # NaN sorts last
    among: Mask = (places < top) & (shares > 0)
    return among
